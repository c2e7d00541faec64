"""Sets one request against Hermes alone. Every report of a saving is made from this.

What was billed is known. What Hermes alone would have cost is an estimate: the schemas that it would have
sent besides ours and the look-ups that its own search would have needed, less our look-ups and the cache
that we broke. Amounts are tokens of each kind, so that their sums can be priced later, and priced again.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..binding.documents import encode
from .common import names, number
from .decisions import Event
from .prices import Prices

#: What a search of Hermes's adds to a conversation: the call, and five matches with their descriptions.
_SEARCH_TOKENS = 600


@dataclass(slots=True)
class Tokens:
    """So many tokens of each kind, in the order of `USAGE`."""

    plain: float = 0
    read: float = 0
    written: float = 0
    output: float = 0

    def __iter__(self) -> Iterator[float]:
        return iter((self.plain, self.read, self.written, self.output))

    def __add__(self, to: Tokens) -> Tokens:
        return Tokens(
            self.plain + to.plain, self.read + to.read, self.written + to.written, self.output + to.output
        )

    def __sub__(self, other: Tokens) -> Tokens:
        return self + other * -1

    def __mul__(self, times: float) -> Tokens:
        return Tokens(self.plain * times, self.read * times, self.written * times, self.output * times)


_PLAIN, _READ, _WRITTEN = Tokens(plain=1), Tokens(read=1), Tokens(written=1)


class Trace(NamedTuple):
    """What later requests are judged by."""

    time: float
    prompt: float
    #: The tokens of the schemas that were sent, and of those that Hermes alone would have sent.
    sent: float
    offered: float
    #: A checksum of the names in the tool list.
    listed: int
    only_searched: bool

    @classmethod
    def of(cls, event: Event) -> Trace:
        metrics = event.metrics
        sent, offered = (number(metrics.get(f"approx_tokens_{when}")) for when in ("after", "before"))
        searched = bool(number(metrics.get("recovery_calls")) and not names(metrics.get("called")))
        listed = zlib.crc32(encode(str(metrics.get("selected"))))
        return cls(event.time, event.prompt, sent, offered, listed, searched)


class Head(NamedTuple):
    """Under Hermes alone a platform's conversations share their tools and system prompt, and so a cache."""

    #: The least that a request had besides its tools, which is taken for the system prompt.
    system: float
    used: float
    #: Whether any request was read from a cache or written to one.
    has_cache: bool

    @classmethod
    def after(cls, event: Event, now: Trace, earlier: Head | None) -> Head:
        system, has_cache = max(now.prompt - now.sent, 0), now.prompt > event.usage["input_tokens"]
        if earlier:
            system, has_cache = min(system, earlier.system), has_cache or earlier.has_cache
        return cls(system, now.time, has_cache)


@dataclass(slots=True)
class Entry:
    """One request's part in the bill."""

    #: The kind that one more token in the tool list would have been, and one more at the prompt's end.
    in_list: Tokens
    fresh: Tokens
    #: Its `cost`, and those that apply of:
    #: `saved`, the schemas that were not sent, and `spared`, the look-up that Hermes alone would have made;
    #: `searching`, what that takes on top if the model must search for the name before asking for the schema;
    #: `recovery`, a look-up of ours, and `cache_loss`, what was written where Hermes alone would have read.
    amounts: dict[str, Tokens]


def entry_of(event: Event, now: Trace, before: Trace | None, shared: Head | None, prices: Prices) -> Entry:
    """`before` is the conversation's last request to this model, and `shared` what the platform's left."""
    cost, removed, head = Tokens(*event.usage.values()), event.removed, Head.after(event, now, shared)
    billed = Tokens(cost.plain, cost.read, cost.written)
    cached = before if before and now.time - before.time < prices.cache_seconds else None
    # Our prompts show whether the model has a cache only if they are long enough for it.
    is_warm = (
        (head.has_cache or (head.system + now.sent < prices.smallest_prefix and _asks_for_cache(event)))
        and shared is not None
        and now.time - shared.used < prices.cache_seconds
        and (cached.prompt if cached else head.system + now.sent) + removed >= prices.smallest_prefix
    )
    fresh = _WRITTEN if cost.written else _PLAIN
    price = _READ if cost.read or is_warm else fresh
    search = Tokens(output=cost.output if now.only_searched else 0)
    if before and before.only_searched:
        return Entry(price, fresh, {"cost": cost, "recovery": billed + search})

    amounts = {"cost": cost, "recovery": search, "saved": price * removed}
    if (alone := now.prompt + removed) < prices.smallest_prefix and (cost.read or cost.written):
        # Our list is the longer one, and only it was cached.
        return Entry(price, fresh, {**amounts, "saved": _PLAIN * alone - billed})
    if described := max(now.offered - (before or now).offered, 0):
        amounts["spared"] = (fresh - price) * described
    if event.metrics.get("baseline_looked_up"):
        # Hermes's look-up would have come before the call, whose result this request carries.
        request = (before or now).prompt + removed
        amounts["spared"] = amounts.get("spared", Tokens()) + price * request
        amounts["searching"] = price * (request + _SEARCH_TOKENS) + fresh * _SEARCH_TOKENS
    if is_warm and (lost := min(_unread(event, now, cached, head, prices), cost.plain + cost.written)) > 0:
        amounts["cache_loss"] = (fresh - _READ) * lost
    return Entry(price, fresh, amounts)


def _unread(event: Event, now: Trace, cached: Trace | None, head: Head, prices: Prices) -> float:
    """What Hermes alone would have read from the cache, and we did not."""
    read = event.usage["cache_read_tokens"]
    if not cached:
        return 0 if event.metrics.get("skipped") else now.sent + head.system - read
    if cached.prompt < prices.smallest_prefix:
        return cached.prompt - read
    if event.metrics.get("head_change") or now.listed != cached.listed:
        return cached.prompt - cached.sent + now.sent - read
    return now.sent - cached.sent


def _asks_for_cache(event: Event) -> bool:
    """Anthropic and Bedrock cache only a request with a marker. The others need none."""
    needs_marker = event.context.get("api_mode") in ("anthropic_messages", "bedrock_converse")
    return not needs_marker or bool(event.metrics.get("cache_ttl"))


def reveals(event: Event, growth: float = 0) -> list[tuple[str, float]]:
    """With their sizes. Release 1.0.0 logged none, so there the request's `growth` is shared among them."""
    revealed, sizes = names(event.metrics.get("revealed")), event.metrics.get("revealed_tokens")
    if isinstance(sizes, list):
        return list(zip(revealed, map(number, sizes), strict=False))
    return [(name, max(growth, 0) // len(revealed)) for name in revealed]


def if_slimmed(event: Event, entry: Entry, prices: Prices) -> Tokens:
    """What a dry run's request would have cost, with another if it called a tool that would be hidden."""
    cost, removed = entry.amounts["cost"], min(event.removed, event.prompt)
    size, has_miss = event.prompt - removed, bool(names(event.metrics.get("missed")))
    if size < prices.smallest_prefix or event.prompt == cost.plain:
        return Tokens(plain=size * (1 + has_miss), output=cost.output)
    has_new_list = event.metrics.get("head_change") not in (None, "first_request")
    uncached = size if has_new_list else sum(tokens for _, tokens in reveals(event))
    rewriting = (entry.fresh - entry.in_list) * uncached
    return cost - entry.in_list * removed + rewriting + _READ * (size * has_miss)
