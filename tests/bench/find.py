"""Measures `find_tools` on the tool lists of real servers, beside Hermes's own tools.

`queries/` holds model-written queries, one a line. After the bar stand the tools that would each do, with
`+` between needs, or nothing if no tool serves. Every second line is held out: do not tune on those.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from harness.slimmer import schemas_in

from tool_slimmer import Rewriter

from . import sets, table
from .sets import Json

FOLDER = "server-lists"
QUERIES = sorted(Path(__file__).with_name("queries").glob("*.txt"))
HALVES = ("tuned on", "held out")
FOUND, DECLINED = 0.95, 0.90


def catalog(data: Path, name: str) -> list[Json]:
    listed = json.loads((data / FOLDER / f"{name}.json").read_bytes())
    servers = listed if isinstance(listed, dict) else {name.replace("-", "_"): listed}
    own = [tool for tool in sets.load(data, sets.WORKDAYS).tools if not tool["toolset"].startswith("mcp-")]
    return own + [
        {**tool, "name": f"mcp__{server}__{tool['name']}", "parameters": tool["inputSchema"]}
        for server, tools in servers.items()
        for tool in tools
    ]


def answers(data: Path, file: Path, settings: Json) -> Iterator[tuple[str, str, list[set[str]], str]]:
    """Each query of a file: its half, its text, the tools for each of its needs, and the answer."""
    tools = sets.as_chat(catalog(data, file.stem))
    request = {"model": "m", "tools": tools, "messages": [{"role": "user", "content": "hello"}]}
    exchange = Rewriter(settings).rewrite(request, file.stem)
    for number, line in enumerate(file.read_text().splitlines()):
        query, _, wanted = line.partition(" |")
        needs = [set(need.split()) for need in wanted.split("+") if need]
        yield HALVES[number % 2], query, needs, exchange.answer("find_tools", json.dumps({"query": query}))


def carded(answer: str) -> set[str]:
    return {name.split("__", 2)[-1] for name in schemas_in(answer)}


def run(data: Path, settings: Json) -> Json:
    counts = {
        half: {name: Counter() for name in [*(file.stem for file in QUERIES), "all"]} for half in HALVES
    }
    for file in QUERIES:
        for half, _, needs, answer in answers(data, file, settings):
            cards = carded(answer)
            for count in (counts[half][file.stem], counts[half]["all"]):
                count.update(needs=len(needs), found=sum(not cards.isdisjoint(need) for need in needs))
                count.update(unserved=int(not needs), declined=int(not needs and not cards))
                count.update(queries=1, tokens=len(answer) // 4)
    return counts


def show(results: Json) -> None:
    def share(part: int, whole: int, target: float, name: str) -> str:
        verdict = f", {table.verdict(f'{target:.0%}', part >= target * whole)}" if name == "all" else ""
        return f"{part} of {whole} ({part / whole:.0%}){verdict}"

    rows = (
        (
            half,
            name,
            share(count["found"], count["needs"], FOUND, name),
            share(count["declined"], count["unserved"], DECLINED, name),
            count["tokens"] // count["queries"],
        )
        for half, lists in results.items()
        for name, count in lists.items()
    )
    table.show("find_tools", ("Half", "List", "Needs with a card", "Unserved without one", "Tokens"), rows)
