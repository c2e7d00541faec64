"""The simulated bill of every mode at its own defaults, as a share of what Hermes alone costs."""

from __future__ import annotations

from pathlib import Path

from . import bill, sets, table
from .agents import Eager, Everything, HermesAlone, Router, ServerSearch, Slimmer
from .replay import Agent
from .sets import Json

#: The most that a mode may cost under any cache, where that is less than Hermes alone.
TARGETS = {(sets.SESSIONS, "anthropic_tool_search"): 0.75}


def comparisons(chosen: sets.Set, settings: Json) -> list[tuple[Agent, dict[str, Agent]]]:
    """Hermes with its search and Hermes without one, each with the ways of running Tool Slimmer in it."""
    tools = chosen.tools
    ranked = ("hybrid", "keyword", "semantic", "two_pass")
    modes: dict[str, Agent] = {
        **{mode: Slimmer(tools, {**settings, "mode": mode}) for mode in ranked},
        "anthropic_tool_search": ServerSearch(tools, settings),
        "router, always right": Router(tools, settings, chosen.sessions),
        "router, always in doubt": Router(tools, settings, []),
        "eager": Eager(tools, settings),
    }
    older: dict[str, Agent] = {
        f"{delivery}, on a Hermes without a search": Slimmer(
            tools, {**settings, "delivery": delivery}, has_search=False
        )
        for delivery in ("stable", "grow")
    }
    return [(HermesAlone(tools), modes), (Everything(tools), older)]


def run(data: Path, settings: Json) -> list[Json]:
    results = []
    for name in bill.SETS:
        chosen = sets.load(data, name)
        for baseline, agents in comparisons(chosen, settings):
            alone = bill.totals(baseline, chosen)["all"]
            for mode, agent in agents.items():
                ours = bill.totals(agent, chosen)["all"]
                shares = {cache: ours[cache] / alone[cache] for cache in bill.CACHES}
                lookups = [ours["lookups"], alone["lookups"]]
                results.append({"set": name, "mode": mode, "shares": shares, "lookups": lookups})
    return results


def show(results: list[Json]) -> None:
    rows = []
    for result in results:
        most, shares = TARGETS.get((result["set"], result["mode"]), 1.0), result["shares"]
        verdict = "met" if max(shares.values()) <= most else f"MISSED: over {most:.2f}"
        rows.append(
            [result["set"], result["mode"], *shares.values(), "{} / {}".format(*result["lookups"]), verdict]
        )
    head = ["Set", "Mode", "Warm", "Shared", "Idle", "Look-ups, ours / Hermes's", "Target"]
    table.show("Every mode's simulated bill, as a share of Hermes alone", head, rows)
