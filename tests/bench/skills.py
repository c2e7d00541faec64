"""Slims both sets of skills as one library in opencode's markup, and sees which descriptions reach the model.

PYTHONPATH=tests python -m bench.skills DATA      prints fitted weights for guest/src/rank/skills.rs
"""

from __future__ import annotations

import json
import sys
from collections import Counter
from html import escape
from itertools import cycle, groupby, islice
from pathlib import Path

from harness.cache import BYTES_PER_TOKEN

from tool_slimmer import Rewriter
from tool_slimmer.binding import Catalog

from . import bill, sets, table
from .agents import HermesAlone, Slimmer
from .replay import SYSTEM_TOKENS, Model, replay
from .sets import Json, as_chat

SETS = ("hermes-skills", "pm-skills")
LOADER = {"name": "skill", "description": "Load a skill.", "parameters": {}}
BUDGET, LEAST_IN_VIEW, MOST_NEEDLESS = 4_000, 0.75, 0.2

#: The library that is billed, the tokens of the default index that it replaces, and the target.
BILLED_SKILLS, DEFAULT_INDEX_TOKENS, MOST_BILL = 400, 1_822, 0.7


def load(data: Path, name: str) -> tuple[list[Json], list[Json]]:
    lines = (data / name / "queries.jsonl").read_bytes().splitlines()
    return json.loads((data / name / "skills.json").read_bytes()), [json.loads(line) for line in lines]


def in_opencodes_markup(skills: list[Json]) -> str:
    elements = (
        f"  <skill>\n    <name>{skill['name']}</name>\n"
        f"    <description>{escape(skill['description'], quote=False)}</description>\n"
        f"    <location>/skills/{skill['name']}/SKILL.md</location>\n  </skill>\n"
        for skill in skills
    )
    return f"<available_skills>\n{''.join(elements)}</available_skills>"


def in_hermess_markup(skills: list[Json]) -> str:
    lines = []
    ordered = sorted(skills, key=lambda skill: (skill["category"], skill["name"]))
    for category, members in groupby(ordered, lambda skill: skill["category"]):
        lines.append(f"  {category}:\n")
        for skill in members:
            text = " ".join(skill["description"].split())
            lines.append(f"    - {skill['name']}: {text if len(text) <= 60 else text[:57] + '...'}\n")
    return f"\n<available_skills>\n{''.join(lines)}</available_skills>\n"


