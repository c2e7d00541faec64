"""The net effect on the bill, from the usage that providers reported.

What was billed is measured. What sending every tool would have cost is not, so the saving is an estimate:
the removed schemas at the price they would have had, less our extra requests and the cache that we broke.
"""

from __future__ import annotations

import math
import statistics
import time
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, replace

from ..storage.home import Home
from .common import Json, mapping, names, number, percent
from .decisions import Event, misses, read_events, read_log
from .prices import CACHE_SECONDS, Prices

_USAGE = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")

NOTES = [
    "Costs are in input tokens: a cached or an output token counts at its price relative to one.",
    "Reported figures are the provider's own. Estimated ones compare with a request that was never sent, "
    "at four bytes a token.",
    "A request that only a search for a tool made necessary counts against Tool Slimmer in full.",
]


@dataclass(frozen=True)
class Entry:
    """One request's part in the bill."""

    event: Event
    cost: float
    saved: float = 0.0
    recovery: float = 0.0
    cache_loss: float = 0.0


def savings(home: Home, days: float | None = None, prices: Prices | None = None) -> Json:
    """The last `days` days, or the whole log."""
    prices = prices or Prices()
    since = time.time() - days * 86_400 if days else 0
    logged = [event for event in _with_older_usage(home, read_events(home)) if event.time >= since]
    dry = [event for event in logged if event.session and event.is_dry]
    real = [event for event in logged if event.session and not event.is_dry]
    unreported = [event for event in real if not _prompt(event)]
    entries = _entries([event for event in real if _prompt(event)], prices)
    by_day = defaultdict(list)
    for entry in entries:
        by_day[time.strftime("%Y-%m-%d", time.localtime(min(entry.event.time, 1e10)))].append(entry)
    times = sorted(number(event.metrics["selection_ms"]) for event in real if "selection_ms" in event.metrics)
    return {
        "ok": True,
        "days": days,
        "unit": "input tokens",
        "prices": asdict(prices),
        **_totals(entries),
        "daily": [{"date": day, **_totals(by_day[day])} for day in sorted(by_day)],
        "misses": misses(real),
        "overhead_ms": {
            "median": round(statistics.median(times), 2) if times else None,
            "p95": round(times[int(0.95 * len(times))], 2) if times else None,
        },
        "left_out": {
            "dry_run": _schemas_alone(dry),
            "no_conversation": _schemas_alone([event for event in logged if not event.session]),
            "no_usage_reported": _schemas_alone(unreported),
        },
        "notes": NOTES,
    }


def _used(event: Event, key: str) -> float:
    return number(mapping(event.metrics.get("usage")).get(key))


def _prompt(event: Event) -> float:
    return sum(_used(event, key) for key in _USAGE[:3])


def _only_searched(event: Event) -> bool:
    return bool(number(event.metrics.get("recovery_calls")) and not names(event.metrics.get("called")))


def _model(event: Event) -> str:
    return f"{event.context.get('provider')} {event.context.get('model')}"


def _schemas(event: Event) -> float:
    return number(event.metrics.get("approx_tokens_after"))


def _entries(events: list[Event], prices: Prices) -> list[Entry]:
    caching = {_model(event) for event in events if _prompt(event) > _used(event, "input_tokens")}
    last_of = {event.session: event for event in events}
    earlier: dict[tuple[str, str], Event] = {}
    # With every tool sent, a platform's conversations would share their tools and system prompt, and keep
    # them cached for each other. The least that a request had besides its tools is taken for that prompt.
    system: dict[tuple[str, str], float] = {}
    entries = []
    for event in events:
        own, shared = (event.session, _model(event)), (str(event.context.get("platform")), _model(event))
        system[shared] = min(system.get(shared, math.inf), max(_prompt(event) - _schemas(event), 0))
        is_warm = _model(event) in caching and _is_cached(earlier.get(shared), event)
        entry = _entry(event, earlier.get(own), system[shared] if is_warm else None, prices)
        if _only_searched(event) and last_of[event.session] is event:
            # The request that it cost is not in the log, so this one stands in for it.
            entry = replace(entry, saved=0.0, recovery=entry.cost, cache_loss=0.0)
        entries.append(entry)
        earlier[own] = earlier[shared] = event
    return entries


