"""Adds requests up, in order, into a sheet of sums for each day and kind of request.

A conversation may outlast a day, the log and the process. So all that its next request depends on is kept
as plain JSON, and counting in any number of steps gives the same sheets as counting in one.
"""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..values import Json
from . import ledger
from .agents import treatment
from .common import names, number
from .decisions import Billing, Event, missed_by
from .ledger import Entry, Head, Tokens, Trace
from .prices import PriceList

#: A conversation that was idle for this long counts as a new one, so that its record can be dropped.
IDLE_SECONDS = 30 * 86_400

#: Sums by table and name. A table of `Tokens` has the names in `KINDS`.
Sums = dict[str, dict[str, float]]
KINDS = ("plain", "read", "written", "output")


class Group(NamedTuple):
    """The requests of a day that share a sheet, since no report tells them apart."""

    day: str
    #: `billed`, or why it is left out: `dry_run`, `no_conversation`, `no_usage_reported` or `failed`.
    kind: str
    provider: str
    model: str
    platform: str
    cache_ttl: str
    is_relayed: bool
    #: Whether the model had asked for all tools.
    is_widened: bool
    #: Whether calls went through Hermes's own search, which are not logged by name.
    is_blind: bool
    #: How many requests a look-up takes on that Hermes; 0 where that was not logged.
    lookup_requests: int

    @property
    def billing(self) -> Billing:
        return Billing(self.provider, self.model, self.platform, self.cache_ttl)

    @property
    def is_real(self) -> bool:
        return self.kind not in ("dry_run", "no_conversation")


@dataclass
class Sheet:
    sums: Sums = field(default_factory=dict)
    #: The times of its first and last request. A sheet that only corrects a stored one has none.
    times: list[float] = field(default_factory=list)
    #: The latest index of skills that was slimmed.
    skills: Json = field(default_factory=dict)

    def add(self, sums: Sums, sign: int = 1) -> None:
        _add(self.sums, sums, sign)

    def extend(self, later: Sheet) -> Sheet:
        self.add(later.sums)
        times = self.times + later.times
        self.times, self.skills = times and [min(times), max(times)], later.skills or self.skills
        return self


@dataclass
class Conversation:
    seen: float = 0
    #: The last `Trace` for each model, and the tokens of schemas in the last request to any.
    traces: dict[str, Any] = field(default_factory=dict)
    sent: float | None = None
    #: The tools that a search has shown and that were not called since, and all that were ever called.
    found: list[str] = field(default_factory=list)
    called: list[str] = field(default_factory=list)
    #: The sizes of the tools that were revealed and not called so far.
    unused: dict[str, float] = field(default_factory=dict)
    #: In a dry run, what the requests since the start of a possible look-up of Hermes's would have cost.
    search: list[float] | None = None
    #: By name, a group and the sums in it that a later request may take back.
    claims: dict[str, Any] = field(default_factory=dict)


