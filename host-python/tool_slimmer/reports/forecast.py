"""What slimming would have saved in a dry run, whose requests went out unchanged and were billed."""

from __future__ import annotations

from collections import defaultdict

from ..values import Json
from . import ledger
from .common import names, percent
from .decisions import Event
from .ledger import Entry
from .prices import PriceList


def forecast(dry: list[Event], prices_of: PriceList) -> Json | None:
    """`net_saved` keeps every look-up that Hermes's search made, and `most_saved` keeps none."""
    entries = ledger.entries([event for event in dry if event.prompt], prices_of)
    if not entries:
        return None
    cost = round(sum(entry.cost for entry in entries))
    least = round(cost - sum(map(_slimmed_cost, entries)))
    most = least + round(sum(map(_slimmed_cost, _after_lookups(entries))))
    summary = (
        f"The dry run was billed {cost:,} input tokens. Slimming would have "
        f"{'saved' if least >= 0 else 'added'} about {abs(least):,} ({abs(percent(least, cost))}%)"
    )
    if most > max(least, 0):
        summary += f", or saved up to {percent(most, cost)}% where its picks spare Hermes's look-ups"
    return {
        "summary": f"{summary}.",
        "requests": len(entries),
        "cost": cost,
        "net_saved": least,
        "net_saved_percent": percent(least, cost),
        "most_saved": most,
        "most_saved_percent": percent(most, cost),
    }


def _slimmed_cost(entry: Entry) -> float:
    """With one more request if the model called a tool that it would not have been shown."""
    event, prices = entry.event, entry.prices
    billed = event.prompt
    removed = min(ledger.tokens_removed([event]), billed)
    size, has_miss = billed - removed, bool(names(event.metrics.get("missed")))
    if size < prices.smallest_prefix or billed == event.usage["input_tokens"]:
        return size * (1 + has_miss) + event.usage["output_tokens"] * prices.output
    has_new_list = event.metrics.get("head_change") not in (None, "first_request")
    uncached = size if has_new_list else sum(tokens for _, tokens in ledger.reveals(event, None))
    rewriting = uncached * (ledger.fresh_price(event, prices) - entry.token_price)
    return entry.cost - removed * entry.token_price + rewriting + has_miss * size * prices.cache_read


def _after_lookups(entries: list[Entry]) -> list[Entry]:
    """The requests that Hermes's search made necessary.

    Its searches and the call that ends them are each logged as calling none of the catalog's tools.
    """
    found: list[Entry] = []
    searches: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        metrics, run = entry.event.metrics, searches[entry.event.session]
        if metrics.get("baseline_looked_up"):
            found += run[1:]
            run.clear()
        run[:] = [*run, entry] if metrics.get("called") == [] else []
    return found
