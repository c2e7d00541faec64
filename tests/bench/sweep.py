"""The bill of an app behind `Transport`, as a share of what it pays with every tool listed."""

from __future__ import annotations

import json
import random
from collections import Counter
from itertools import product
from pathlib import Path

import httpx
from harness.cache import BYTES_PER_TOKEN
from harness.request import compact

from tool_slimmer import Transport

from . import sets, table
from .replay import Model, Send, replay
from .sets import Json, as_chat

SIZES = (3, 6, 10, 15, 20, 30, 45, 60, 120)
SYSTEM_TOKENS = (150, 4_500)
TURNS = (1, 8)

#: The fewest tokens that each model's provider caches. It does so unasked, and in steps.
SMALLEST_PREFIX = {"gpt-5": 1_024, "gemini-3.5-flash": 4_096}
STEP_TOKENS, CACHED_PRICE = 128, 0.1

#: The catalogs that are drawn of each size, and the turns that are played on each.
CATALOGS, PLAYED_TURNS = 2, 16

MOST, MOST_OF_THE_LARGEST = 1.02, 0.65


class App:
    """Lists all its tools in every request, and sends that through a transport if it has `settings`."""

    def __init__(self, tools: list[Json], model: str, settings: Json | None) -> None:
        self._body = {"model": model, "tools": as_chat(tools)}
        provider = httpx.MockTransport(
            lambda request: httpx.Response(200, json=self._send(json.loads(request.content)))
        )
        slimmed = settings is not None and Transport({**settings, "fail_open": False}, transport=provider)
        self._client = httpx.Client(transport=slimmed or provider)

    def complete(self, conversation: str, messages: list[Json], send: Send) -> Json:
        self._send = send
        body = {**self._body, "user": conversation, "messages": messages}
        return dict(self._client.post("http://127.0.0.1/v1/chat/completions", json=body).json())

    def answer(self, name: str, arguments: Json) -> str | None:
        return None


def charge(requests: list[Json], smallest_prefix: int) -> float:
    """What the requests cost, one after the other, under one cache."""
    cache: set[int] = set()
    cost, step = 0.0, STEP_TOKENS * BYTES_PER_TOKEN
    for request in requests:
        text, digest, cached = compact([request["tools"], request["messages"]]), 0, 0
        for end in range(step, len(text), step):
            digest = hash((digest, text[end - step : end]))
            if end >= smallest_prefix * BYTES_PER_TOKEN:
                cached = end if digest in cache else cached
                cache.add(digest)
        cost += (len(text) - cached + cached * CACHED_PRICE) / BYTES_PER_TOKEN
    return cost


def draw(chosen: sets.Set, size: int, seed: int) -> tuple[list[Json], list[Json]]:
    """A catalog of `size` MCP tools from a few servers, and turns that need only those."""
    shuffled = random.Random(f"{size} {seed}")
    served = {tool["name"]: tool for tool in chosen.tools if tool["toolset"].startswith("mcp-")}
    turns = [
        {**turn, "calls": calls, "alts": {}}
        for session in chosen.sessions
        for turn in session["turns"]
        if (calls := [name for name in turn.get("calls", turn["gold"]) if name in served])
    ]
    shuffled.shuffle(turns)
    names: dict[str, None] = {}
    servers: list[str] = []
    for turn in turns:
        if sum(tool["toolset"] in servers for tool in served.values()) < size:
            servers += [served[name]["toolset"] for name in turn["calls"]]
    for turn in turns:
        is_served = all(served[name]["toolset"] in servers for name in turn["calls"])
        if is_served and len({*names, *turn["calls"]}) <= size:
            names.update(dict.fromkeys(turn["calls"]))
    names.update(dict.fromkeys(name for name, tool in served.items() if tool["toolset"] in servers))
    kept = list(names)[:size]
    return [served[name] for name in kept], [turn for turn in turns if set(turn["calls"]) <= set(kept)]


def play(app: App, tools: list[Json], turns: list[Json], system_tokens: int, length: int) -> list[Json]:
    requests = []
    for start in range(0, PLAYED_TURNS, length):
        # An opening of its own keeps a conversation from reading another's from the cache.
        said = [turns[at % len(turns)] for at in range(start, start + length)]
        session = {"id": str(start), "turns": [{**said[0], "user": f"{start}. {said[0]['user']}"}, *said[1:]]}
        requests += replay(app, Model(tools, is_stepwise=True), session, system_tokens)
    return requests


def run(data: Path, settings: Json, name: str = sets.WORKDAYS) -> list[Json]:
    results = []
    for size in SIZES:
        drawn = [draw(sets.load(data, name), size, seed) for seed in range(CATALOGS)]
        for (model, smallest), system, length in product(SMALLEST_PREFIX.items(), SYSTEM_TOKENS, TURNS):
            bills: Counter[str] = Counter()
            for (tools, turns), (way, given) in product(drawn, {"alone": None, "ours": settings}.items()):
                bills[way] += round(
                    charge(play(App(tools, model, given), tools, turns, system, length), smallest)
                )
            results.append(
                {
                    "tools": size,
                    "model": model,
                    "system": system,
                    "turns": length,
                    "share": bills["ours"] / bills["alone"],
                }
            )
    return results


def show(results: list[Json]) -> None:
    rows = []
    for size in SIZES:
        shares = [result["share"] for result in results if result["tools"] == size]
        most = MOST_OF_THE_LARGEST if size == SIZES[-1] else MOST
        rows.append([size, *shares, table.verdict(f"{most:.2f}", max(shares) <= most)])
    settings = product(SMALLEST_PREFIX, SYSTEM_TOKENS, TURNS)
    head = ["Tools", *(f"{model}, {system}, {turns}" for model, system, turns in settings), "Target"]
    table.show(
        "The sweep: the bill as a share of the app alone, by model, system prompt and turns", head, rows
    )
