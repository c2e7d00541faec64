"""Prices logged or replayed requests against Hermes alone. Every report of a saving is made from this.

What was billed is known. What Hermes alone would have cost is an estimate: the schemas that it would have
sent besides ours and the look-ups that its own search would have needed, less our look-ups and the cache
that we broke.
"""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, replace

from ..values import Json
from .common import names, number, percent
from .decisions import USAGE, Event
from .prices import PriceList, Prices

#: What a search of Hermes's adds to a conversation: the call, and five matches with their descriptions.
_SEARCH_TOKENS = 600


@dataclass(frozen=True)
class Entry:
    """One request's part in the bill."""

    event: Event
    prices: Prices
    cost: float
    #: In our favour: the schemas that were not sent, and the look-up that Hermes alone would have made.
    saved: float = 0.0
    spared: float = 0.0
    #: What Hermes would have paid on top if it had to search for the name before asking for the schema.
    searching: float = 0.0
    #: Against us: a look-up of ours, and what was written to the cache where Hermes alone would have read.
    recovery: float = 0.0
    cache_loss: float = 0.0
    #: What one more token in the tool list would have cost.
    token_price: float = 0.0


def entries(events: list[Event], prices_of: PriceList) -> list[Entry]:
    """An entry for each of `events`, which are in order and have usage."""
    caching = {_model(event) for event in events if event.prompt > event.usage["input_tokens"]}
    last_of = {event.session: event for event in events}
    earlier: dict[tuple[str, str], Event] = {}
    # Under Hermes alone a platform's conversations share their tools and system prompt, and keep them cached
    # for each other. The least that a request had besides its tools is taken for that prompt.
    system: dict[tuple[str, str], float] = {}
    found = []
    for event in events:
        prices = prices_of(event)
        own, shared = (event.session, _model(event)), (str(event.context.get("platform")), _model(event))
        system[shared] = min(system.get(shared, math.inf), max(event.prompt - _schemas(event), 0))
        before, head = earlier.get(own), system[shared] + _schemas(event)
        # Our prompts show whether the model has a cache only if they are long enough for it.
        has_cache = _model(event) in caching or (head < prices.smallest_prefix and _asks_for_cache(event))
        repeated = before.prompt if before and _is_cached(before, event, prices) else head
        is_warm = (
            has_cache
            and _is_cached(earlier.get(shared), event, prices)
            and repeated + _removed(event) >= prices.smallest_prefix
        )
        entry = _entry(event, before, system[shared] if is_warm else None, prices)
        if _only_searched(event) and last_of[event.session] is event:
            # The request that it cost is not in the log, so this one stands in for it.
            entry = replace(entry, saved=0.0, recovery=entry.cost, cache_loss=0.0)
        found.append(entry)
        earlier[own] = earlier[shared] = event
    return found


def totals(among: list[Entry]) -> Json:
    events = [entry.event for entry in among]
    usage = {key: round(sum(event.usage[key] for event in events)) for key in USAGE}
    cost, saved, spared, recovery, lost = (
        round(sum(getattr(entry, key) for entry in among))
        for key in ("cost", "saved", "spared", "recovery", "cache_loss")
    )
    net = saved + spared - recovery - lost
    most = net + round(sum(entry.searching for entry in among))
    changes = Counter(str(cause) for event in events if (cause := event.metrics.get("head_change")))
    return {
        "requests": len(events),
        "conversations": len({event.session for event in events}),
        "reported": {
            **usage,
            "cost": cost,
            "cache_hit_percent": percent(usage["cache_read_tokens"], sum(event.prompt for event in events)),
            "recovery_calls": round(sum(number(event.metrics.get("recovery_calls")) for event in events)),
            "head_changes": dict(changes),
        },
        "estimated": {
            "schema_tokens_removed": tokens_removed(events),
            "schemas_saved": saved,
            "hermes_lookups": sum(bool(event.metrics.get("baseline_looked_up")) for event in events),
            "hermes_lookups_spared": spared,
            "recovery_cost": recovery,
            "cache_loss": lost,
            "net_saved": net,
            "cost_with_hermes_alone": cost + net,
            # The same figure, under the name that scripts written for 1.0.0 read.
            "cost_with_all_tools": cost + net,
            "net_saved_percent": percent(net, max(cost + net, 0)),
            "most_saved": most,
            "most_saved_percent": percent(most, max(cost + most, 0)),
        },
    }


def tokens_removed(events: list[Event]) -> int:
    return round(sum(map(_removed, events)))


