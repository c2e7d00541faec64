"""Reads the benchmark sets.

A set is a folder with `tools.json`, a list of `{name, description, parameters, toolset}`, and one of:

- `queries.jsonl`, with lines of `{id, query, gold}`, where `gold` names the tools that are needed;
- `sessions.jsonl`, with lines of `{id, turns: [{user, gold, assistant}]}`.

A turn may list its `calls` in order, and a session its `kind`. An optional `alts` maps a gold tool to others
that count as well.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

Json = dict[str, Any]

NATIVE = "hermes-native"
SESSIONS = "hermes-sessions"
WORKDAYS = "workdays"
MCP = "livemcpbench"
LARGE = "mcp-scale"

#: Model-written conversations among the built-in tools of WORKDAYS and some of the servers of LARGE.
WRITTEN = {file.stem: file for file in sorted(Path(__file__).with_name("conversations").glob("*.json"))}

#: The sets that are measured with the default pins, over the needed tools that are not among those.
PINNED = (WORKDAYS, "claw-eval", "ha-intents", "xsid-hermes", *WRITTEN)
PINS = ("terminal", "read_file", "write_file", "patch", "search_files")


@dataclass(frozen=True)
class Case:
    """A message. Each entry of `gold` holds the names that would each do for one need."""

    message: str
    gold: list[set[str]]
    history: list[Json]
    tags: list[str]

    def text(self, depth: int) -> str:
        """The message, after the last `depth` ones before it."""
        earlier = self.history[len(self.history) - depth :]
        return "\n".join([*(message["content"] for message in earlier), self.message])

    def recall(self, selected: list[str]) -> float:
        return sum(not names.isdisjoint(selected) for names in self.gold) / len(self.gold)


@dataclass(frozen=True)
class Set:
    """A catalog in flat shape, and conversations about it. A lone query is a conversation of one turn."""

    tools: list[Json]
    sessions: list[Json]
    pins: tuple[str, ...] = ()

    def cases(self) -> list[Case]:
        """The messages that need a tool which is not pinned."""
        every = (case for session in self.sessions for case in turns(session))
        hidden = (
            replace(case, gold=[need for need in case.gold if need.isdisjoint(self.pins)]) for case in every
        )
        return [case for case in hidden if case.gold]


def turns(session: Json) -> Iterator[Case]:
    history: list[Json] = []
    for turn in session["turns"]:
        tags = [value for key in ("tag", "lang") if (value := turn.get(key) or session.get(key))]
        if len(session["turns"]) > 1:
            tags.append("later turn" if history else "first turn")
        yield Case(
            turn["user"],
            [{name, *turn.get("alts", {}).get(name, ())} for name in turn["gold"]],
            history,
            tags,
        )
        reply = {"role": "assistant", "content": turn.get("assistant", ""), "tools": turn["gold"]}
        history = [*history, {"role": "user", "content": turn["user"]}, reply]


def names_in(data: Path) -> list[str]:
    names = sorted(file.parent.name for file in data.glob("*/tools.json"))
    return [*names, *WRITTEN] if {WORKDAYS, LARGE} <= set(names) else names


@cache
def load(data: Path, name: str) -> Set:
    pins = PINS if name in PINNED else ()
    if name in WRITTEN:
        written = json.loads(WRITTEN[name].read_bytes())
        own = [tool for tool in load(data, WORKDAYS).tools if not tool["toolset"].startswith("mcp-")]
        served = [tool for tool in load(data, LARGE).tools if tool["toolset"] in written["toolsets"]]
        return Set(own + served, written["sessions"], pins)
    folder = data / name
    tools = json.loads((folder / "tools.json").read_bytes())
    if (folder / "sessions.jsonl").exists():
        return Set(tools, _rows(folder / "sessions.jsonl"), pins)
    rows = _rows(folder / "queries.jsonl")
    return Set(tools, [{"id": row["id"], "turns": [{**row, "user": row["query"]}]} for row in rows], pins)


def _rows(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def as_chat(tools: list[Json]) -> list[Json]:
    """The tools as Hermes sends them to an OpenAI-compatible provider."""
    keys = ("name", "description", "parameters")
    return [{"type": "function", "function": {key: tool[key] for key in keys}} for tool in tools]