def _is_cached(before: Event | None, event: Event) -> bool:
    return before is not None and event.time - before.time < CACHE_SECONDS


def _entry(event: Event, before: Event | None, warm_system: float | None, prices: Prices) -> Entry:
    """`before` is the conversation's last request. `warm_system` is set if all the tools would be cached."""
    plain, read, written, output = (_used(event, key) for key in _USAGE)
    billed = plain + read * prices.cache_read + written * prices.cache_write
    cost = billed + output * prices.output
    search = output * prices.output if _only_searched(event) else 0.0
    if before and _only_searched(before):
        return Entry(event, cost, recovery=billed + search)

    fresh = prices.cache_write if written else 1.0
    removed = number(event.metrics.get("approx_tokens_saved"))
    if warm_system is None:
        return Entry(event, cost, removed * (prices.cache_read if read else fresh), search)
    # What would have been read from the cache, and was not.
    if not (before and _is_cached(before, event)):
        lost = 0.0 if event.metrics.get("skipped") else _schemas(event) + warm_system - read
    elif event.metrics.get("head_change") or event.metrics.get("selected") != before.metrics.get("selected"):
        lost = _prompt(before) - _schemas(before) + _schemas(event) - read
    else:
        lost = _schemas(event) - _schemas(before)
    lost = max(min(lost, plain + written), 0)
    return Entry(event, cost, removed * prices.cache_read, search, lost * (fresh - prices.cache_read))


def _totals(entries: list[Entry]) -> Json:
    events = [entry.event for entry in entries]
    used = {key: round(sum(_used(event, key) for event in events)) for key in _USAGE}
    cost, saved, recovery, lost = (
        round(sum(getattr(entry, key) for entry in entries))
        for key in ("cost", "saved", "recovery", "cache_loss")
    )
    net = saved - recovery - lost
    changes = Counter(str(cause) for event in events if (cause := event.metrics.get("head_change")))
    return {
        "requests": len(events),
        "conversations": len({event.session for event in events}),
        "reported": {
            **used,
            "cost": cost,
            "cache_hit_percent": percent(used["cache_read_tokens"], sum(map(_prompt, events))),
            "recovery_calls": round(sum(number(event.metrics.get("recovery_calls")) for event in events)),
            "head_changes": dict(changes),
        },
        "estimated": {
            "schema_tokens_removed": _schemas_alone(events)["estimated_schema_tokens_removed"],
            "schemas_saved": saved,
            "recovery_cost": recovery,
            "cache_loss": lost,
            "net_saved": net,
            "cost_with_all_tools": cost + net,
            "net_saved_percent": percent(net, max(cost + net, 0)),
        },
    }


def _schemas_alone(events: list[Event]) -> Json:
    removed = sum(number(event.metrics.get("approx_tokens_saved")) for event in events)
    return {"requests": len(events), "estimated_schema_tokens_removed": round(removed)}


def _with_older_usage(home: Home, events: list[Event]) -> list[Event]:
    """hermes-tool-slimmer logged a decision before its request, and the usage afterwards in another file."""
    older = [event for event in events if event.session and not {"delivery", "error"} & event.metrics.keys()]
    if not older:
        return events
    rows = [Event(number(row.get("timestamp")), row, {}) for row in read_log(home.usage)]
    waiting: dict[str, Event] = {}
    for item in sorted([*older, *rows], key=lambda item: item.time):
        if item.metrics:
            waiting[item.session] = item
        elif (decision := waiting.pop(item.session, None)) and item.time - decision.time < 3_600:
            prompt, read, written, output = (
                number(item.context.get(f"{key}_tokens"))
                for key in ("prompt", "cache_read", "cache_creation", "completion")
            )
            counts = (max(prompt - read - written, 0), read, written, output)
            decision.metrics.setdefault("usage", dict(zip(_USAGE, counts, strict=True)))
    return events