def billed(data: Path, settings: Json, library: list[Json]) -> list[Json]:
    """The bill on `workdays` in a Hermes with many skills. Those that `library` lacks are renamed copies."""
    skills = [
        {**skill, "name": skill["name"] + "-2" * (at // len(library))}
        for at, skill in enumerate(islice(cycle(library), BILLED_SKILLS))
    ]
    details = [
        {
            "name": skill["name"],
            "description": skill["description"],
            "keywords": ". ".join(skill["tags"] + skill["headings"]),
        }
        for skill in skills
    ]
    chosen, index = sets.load(data, sets.WORKDAYS), in_hermess_markup(skills)

    def charges(agent: HermesAlone | Slimmer, is_stepwise: bool) -> Counter[str]:
        meter, total = bill.Meter(), Counter[str]()
        for session in chosen.sessions:
            model = Model(chosen.tools, is_stepwise=is_stepwise)
            total.update(
                meter.charge(replay(agent, model, session, SYSTEM_TOKENS - DEFAULT_INDEX_TOKENS, index))
            )
        return total

    results = []
    for model in (bill.AT_ONCE, bill.STEPWISE):
        agents = HermesAlone(chosen.tools), Slimmer(chosen.tools, settings, skills=details)
        alone, ours = (charges(agent, model == bill.STEPWISE) for agent in agents)
        shares = {cache: ours[cache] / alone[cache] for cache in bill.CACHES}
        tokens = len(index.encode()) // BYTES_PER_TOKEN
        results.append({"model": model, "tokens_before": tokens, "shares": shares, "broken": ours["broken"]})
    return results


def ranker(skills: list[Json], *, is_rich: bool = False) -> Catalog:
    """With `is_rich`, tags and headings count too, as they do in Hermes."""
    texts = (
        [skill["description"], *(skill["tags"] + skill["headings"] if is_rich else ())] for skill in skills
    )
    entries = [
        {"name": skill["name"], "description": ". ".join(text), "toolset": ""}
        for skill, text in zip(skills, texts, strict=True)
    ]
    return Catalog(json.dumps(entries), "")


def ranked(catalog: Catalog, row: Json) -> list[Json]:
    return list(json.loads(catalog.plan("", json.dumps({"skills": row["query"]}))[1]))


def run(data: Path, settings: Json) -> Json:
    loaded = {name: load(data, name) for name in SETS}
    library = [skill for skills, _ in loaded.values() for skill in skills]
    system = {"role": "system", "content": in_opencodes_markup(library)}
    tools = as_chat([LOADER, *sets.load(data, sets.WORKDAYS).tools])
    rewriter, results = Rewriter({**settings, "fail_open": False}), []
    for name, (skills, rows) in loaded.items():
        counts: Counter[str] = Counter()
        plain, rich = ranker(skills), ranker(skills, is_rich=True)
        for row in rows:
            exchange = rewriter.rewrite(
                {"tools": tools, "messages": [system, {"role": "user", "content": row["query"]}]}, None
            )
            index, report = exchange.request["messages"][0]["content"], exchange.report["skills"]
            for gold in row["gold"][:1]:
                counts.update(
                    needing=1,
                    in_view=gold in report["hinted"] or f"<name>{gold}</name>\n    <description>" in index,
                )
                for way, catalog in (("plain", plain), ("rich", rich)):
                    counts[way] += gold in [each["name"] for each in ranked(catalog, row)[:3]]
            counts.update({} if row["gold"] else {"other": 1, "needless": int(bool(report["hinted"]))})
        tokens = index.index("</available_skills>") // BYTES_PER_TOKEN
        results.append(
            {
                "set": name,
                "tokens_before": report["bytes_before"] // BYTES_PER_TOKEN,
                "tokens": tokens,
                **counts,
            }
        )
    return {"hints": results, "bill": billed(data, settings, library)}


def show(results: Json) -> None:
    _show_hints(results["hints"])
    rows = []
    for result in results["bill"]:
        shares = result["shares"].values()
        is_met = max(shares) <= MOST_BILL and not result["broken"]
        rows.append(
            [result["model"], result["tokens_before"], *shares, table.verdict(f"{MOST_BILL:.2f}", is_met)]
        )
    head = ["Model", "Hermes's index", "Warm", "Shared", "Idle", "Target"]
    table.show(f"The bill on workdays with {BILLED_SKILLS} skills, as a share of Hermes alone", head, rows)


def _show_hints(results: list[Json]) -> None:
    both = {
        key: sum(result[key] for result in results)
        for key in ("needing", "in_view", "other", "needless", "plain", "rich")
    }
    rows = []
    for result in (*results, {**results[0], **both, "set": "both"}):
        in_view, needless = result["in_view"] / result["needing"], result["needless"] / result["other"]
        is_met = result["tokens"] <= BUDGET and in_view >= LEAST_IN_VIEW and needless <= MOST_NEEDLESS
        recalls = (result[way] / result["needing"] for way in ("plain", "rich"))
        index = f"{result['tokens_before']} → {result['tokens']}"
        rows.append([result["set"], index, in_view, needless, *recalls, table.verdict("all", is_met)])
    head = ["Messages", "Index", "In view", "Needless hints", "Recall@3", "With tags and headings", "Targets"]
    table.show("Skills, as one library", head, rows)


def fit(data: Path) -> None:
    """Each set counts the same, and so do the messages that need a skill and those that need none."""
    import numpy as np

    from .fit_next import logistic

    loaded = {name: load(data, name) for name in SETS}
    library, parts = [skill for skills, _ in loaded.values() for skill in skills], {}
    for name, (_, rows) in loaded.items():
        examples = []
        for catalog in (ranker(library), ranker(library, is_rich=True)):
            for row in rows:
                share = 1 / sum(bool(other["gold"]) == bool(row["gold"]) for other in rows)
                examples += [
                    [*each["terms"], each["name"] in row["gold"], share] for each in ranked(catalog, row)
                ]
        parts[name] = np.array(examples)
    for name, part in {**parts, "both": np.vstack(list(parts.values()))}.items():
        print(name, logistic(part[:, :-2], part[:, -2], part[:, -1]).round(2).tolist())


if __name__ == "__main__":
    fit(Path(sys.argv[1]))
