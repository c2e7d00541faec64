"""What slimming would have saved in a dry run, whose requests went out unchanged and were billed."""

from __future__ import annotations

from ..values import Json
from .common import percent
from .prices import dollars
from .totals import Totals


def forecast(dry: Totals) -> Json | None:
    """`net_saved` keeps every look-up that Hermes's search made, and `most_saved` keeps none."""
    if not (requests := dry.count("requests")):
        return None
    cost = round(dry.cost("cost"))
    least = round(cost - dry.cost("slimmed"))
    most = least + round(dry.cost("after_lookups"))
    billed = saved = ""
    if money := dry.money():
        money["net_saved"] = round(money["cost"] - dry.cost("slimmed", in_usd=True), 6)
        if money["requests"] == requests:
            billed, saved = f" ({dollars(money['cost'])})", f", {dollars(money['net_saved'])}"
    summary = (
        f"The dry run was billed {cost:,} input tokens{billed}. Slimming would have "
        f"{'saved' if least >= 0 else 'added'} about {abs(least):,} ({abs(percent(least, cost))}%{saved})"
    )
    if most > max(least, 0):
        summary += f", or saved up to {percent(most, cost)}% where its picks spare Hermes's look-ups"
    return {
        "summary": f"{summary}.",
        "requests": requests,
        "cost": cost,
        "net_saved": least,
        "net_saved_percent": percent(least, cost),
        "most_saved": most,
        "most_saved_percent": percent(most, cost),
        "money": money,
    }
