"""The net effect on the bill, from the usage that providers reported."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import asdict
from itertools import accumulate

from ..storage.home import Home
from ..values import Json
from .agents import agents_seen
from .by_server import by_server
from .common import number
from .daily import first_day, totals_since
from .decisions import Billing, Event
from .forecast import forecast
from .prices import GivenPrices, price_list
from .totals import Totals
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
_LEFT_OUT = ("dry_run", "no_conversation", "no_usage_reported", "failed")


def savings(home: Home, days: float | None = None, prices: GivenPrices = None) -> Json:
    """The last `days` days, from the start of the first, or all that was ever counted."""
    return savings_in(home, days, *totals_since(home, first_day(days), prices))


def savings_in(home: Home, days: float | None, period: Totals, gaps: list[str]) -> Json:
    """The same, for a caller that needs the period's totals too."""
    logged = period.merged
    real = logged.where(lambda group: group.is_real)
    billed, dry = real.of_kind("billed"), logged.of_kind("dry_run")
    latest = [group.billing for group in real.in_order()[-1:] or dry.in_order()[-1:]] or [Billing()]
    by_model = {group.model: group.billing for group in billed.in_order()}
    judged, foreseen = verdict(home, billed), forecast(dry)
    if foreseen and not billed.sheets:
        judged["summary"] = foreseen["summary"]
    return {
        "ok": True,
        "days": days,
        "since": first_day(days) or None,
        "unit": "input tokens",
        "prices": asdict(logged.prices_of(latest[0])),
        "prices_by_model": {model: asdict(logged.prices_of(each)) for model, each in by_model.items()},
        **judged,
        "forecast": foreseen,
        "caveats": [*judged["caveats"], *gaps],
        **billed.figures(),
        "daily": [
            {"date": day, **own.figures(), "conversations": own.count("conversations_of_day")}
            for day, own in period.of_kind("billed").by_day().items()
        ],
        "skills": _skills(billed),
        "agents": agents_seen(logged.table("agents")),
        "servers": by_server(home, logged),
        "misses": real.misses(),
        "overhead_ms": _overhead(real),
        "left_out": {kind: _schemas_alone(logged.of_kind(kind)) for kind in _LEFT_OUT},
        "notes": NOTES if judged["against"] == HERMES else [NOTES[0], _RELAYED_NOTE],
    }


def recent_verdict(home: Home, events: list[Event]) -> Json | None:
    """The verdict on those of `events` that were billed, if any was."""
    billed = Totals.of(events, price_list(home)).of_kind("billed")
    return verdict(home, billed) if billed.sheets else None


def _skills(billed: Totals) -> Json | None:
    """The latest index that was slimmed, and the totals of all. Those are part of the schemas' figures."""
    if not (sums := billed.table("skills")):
        return None
    latest = next(filter(None, (billed.sheets[group].skills for group in reversed(billed.in_order()))))
    return {
        "requests": sums["requests"],
        **{key: round(number(latest.get(key))) for key in ("total", "described")},
        **{f"tokens_{when}": round(number(latest.get(f"bytes_{when}"))) // 4 for when in ("before", "after")},
        "estimated_tokens_removed": round(sums["bytes"]) // 4,
        "hints": sums["hints"],
    }


def _overhead(real: Totals) -> Json:
    counts = real.table("milliseconds")
    times = sorted(counts, key=float)
    ranks = list(accumulate(counts[each] for each in times))
    shares = {"median": 0.5, "p95": 0.95}
    return {
        name: float(times[bisect_right(ranks, share * ranks[-1])]) if times else None
        for name, share in shares.items()
    }


def _schemas_alone(part: Totals) -> Json:
    return {"requests": part.count("logged"), "estimated_schema_tokens_removed": part.count("removed")}