class Tally:
    """`heads` and `recall`, which gives a conversation's record by its key, go on from an earlier count."""

    def __init__(
        self, prices_of: PriceList, heads: Json | None = None, recall: Callable[[str], Json] = lambda key: {}
    ) -> None:
        self.sheets = defaultdict[Group, Sheet](Sheet)
        self.heads = heads or {}
        self.conversations: dict[str, Conversation] = {}
        self._prices_of, self._recall = prices_of, recall

    def count(self, event: Event) -> Entry | None:
        """Add a request. It has an entry if it was billed in a conversation."""
        group, metrics = _group(event), event.metrics
        sums: Sums = {"count": {"logged": 1, "removed": event.removed}}
        entry, skills = None, event.skills if group.kind == "billed" else {}
        if event.is_relayed:
            sums["agents"] = {treatment(event): 1}
        if group.is_real and "selection_ms" in metrics:
            # Two digits are enough for a median, and keep the table short.
            sums["milliseconds"] = {f"{number(metrics['selection_ms']):.2g}": 1}
        if skills:
            removed = number(skills.get("bytes_before")) - number(skills.get("bytes_after"))
            sums["skills"] = {"requests": 1, "bytes": removed, "hints": len(names(skills.get("hinted")))}
        if event.session:
            own = self._conversation(event)
            self._use(event, group, own, sums)
            entry = self._bill(event, group, own, sums) if event.prompt else None
        self.sheets[group].extend(Sheet(sums, [event.time], skills))
        return entry

    def _conversation(self, event: Event) -> Conversation:
        key = f"{event.is_dry:d} {event.session}"
        own = self.conversations.get(key) or Conversation(**self._recall(key))
        self.conversations[key] = own = own if event.time - own.seen < IDLE_SECONDS else Conversation()
        own.seen = event.time
        return own

    def _claim(self, own: Conversation, name: str, group: Group, sums: Sums) -> None:
        """Put `sums` in the place of the conversation's earlier claim of that name.

        A conversation so counts on its latest day alone, and once in any period that ends today.
        """
        self._withdraw(own, name)
        own.claims[name] = [group, sums]
        self.sheets[group].add(sums)

    def _withdraw(self, own: Conversation, name: str) -> None:
        if claim := own.claims.pop(name, None):
            self.sheets[Group(*claim[0])].add(claim[1], -1)

    def _use(self, event: Event, group: Group, own: Conversation, sums: Sums) -> None:
        called = names(event.metrics.get("called"))
        unseen, looked_up, own.found = missed_by(event, own.found)
        for table, tools in (("called", called), ("called_unseen", unseen), ("looked_up", looked_up)):
            sums[table] = {tool: tools.count(tool) for tool in tools}
        for tool in unseen + looked_up:
            self._claim(own, f"missed {tool}", group, {"missed_in": {tool: 1}})
        for tool in called:
            own.called += [tool] * (tool not in own.called)
            if own.unused.pop(tool, None) is not None:
                self._withdraw(own, f"unused {tool}")

    def _bill(self, event: Event, group: Group, own: Conversation, sums: Sums) -> Entry:
        metrics, prices, now = event.metrics, self._prices_of(group.billing), Trace.of(event)
        model = f"{group.provider} {group.model}"
        place = f"{event.is_dry:d} {group.platform} {model}"
        before = Trace(*own.traces[model]) if model in own.traces else None
        head = Head(*self.heads[place]) if place in self.heads else None
        entry = ledger.entry_of(event, now, before, head, prices)
        own.traces[model], self.heads[place] = now, Head.after(event, now, head)

        sums.update({item: _table(tokens) for item, tokens in entry.amounts.items()})
        latest = own.claims.get("conversation")
        sums["count"].update(
            requests=1,
            conversations_of_day=int(not latest or Group(*latest[0]).day != group.day),
            recovery_calls=number(metrics.get("recovery_calls")),
            hermes_lookups=int(bool(metrics.get("baseline_looked_up"))),
        )
        self._claim(own, "conversation", group, {"count": {"conversations": 1}})
        if cause := metrics.get("head_change"):
            sums["head_changes"] = {str(cause): 1}
        if "cache_loss" in sums and (cause or not metrics.get("revealed")):
            sums["loss_by_new_list"] = sums["cache_loss"]
        self._withdraw(own, "search")
        if event.is_dry:
            _forecast(event, own, ledger.if_slimmed(event, entry, prices), sums)
            return entry
        if now.only_searched:
            self._claim(own, "search", group, _standing_in(sums))
        self._reveals(event, group, own, entry, 0 if own.sent is None else now.sent - own.sent)
        own.sent = now.sent
        return entry

    def _reveals(self, event: Event, group: Group, own: Conversation, entry: Entry, growth: float) -> None:
        """All that an unused reveal comes to cost is put on the day on which it was made."""
        # Once all tools were asked for, it would have been sent anyway.
        costs = {} if group.is_widened else {tool: entry.in_list * size for tool, size in own.unused.items()}
        for tool, size in ledger.reveals(event, growth):
            if tool not in own.called:
                if tool not in own.unused:
                    self._claim(own, f"unused {tool}", group, {"unused_in": {tool: 1}})
                own.unused[tool], costs[tool] = size, costs.get(tool, Tokens()) + entry.fresh * size
        for tool, cost in costs.items():
            where, claimed = own.claims[f"unused {tool}"]
            more = {f"unused {kind}": {tool: tokens} for kind, tokens in _table(cost).items()}
            self.sheets[Group(*where)].add(more)
            _add(claimed, more)


def day_of(when: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(min(max(when, 0), 1e10)))


def _group(event: Event) -> Group:
    unbilled = "failed" if event.has_failed else "no_usage_reported"
    kind = "no_conversation" if not event.session else "billed" if event.prompt else unbilled
    return Group(
        day_of(event.time),
        "dry_run" if event.session and event.is_dry else kind,
        *event.billing,
        is_relayed=event.is_relayed,
        is_widened=event.metrics.get("reason") == "full_tools_requested",
        is_blind=event.is_dry or event.metrics.get("mode") == "eager",
        lookup_requests=round(number(event.context.get("lookup_requests"))),
    )


def _standing_in(sums: Sums) -> Sums:
    """The request that a search costs is not logged yet, and may never be. So the search counts as that."""
    change = {"recovery": dict(sums["cost"])}
    undone = ("recovery", "saved", "cache_loss", "loss_by_new_list")
    _add(change, {item: sums[item] for item in undone if item in sums}, -1)
    return change


def _forecast(event: Event, own: Conversation, slimmed: Tokens, sums: Sums) -> None:
    """Hermes's searches and the call that ends them are each logged as calling none of the catalog's tools.

    All but the first of those requests were made necessary by its search.
    """
    sums["slimmed"] = _table(slimmed)
    if event.metrics.get("baseline_looked_up"):
        sums["after_lookups"], own.search = _table(Tokens(*own.search or ())), None
    if event.metrics.get("called") != []:
        own.search = None
    else:
        own.search = list(Tokens() if own.search is None else Tokens(*own.search) + slimmed)


def _table(tokens: Tokens) -> dict[str, float]:
    return {kind: count for kind, count in zip(KINDS, tokens, strict=True) if count}


def _add(sums: Sums, more: Sums, sign: int = 1) -> None:
    """What comes to nothing is dropped."""
    for name, figures in more.items():
        table = sums.setdefault(name, {})
        for key, figure in figures.items():
            if total := table.get(key, 0) + sign * figure:
                table[key] = total
            else:
                table.pop(key, None)
        if not table:
            del sums[name]
