"""A simulated bill for input tokens, as a share of what sending every tool costs."""

from __future__ import annotations

from bisect import bisect_left
from pathlib import Path

from harness.cache import BYTES_PER_TOKEN
from harness.request import compact

from . import sets, table
from .agents import Everything, HermesSearch, Slimmer
from .replay import Agent, replay
from .sets import Json

CACHED_PRICE = 0.1
FRESH_PRICE = 1.25

#: For `stable`, by the number of MCP tools that are added to Hermes's own.
TARGETS = {0: 0.55, 120: 0.33, 527: 0.15}
MOST_REQUESTS = 1.10

DELIVERIES = ("stable", "grow", "per_turn")


def charge(requests: list[Json]) -> Json:
    """One conversation's `cost` with a prompt cache, its `tokens` without one, and its `requests`."""
    previous, cost, size = b"", 0.0, 0
    for request in requests:
        prompt = b"".join(map(compact, [*request["tools"], *request["messages"]]))
        shared = _shared_bytes(previous, prompt)
        cost += shared * CACHED_PRICE + (len(prompt) - shared) * FRESH_PRICE
        previous, size = prompt, size + len(prompt)
    return {"cost": cost / BYTES_PER_TOKEN, "tokens": size / BYTES_PER_TOKEN, "requests": len(requests)}


def _shared_bytes(old: bytes, new: bytes) -> int:
    return bisect_left(range(len(old)), True, key=lambda at: not new.startswith(old[: at + 1]))


def total(agent: Agent, tools: list[Json], sessions: list[Json]) -> Json:
    """`charge` over all the conversations, each of which starts with a cold cache."""
    charges = [charge(replay(agent, tools, session)) for session in sessions]
    return {key: sum(each[key] for each in charges) for key in charges[0]}


def run(data: Path, settings: Json) -> list[Json]:
    native, extra = sets.load(data, sets.SESSIONS), sets.load(data, sets.MCP).tools
    results = []
    for added, target in TARGETS.items():
        tools = native.tools + extra[:added]
        agents: dict[str, Agent] = {
            "everything": Everything(tools),
            "hermes": HermesSearch(tools),
            **{delivery: Slimmer(tools, {**settings, "delivery": delivery}) for delivery in DELIVERIES},
        }
        totals = {name: total(agent, tools, native.sessions) for name, agent in agents.items()}
        base = totals["everything"]
        shares = {name: {key: each[key] / base[key] for key in base} for name, each in totals.items()}
        results.append({"tools": len(tools), "target": target, "totals": totals, "shares": shares})
    return results


def show(results: list[Json]) -> None:
    rows = []
    for result in results:
        for name, share in result["shares"].items():
            verdicts = [
                table.verdict(f"{most:.2f}", share[key] <= most) if name == "stable" else None
                for key, most in (("cost", result["target"]), ("requests", MOST_REQUESTS))
            ]
            figures = [share["cost"], share["tokens"], share["requests"], result["totals"][name]["requests"]]
            rows.append([result["tools"], name, *figures, *verdicts])
    head = [
        "Tools",
        "Delivery",
        "Bill",
        "Without a cache",
        "Requests",
        "Count",
        "Bill target",
        "Requests target",
    ]
    table.show("Simulated bill, against sending everything", head, rows)
