"""The net effect on the bill, from the usage that providers reported."""

from __future__ import annotations

import statistics
import time
from collections import defaultdict
from dataclasses import asdict

from ..storage.home import Home
from ..storage.state import log
from ..values import Json
from . import ledger
from .agents import agents_seen
from .by_server import by_server
from .common import names, number
from .decisions import USAGE, Event, misses, read_events, read_log
from .forecast import forecast
from .prices import ANY_REQUEST, GivenPrices, price_list
from .verdict import HERMES, verdict

NOTES = [
    "Costs are in input tokens: a cached or an output token counts at its price relative to one.",
    "Reported figures are the provider's own. Estimated ones compare with what Hermes would have sent "
    "without Tool Slimmer, at four bytes a token.",
    "Each look-up of ours counts in full. Where Hermes's own search hides tools, it is taken to need one "
    "look-up in each turn that first uses one of them.",
]
_RELAYED_NOTE = (
    "Reported figures are the provider's own. Estimated ones compare with the client's own requests, at four "
    "bytes a token. Each look-up counts in full."
)


def savings(home: Home, days: float | None = None, prices: GivenPrices = None) -> Json:
    """The last `days` days, or the whole log."""
    prices_of = price_list(home, prices)
    since = time.time() - days * 86_400 if days else 0
    kept = _with_older_usage(home, read_events(home))
    logged = [event for event in kept if event.time >= since]
    dry = [event for event in logged if event.session and event.is_dry]
    real = [event for event in logged if event.session and not event.is_dry]
    unreported = [event for event in real if not event.prompt]
    entries = ledger.entries([event for event in real if event.prompt], prices_of)
    by_day = defaultdict(list)
    for entry in entries:
        by_day[_day(entry.event)].append(entry)
    by_model = {entry.event.model: entry.prices for entry in entries}
    times = sorted(number(event.metrics["selection_ms"]) for event in real if "selection_ms" in event.metrics)
    judged, foreseen = verdict(home, entries), forecast(dry, prices_of)
    if foreseen and not entries:
        judged["summary"] = foreseen["summary"]
    return {
        "ok": True,
        "days": days,
        "unit": "input tokens",
        "prices": asdict(prices_of((real or dry or [ANY_REQUEST])[-1])),
        "prices_by_model": {model: asdict(each) for model, each in by_model.items()},
        **judged,
        "forecast": foreseen,
        "caveats": [*judged["caveats"], *_cut_short(home, kept, since)],
        **ledger.totals(entries),
        "daily": [{"date": day, **ledger.totals(by_day[day])} for day in sorted(by_day)],
        "skills": _skills([entry.event for entry in entries]),
        "agents": agents_seen(logged),
        "servers": by_server(home, logged),
        "misses": misses(real),
        "overhead_ms": {
            "median": round(statistics.median(times), 2) if times else None,
            "p95": round(times[int(0.95 * len(times))], 2) if times else None,
        },
        "left_out": {
            "dry_run": _schemas_alone(dry),
            "no_conversation": _schemas_alone([event for event in logged if not event.session]),
            "no_usage_reported": _schemas_alone([event for event in unreported if not event.has_failed]),
            "failed": _schemas_alone([event for event in unreported if event.has_failed]),
        },
        "notes": NOTES if judged["against"] == HERMES else [NOTES[0], _RELAYED_NOTE],
    }


def recent_verdict(home: Home, events: list[Event]) -> Json | None:
    """The verdict on those of `events` that were billed, if any was."""
    billed = [event for event in events if event.session and not event.is_dry and event.prompt]
    return verdict(home, ledger.entries(billed, price_list(home))) if billed else None


def _skills(events: list[Event]) -> Json | None:
    """The latest index that was slimmed, and the totals of all. Those are part of the schemas' figures."""
    if not (reports := [event.skills for event in events if event.skills]):
        return None
    removed = sum(number(each.get("bytes_before")) - number(each.get("bytes_after")) for each in reports)
    return {
        "requests": len(reports),
        **{key: round(number(reports[-1].get(key))) for key in ("total", "described")},
        **{
            f"tokens_{when}": round(number(reports[-1].get(f"bytes_{when}"))) // 4
            for when in ("before", "after")
        },
        "estimated_tokens_removed": round(removed) // 4,
        "hints": sum(len(names(each.get("hinted"))) for each in reports),
    }


def _day(event: Event) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(min(max(event.time, 0), 1e10)))


def _cut_short(home: Home, kept: list[Event], since: float) -> list[str]:
    """A log that has been full may have lost the start of the period."""
    if kept and kept[0].time > since and log.previous(home.decisions).exists():
        return [f"The log reaches back only to {_day(kept[0])}, so any earlier request is left out."]
    return []


def _schemas_alone(events: list[Event]) -> Json:
    return {"requests": len(events), "estimated_schema_tokens_removed": ledger.tokens_removed(events)}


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
            decision.metrics.setdefault("usage", dict(zip(USAGE, counts, strict=True)))
    return events
