"""A simulated bill for input tokens, as a share of what Hermes alone costs."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from harness.cache import BYTES_PER_TOKEN
from harness.request import compact

from . import sets, table
from .agents import Everything, HermesAlone, Slimmer
from .replay import FINDERS, Agent, Model, replay
from .sets import Json

CACHED_PRICE = 0.1
FRESH_PRICE = 1.25

#: Kept within a conversation; also kept from one conversation to the next; lost before each user message.
CACHES = ("warm", "shared", "idle")

#: A model that looks up all that a turn needs together, and one that looks up only its next tool.
AT_ONCE, STEPWISE = "at once", "stepwise"

#: The most that each figure may be with the default settings, for a whole set and for each kind in it.
TARGETS = {
    (sets.WORKDAYS, AT_ONCE): {"warm": 0.768, "shared": 0.791, "idle": 0.768, "lookups": 0.79},
    (sets.WORKDAYS, STEPWISE): {**dict.fromkeys(CACHES, 0.76), "lookups": 0.35},
    (sets.SESSIONS, AT_ONCE): {"warm": 0.55, "shared": 0.70},
}
SETS = (sets.WORKDAYS, sets.SESSIONS)
KIND_TARGETS = dict.fromkeys(CACHES, 0.90)


class Meter:
    """Prices conversations, one after the other, under each of the caches."""

    def __init__(self) -> None:
        self._shared: set[int] = set()
        self._measured: dict[int, tuple[Json, int, int]] = {}

    def charge(self, requests: list[Json]) -> Counter[str]:
        """One conversation's cost by cache, its `requests`, its `lookups` and its `broken` prefixes."""
        caches = {"warm": set[int](), "shared": self._shared, "idle": set[int]()}
        totals, last = Counter(requests=len(requests)), None
        for request in requests:
            if request["messages"][-1]["role"] == "user":
                caches["idle"].clear()
            prefixes = self._prefixes([*request["tools"], *request["messages"]])
            for name, cache in caches.items():
                read = max((size for digest, size in prefixes.items() if digest in cache), default=0)
                fresh = max(prefixes.values()) - read
                totals[name] += (read * CACHED_PRICE + fresh * FRESH_PRICE) / BYTES_PER_TOKEN
                cache.update(prefixes)
            totals["broken"] += last is not None and last not in prefixes
            last = next(reversed(prefixes))
        calls = (call for message in requests[-1]["messages"] for call in message.get("tool_calls", ()))
        totals["lookups"] = sum(call["function"]["name"] in FINDERS for call in calls)
        self._measured.clear()
        return totals

    def _prefixes(self, parts: list[Json]) -> dict[int, int]:
        """The bytes of each prefix that ends with a tool or a message, by its digest."""
        prefixes, digest, size = {}, 0, 0
        for part in parts:
            if id(part) not in self._measured:
                self._measured[id(part)] = (part, hash(text := compact(part)), len(text))
            _, own, length = self._measured[id(part)]
            digest, size = hash((digest, own)), size + length
            prefixes[digest] = size
        return prefixes


def totals(agent: Agent, chosen: sets.Set, *, is_stepwise: bool = False) -> dict[str, Counter[str]]:
    """The charges for `all` the conversations of a set, and for each kind of them."""
    meter, kinds = Meter(), {"all": Counter[str]()}
    for session in chosen.sessions:
        charged = meter.charge(replay(agent, Model(chosen.tools, is_stepwise=is_stepwise), session))
        for kind in filter(None, ("all", session.get("kind"))):
            kinds.setdefault(kind, Counter()).update(charged)
    return kinds


def run(data: Path, settings: Json) -> list[Json]:
    results = []
    for name, model in TARGETS:
        chosen = sets.load(data, name)
        agents = (HermesAlone(chosen.tools), Slimmer(chosen.tools, settings), Everything(chosen.tools))
        alone, ours, everything = (totals(agent, chosen, is_stepwise=model == STEPWISE) for agent in agents)
        for kind, base in alone.items():
            results.append(
                {
                    "set": name,
                    "model": model,
                    "kind": kind,
                    "shares": {key: ours[kind][key] / base[key] for key in (*CACHES, "lookups") if base[key]},
                    "every_tool": everything[kind]["warm"] / base["warm"],
                    "totals": {"hermes": base, "ours": ours[kind]},
                }
            )
    return results


def show(results: list[Json]) -> None:
    rows = []
    for result in results:
        shares, ours, alone = result["shares"], result["totals"]["ours"], result["totals"]["hermes"]
        targets = TARGETS[result["set"], result["model"]] if result["kind"] == "all" else KIND_TARGETS
        missed = [f"{key} over {most:.2f}" for key, most in targets.items() if shares[key] > most]
        missed += ["a broken prefix"] * bool(ours["broken"])
        figures = [*(shares[cache] for cache in CACHES), f"{ours['lookups']} / {alone['lookups']}"]
        verdict = f"MISSED: {', '.join(missed)}" if missed else "met"
        rows.append([result["set"], result["model"], result["kind"], *figures, result["every_tool"], verdict])
    head = [
        "Set",
        "Model",
        "Kind",
        "Warm",
        "Shared",
        "Idle",
        "Look-ups, ours / Hermes's",
        "Every tool, warm",
        "Targets",
    ]
    table.show("Simulated bill, as a share of Hermes alone", head, rows)
