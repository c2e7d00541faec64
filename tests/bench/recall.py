"""Recall@8: how many of the tools that each message needs are in the top eight, as a mean share."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from tool_slimmer import Selector

from . import sets, table
from .peers import PEERS, TOP_K
from .sets import Case, Json

MODES = ("keyword", "hybrid", "semantic")
SYSTEMS = (*PEERS, *MODES)

TARGETS = {
    "workdays": {"hybrid": 0.60},
    "claw-eval": {"hybrid": 0.75},
    "ha-intents": {"hybrid": 0.80},
    "xsid-hermes": {"hybrid": 0.90},
    "hermes-native": {"hybrid": 0.925, "semantic": 0.85},
    "hermes-sessions": {"hybrid": 0.923, "semantic": 0.80},
    "livemcpbench": {"hybrid": 0.56, "semantic": 0.52},
    "mcp-scale": {"hybrid": 0.889, "semantic": 0.90},
    "azure-mcp": {"hybrid": 0.976, "semantic": 0.99},
    "bfcl-live": {"hybrid": 0.946, "semantic": 0.96},
    "bfcl-multiturn": {"hybrid": 0.89, "semantic": 0.92},
    "tooltalk": {"hybrid": 0.908, "semantic": 0.92},
    "metatool": {"hybrid": 0.798, "semantic": 0.84},
}

#: The most recall that the hints for Hermes's tools may cost another catalog.
MOST_HARM = 0.02


def measure(system: str, chosen: sets.Set, settings: Json) -> Json:
    """The recall of one system over `all` the cases, and by their `tags`."""
    cases = chosen.cases()
    if system not in PEERS:
        own = {"mode": system, "top_k": TOP_K, "always_include": chosen.pins}
        selector = Selector(chosen.tools, {**settings, **own})
        picks = (selector.select(case.message, case.history).names for case in cases)
        return _recall(cases, [[name for name in names if name not in chosen.pins] for names in picks])
    # A peer is asked with the previous exchange and without, and the better figure counts.
    search = PEERS[system]([tool for tool in chosen.tools if tool["name"] not in chosen.pins])
    depths = (0, 2) if any(case.history for case in cases) else (0,)
    tries = (_recall(cases, [search(case.text(depth)) for case in cases]) for depth in depths)
    return max(tries, key=lambda result: result["all"])


def _recall(cases: list[Case], picks: list[list[str]]) -> Json:
    recalls = [case.recall(names[:TOP_K]) for case, names in zip(cases, picks, strict=True)]
    by_tag = defaultdict(list)
    for case, recall in zip(cases, recalls, strict=True):
        for tag in case.tags:
            by_tag[tag].append(recall)
    return {"all": fmean(recalls), "tags": {tag: fmean(values) for tag, values in by_tag.items()}}


def beside_native(chosen: sets.Set, native: list[Json], settings: Json) -> Json:
    """Hybrid recall with Hermes's tools added, with their hints and without.

    Added tools compete whether they have hints or not, so only the difference is the hints' doing. Hints go
    by exact name; a trailing underscore takes them away and leaves every word as it was.
    """
    taken = {tool["name"] for tool in chosen.tools}
    hinted = [tool for tool in native if tool["name"] not in taken]
    unhinted = [{**tool, "name": f"{tool['name']}_"} for tool in hinted]
    return {
        label: measure("hybrid", replace(chosen, tools=added + chosen.tools), settings)["all"]
        for label, added in (("unhinted", unhinted), ("hinted", hinted))
    }


def run(data: Path, names: list[str], systems: list[str], settings: Json) -> Json:
    results = {}
    for name in sorted(names, key=lambda name: [*TARGETS, name].index(name)):
        chosen = sets.load(data, name)
        cases = chosen.cases()
        tags = [tag for case in cases for tag in case.tags]
        results[name] = {
            "tools": len(chosen.tools),
            "messages": len(cases),
            "tags": {tag: tags.count(tag) for tag in sorted(set(tags))},
            "recall": {system: measure(system, chosen, settings) for system in systems},
        }
        is_foreign = all(tool["name"] != "terminal" for tool in chosen.tools)
        if "hybrid" in systems and is_foreign and sets.NATIVE in sets.names_in(data):
            results[name]["beside_native"] = beside_native(
                chosen, sets.load(data, sets.NATIVE).tools, settings
            )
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
    return None if target is None else table.verdict(f"{target}", recall >= target)
