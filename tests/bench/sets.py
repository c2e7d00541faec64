"""Reads the benchmark sets."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

Json = dict[str, Any]

NATIVE = "hermes-native"
SESSIONS = "hermes-sessions"
WORKDAYS = "workdays"
MCP = "livemcpbench"
LARGE = "mcp-scale"


@dataclass(frozen=True)
class Case:
    """A message that needs tools. Each entry of `gold` holds the names that would each do for one need."""

    message: str
    gold: list[set[str]]
    history: list[Json]
    tags: list[str]

    def recall(self, selected: list[str]) -> float:
        return sum(not names.isdisjoint(selected) for names in self.gold) / len(self.gold)


@dataclass(frozen=True)
class Set:
    """A catalog in flat shape, and conversations about it. A lone query is a conversation of one turn."""

    tools: list[Json]
    sessions: list[Json]

    def cases(self) -> list[Case]:
        cases = []
        for session in self.sessions:
            history: list[Json] = []
            for turn in session["turns"]:
                tags = [value for key in ("tag", "lang") if (value := turn.get(key) or session.get(key))]
                if len(session["turns"]) > 1:
                    tags.append("later turn" if history else "first turn")
                if gold := [{name, *turn.get("alts", {}).get(name, ())} for name in turn["gold"]]:
                    cases.append(Case(turn["user"], gold, history, tags))
                reply = {"role": "assistant", "content": turn.get("assistant", ""), "tools": turn["gold"]}
                history = [*history, {"role": "user", "content": turn["user"]}, reply]
        return cases


def names_in(data: Path) -> list[str]:
    return sorted(file.parent.name for file in data.glob("*/tools.json"))


@cache
def load(data: Path, name: str) -> Set:
    folder = data / name
    tools = json.loads((folder / "tools.json").read_bytes())
    if (folder / "sessions.jsonl").exists():
        return Set(tools, _rows(folder / "sessions.jsonl"))
    rows = _rows(folder / "queries.jsonl")
    return Set(tools, [{"id": row["id"], "turns": [{**row, "user": row["query"]}]} for row in rows])


def _rows(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def as_chat(tools: list[Json]) -> list[Json]:
    """The tools as Hermes sends them to an OpenAI-compatible provider."""
    keys = ("name", "description", "parameters")
    return [{"type": "function", "function": {key: tool[key] for key in keys}} for tool in tools]
