"""Recall@8: how many of the tools that each message needs are in the top eight, as a mean share."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from statistics import fmean

from tool_slimmer import Selector

from . import sets, table
from .peers import PEERS, TOP_K
from .sets import Case, Json

MODES = ("keyword", "hybrid", "semantic")
SYSTEMS = (*PEERS, *MODES)

TARGETS = {
    "hermes-native": {"hybrid": 0.75, "semantic": 0.85},
    "hermes-sessions": {"hybrid": 0.75, "semantic": 0.80},
    "livemcpbench": {"hybrid": 0.45, "semantic": 0.52},
    "mcp-scale": {"hybrid": 0.88, "semantic": 0.90},
    "azure-mcp": {"hybrid": 0.98, "semantic": 0.99},
    "bfcl-live": {"hybrid": 0.95, "semantic": 0.96},
    "bfcl-multiturn": {"hybrid": 0.88, "semantic": 0.92},
    "tooltalk": {"hybrid": 0.90, "semantic": 0.92},
    "metatool": {"hybrid": 0.72, "semantic": 0.84},
}

#: The most recall that the hints for Hermes's tools may cost another catalog.
MOST_HARM = 0.02


def measure(system: str, tools: list[Json], cases: list[Case], settings: Json) -> Json:
    """The recall of one system over `all` the cases, and by their `tags`."""
    if system in PEERS:
        search = PEERS[system](tools)
        picks = [search(case.message) for case in cases]
    else:
        selector = Selector(tools, {**settings, "mode": system, "top_k": TOP_K, "always_include": []})
        picks = [selector.select(case.message, case.history).names for case in cases]
    recalls = [case.recall(names[:TOP_K]) for case, names in zip(cases, picks, strict=True)]
    by_tag = defaultdict(list)
    for case, recall in zip(cases, recalls, strict=True):
        for tag in case.tags:
            by_tag[tag].append(recall)
    return {"all": fmean(recalls), "tags": {tag: fmean(values) for tag, values in by_tag.items()}}


def beside_native(tools: list[Json], native: list[Json], cases: list[Case], settings: Json) -> Json:
    """Hybrid recall with Hermes's tools added, with their hints and without.

    Added tools compete whether they have hints or not, so only the difference is the hints' doing. Hints go
    by exact name; a trailing underscore takes them away and leaves every word as it was.
    """
    taken = {tool["name"] for tool in tools}
    hinted = [tool for tool in native if tool["name"] not in taken]
    unhinted = [{**tool, "name": f"{tool['name']}_"} for tool in hinted]
    return {
        label: measure("hybrid", added + tools, cases, settings)["all"]
        for label, added in (("unhinted", unhinted), ("hinted", hinted))
    }


def run(data: Path, names: list[str], systems: list[str], settings: Json) -> Json:
    results = {}
    for name in sorted(names, key=lambda name: [*TARGETS, name].index(name)):
        tools, cases = sets.load(data, name).tools, sets.load(data, name).cases()
        tags = [tag for case in cases for tag in case.tags]
        results[name] = {
            "tools": len(tools),
            "messages": len(cases),
            "tags": {tag: tags.count(tag) for tag in sorted(set(tags))},
            "recall": {system: measure(system, tools, cases, settings) for system in systems},
        }
        has_native = sets.NATIVE in sets.names_in(data)
        if "hybrid" in systems and has_native and tools != (native := sets.load(data, sets.NATIVE).tools):
            results[name]["beside_native"] = beside_native(tools, native, cases, settings)
    return results


def show(results: Json) -> None:
    systems = list(next(iter(results.values()))["recall"])
    aimed = [system for system in systems if system in TARGETS[sets.NATIVE]]
    overall, tagged, harm = [], [], []
    for name, result in results.items():
        recall = result["recall"]
        figures = [recall[system]["all"] for system in systems]
        verdicts = [_verdict(recall[system]["all"], TARGETS.get(name, {}).get(system)) for system in aimed]
        overall.append([name, result["tools"], result["messages"], *figures, *verdicts])
        for tag, count in result["tags"].items():
            tagged.append([name, tag, count, *(recall[system]["tags"][tag] for system in systems)])
        if beside := result.get("beside_native"):
            loss = beside["unhinted"] - beside["hinted"]
            verdict = table.verdict(f"{MOST_HARM}", loss <= MOST_HARM)
            harm.append([name, recall["hybrid"]["all"], beside["unhinted"], beside["hinted"], loss, verdict])
    table.show("Recall@8 by tag", ["Set", "Tag", "Messages", *systems], tagged)
    if harm:
        head = ["Set", "Alone", "Added, no hints", "Added, hints", "Lost to hints", "At most"]
        table.show("Hybrid recall@8 with Hermes's tools added", head, harm)
    table.show("Recall@8", ["Set", "Tools", "Messages", *systems, *(f"{s} target" for s in aimed)], overall)


def _verdict(recall: float, target: float | None) -> str | None:
    return None if target is None else table.verdict(f"{target:.2f}", recall >= target)