def unused_reveals(among: list[Entry]) -> list[Json]:
    """The tools that were revealed in a conversation and never called in it, the costliest first."""
    called = {(e.event.session, name) for e in among for name in names(e.event.metrics.get("called"))}
    carried: dict[str, dict[str, float]] = {}
    last: dict[str, Event] = {}
    costs: dict[str, float] = {}
    for entry in among:
        event, prices = entry.event, entry.prices
        held = carried.setdefault(event.session, {})
        for name, tokens in held.items():
            costs[name] += tokens * entry.token_price
        for name, tokens in reveals(event, last.get(event.session)):
            if (event.session, name) not in called:
                held[name] = tokens
                costs[name] = costs.get(name, 0) + tokens * fresh_price(event, prices)
        last[event.session] = event
    return [
        {"tool": name, "conversations": sum(name in held for held in carried.values()), "cost": round(cost)}
        for name, cost in sorted(costs.items(), key=lambda pair: (-pair[1], pair[0]))
    ]


def reveals(event: Event, before: Event | None) -> list[tuple[str, float]]:
    """With their sizes. Release 1.0.0 logged none, so there the request's growth is shared among them."""
    revealed, sizes = names(event.metrics.get("revealed")), event.metrics.get("revealed_tokens")
    if isinstance(sizes, list):
        return list(zip(revealed, map(number, sizes), strict=False))
    growth = max(_schemas(event) - _schemas(before or event), 0)
    return [(name, growth / len(revealed)) for name in revealed]


def _only_searched(event: Event) -> bool:
    return bool(number(event.metrics.get("recovery_calls")) and not names(event.metrics.get("called")))


def _model(event: Event) -> str:
    return f"{event.context.get('provider')} {event.model}"


def _schemas(event: Event, when: str = "after") -> float:
    return number(event.metrics.get(f"approx_tokens_{when}"))


def _removed(event: Event) -> float:
    return number(event.metrics.get("approx_tokens_saved"))


def _asks_for_cache(event: Event) -> bool:
    """Anthropic and Bedrock cache only a request with a marker. The others need none."""
    needs_marker = event.context.get("api_mode") in ("anthropic_messages", "bedrock_converse")
    return not needs_marker or bool(event.metrics.get("cache_ttl"))


def _is_cached(before: Event | None, event: Event, prices: Prices) -> bool:
    return before is not None and event.time - before.time < prices.cache_seconds


def fresh_price(event: Event, prices: Prices) -> float:
    return prices.cache_write if event.usage["cache_write_tokens"] else 1.0


def _entry(event: Event, before: Event | None, warm_system: float | None, prices: Prices) -> Entry:
    """`before` is the conversation's last request. `warm_system` is set if Hermes's list would be cached."""
    plain, read, written, output = (event.usage[key] for key in USAGE)
    billed = plain + read * prices.cache_read + written * prices.cache_write
    fresh = fresh_price(event, prices)
    price = prices.cache_read if read or warm_system is not None else fresh
    entry = Entry(event, prices, billed + output * prices.output, token_price=price)
    search = output * prices.output if _only_searched(event) else 0.0
    if before and _only_searched(before):
        return replace(entry, recovery=billed + search)

    removed = _removed(event)
    if (alone := event.prompt + removed) < prices.smallest_prefix and billed != event.prompt:
        # Our list is the longer one, and only it was cached.
        return replace(entry, saved=alone - billed, recovery=search)
    described = max(_schemas(event, "before") - _schemas(before or event, "before"), 0)
    # Hermes's look-up would have come before the call, whose result this request carries.
    request = (before or event).prompt + removed if event.metrics.get("baseline_looked_up") else 0
    spared = request * price + described * (fresh - price)
    searching = (request + _SEARCH_TOKENS) * price + _SEARCH_TOKENS * fresh if request else 0.0
    # What would have been read from the cache, and was not.
    if warm_system is None:
        lost = 0.0
    elif not (before and _is_cached(before, event, prices)):
        lost = 0.0 if event.metrics.get("skipped") else _schemas(event) + warm_system - read
    elif before.prompt < prices.smallest_prefix:
        lost = before.prompt - read
    elif event.metrics.get("head_change") or event.metrics.get("selected") != before.metrics.get("selected"):
        lost = before.prompt - _schemas(before) + _schemas(event) - read
    else:
        lost = _schemas(event) - _schemas(before)
    cache_loss = max(min(lost, plain + written), 0) * (fresh - prices.cache_read)
    return replace(
        entry,
        saved=removed * price,
        spared=spared,
        searching=searching,
        recovery=search,
        cache_loss=cache_loss,
    )
