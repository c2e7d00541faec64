"""Sums sheets over a period, and prices them."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from ..hermes_api.discovery import lookup_requests
from ..values import Json
from .common import percent
from .decisions import USAGE, Event, miss_rows
from .prices import PriceList, Prices
from .tally import KINDS, Group, Sheet, Sums, Tally


@dataclass(frozen=True)
class Totals:
    sheets: Mapping[Group, Sheet]
    prices_of: PriceList

    @classmethod
    def of(cls, events: Iterable[Event], prices_of: PriceList) -> Totals:
        """Of some requests alone, which are in order."""
        tally = Tally(prices_of)
        for event in events:
            tally.count(event)
        return cls(tally.sheets, prices_of)

    def where(self, holds: Callable[[Group], object]) -> Totals:
        return Totals({group: sheet for group, sheet in self.sheets.items() if holds(group)}, self.prices_of)

    def of_kind(self, kind: str) -> Totals:
        return self.where(lambda group: group.kind == kind)

    @cached_property
    def merged(self) -> Totals:
        """With the days taken together, which leaves a few sheets to go through in place of thousands."""
        sheets = defaultdict[Group, Sheet](Sheet)
        for group in sorted(self.sheets):
            sheets[group._replace(day="")].extend(self.sheets[group])
        return Totals(sheets, self.prices_of)

    def by_day(self) -> dict[str, Totals]:
        days = defaultdict[str, dict[Group, Sheet]](dict)
        for group, sheet in self.sheets.items():
            days[group.day][group] = sheet
        return {day: Totals(days[day], self.prices_of) for day in sorted(days)}

    def in_order(self) -> list[Group]:
        """The group of the latest request is last."""
        return sorted(self.sheets, key=lambda group: self.sheets[group].times[-1:])

    def table(self, name: str) -> defaultdict[str, float]:
        total = defaultdict[str, float](int)
        for sheet in self.sheets.values():
            for key, figure in sheet.sums.get(name, {}).items():
                total[key] += figure
        return total

    def count(self, name: str) -> int:
        return round(sum(sheet.sums.get("count", {}).get(name, 0) for sheet in self.sheets.values()))

    def cost(self, *items: str, in_usd: bool = False) -> float:
        """Of these items of the ledger together, in input tokens or in dollars."""
        costs = []
        for sums, prices in self._priced:
            for item in items:
                if tokens := sums.get(item):
                    cost = prices.of(**tokens)
                    costs.append(prices.in_usd(cost) if in_usd else cost)
        return math.fsum(costs)

    @cached_property
    def _priced(self) -> list[tuple[Sums, Prices]]:
        return [(sheet.sums, self.prices_of(group.billing)) for group, sheet in self.sheets.items()]

    def searching(self) -> Totals:
        """The part from a Hermes whose model must search for a name before it can ask for the schema."""
        return self.where(lambda group: (group.lookup_requests or lookup_requests()) > 1)

    def figures(self) -> Json:
        tokens, count = self.table("cost"), self.table("count")
        usage = [round(tokens[kind]) for kind in KINDS]
        items = ("cost", "saved", "spared", "searching", "recovery", "cache_loss")
        cost, saved, spared, searching, recovery, lost = (round(self.cost(item)) for item in items)
        searched = round(self.searching().cost("searching")) if searching else 0
        least = saved + spared - recovery - lost
        ends = {"net_saved": least + searched, "least_saved": least, "most_saved": least + searching}
        return {
            "requests": count["requests"],
            "conversations": count["conversations"],
            "reported": {
                **dict(zip(USAGE, usage, strict=True)),
                "cost": cost,
                "cache_hit_percent": percent(usage[1], sum(usage[:3])),
                "recovery_calls": round(count["recovery_calls"]),
                "head_changes": dict(self.table("head_changes")),
            },
            "estimated": {
                "schema_tokens_removed": round(count["removed"]),
                "schemas_saved": saved,
                "hermes_lookups": count["hermes_lookups"],
                "hermes_lookups_spared": spared + searched,
                "recovery_cost": recovery,
                "cache_loss": lost,
                **ends,
                **{f"{end}_percent": percent(net, max(cost + net, 0)) for end, net in ends.items()},
                "cost_with_hermes_alone": cost + ends["net_saved"],
            },
        }

    def money(self) -> Json | None:
        """In US dollars, for the requests to models whose price is known. The others are named."""
        known = self.where(lambda group: self.prices_of(group.billing).usd_per_million)
        if not (requests := known.count("requests")):
            return None
        net = known.cost("saved", "spared", in_usd=True) - known.cost("recovery", "cache_loss", in_usd=True)
        return {
            "currency": "USD",
            "requests": requests,
            "cost": round(known.cost("cost", in_usd=True), 6),
            "net_saved": round(net + known.searching().cost("searching", in_usd=True), 6),
            "unpriced_models": sorted({group.model for group in self.sheets if group not in known.sheets}),
        }

    def misses(self) -> list[Json]:
        return miss_rows(self.table("called_unseen"), self.table("looked_up"), self.table("missed_in"))

    def unused_reveals(self) -> list[Json]:
        """The tools that were revealed in a conversation and never called in it, the costliest first."""
        costs = defaultdict[str, list[float]](list)
        for sums, prices in self._priced:
            tables = [sums.get(f"unused {kind}", {}) for kind in KINDS]
            for tool in set[str]().union(*tables):
                costs[tool].append(prices.of(*[table.get(tool, 0) for table in tables]))
        rows: list[Json] = [
            {"tool": tool, "conversations": count, "cost": round(math.fsum(costs[tool]))}
            for tool, count in self.table("unused_in").items()
        ]
        return sorted(rows, key=lambda row: (-row["cost"], row["tool"]))
