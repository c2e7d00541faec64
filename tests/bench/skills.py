"""Slims both sets of skills as one library in opencode's markup, and sees which descriptions reach the model.

PYTHONPATH=tests python -m bench.skills DATA      prints fitted weights for guest/src/rank/skills.rs
"""

from __future__ import annotations

import json
import sys
from collections import Counter
from html import escape
from pathlib import Path

from harness.cache import BYTES_PER_TOKEN

from tool_slimmer import Rewriter
from tool_slimmer.binding import Catalog

from . import sets, table
from .sets import Json, as_chat

SETS = ("hermes-skills", "pm-skills")
LOADER = {"name": "skill", "description": "Load a skill.", "parameters": {}}
BUDGET, LEAST_IN_VIEW, MOST_NEEDLESS = 4_000, 0.75, 0.2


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


def run(data: Path, settings: Json) -> list[Json]:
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
    return results


def show(results: list[Json]) -> None:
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
