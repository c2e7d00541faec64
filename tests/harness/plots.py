"""Random conversations, and a model that plays them from nothing but what a request shows it.

A plot has steps. Each message and result of the client names the step that comes next, so the model knows
where it is. Every word of a user or a model holds `PRIVATE`, and the model's own also name its user.
"""

from __future__ import annotations

import json
import random
import re
from dataclasses import dataclass
from typing import Any

from .catalogs import flat_catalog
from .replies import Call, Hosted, Thinking
from .request import Request
from .slimmer import readable, use

PRIVATE = "zqx"
SIZE = 60
TOOLS = {tool["name"]: tool for tool in flat_catalog(SIZE)}
PINNED, EXCLUDED = "get_forecast", "export_pdf"
SETTINGS = {"always_include": [PINNED], "disabled_tools": [EXCLUDED]}

#: A format, a model, and how the history is kept if the provider keeps it.
ROUTES = [
    ("chat_completions", "gpt-5", None),
    ("chat_completions", "qwen3-32b", None),
    ("chat_completions", "magistral-medium", None),
    ("anthropic_messages", "claude-sonnet-4-6", None),
    ("anthropic_messages", "claude-sonnet-4-6", "thread"),
    ("codex_responses", "gpt-5.4", None),
    ("codex_responses", "gpt-5.4", "store"),
    ("codex_responses", "gpt-5.4", "previous_response_id"),
    ("codex_responses", "gpt-5.4", "conversation"),
    ("gemini", "gemini-3", None),
]


@dataclass(frozen=True)
class Failure:
    """From its send number `first` on, a request fails `count` times. With no status it cannot connect."""

    first: int
    count: int
    status: int | None


@dataclass(frozen=True)
class Step:
    """What the model does for one request of the client. With no `calls` it ends the turn."""

    calls: tuple[str, ...]
    #: A tool whose schema it wants to read, and a call to the excluded tool: "directly" or "bridged".
    reads: str | None
    trespass: str | None
    #: Where those go among the calls. With None they come first, in a round of their own.
    beside: int | None
    searches: bool
    talks: bool
    thinks: bool
    failure: Failure | None


@dataclass(frozen=True)
class Plot:
    """One or two users who say the same, and what happens to Tool Slimmer before each of their steps."""

    mode: str
    model: str
    kept: str | None
    stream: bool
    structured: bool
    marks_cache: bool
    #: Which response id a client of a stream goes on from: that of the first event, or the last.
    takes_first_id: bool
    hosted: Hosted | None
    #: What tells two users apart: "system", "user" or "ids".
    differ: str
    users: dict[str, list[Step]]
    mishaps: list[str | None]

    @property
    def is_slimmed(self) -> bool:
        """Whether a round can be asked again safely."""
        return self.kept != "conversation" and not (self.hosted and self.hosted.is_code)


def draw(seed: int) -> Plot:
    """The plot for a seed. Consecutive seeds take the routes in turn."""
    rng = random.Random(seed)
    mode, model, kept = ROUTES[seed % len(ROUTES)]
    has_calls = [*(rng.random() < 0.6 for _ in range(rng.randint(2, 5))), False]
    differ = rng.choice(["system", "ids", "system" if mode == "gemini" else "user"])
    has_calls[0] |= differ == "ids"
    mishaps = [None, *rng.choices([None, "restart", "token", "loss"], [10, 3, 2, 1], k=len(has_calls) - 1)]
    is_hosted = mode != "chat_completions" and rng.random() < 0.2
    return Plot(
        mode,
        model,
        kept,
        stream=rng.random() < 0.6,
        structured=rng.random() < 0.2,
        marks_cache=rng.random() < 0.5,
        takes_first_id=rng.random() < 0.3 and "loss" not in mishaps,
        hosted=Hosted(f"{PRIVATE} date", is_code=rng.random() < 0.4) if is_hosted else None,
        differ=differ,
        users={
            user: [_step(rng, each) for each in has_calls] for user in ["ann", "bob"][: rng.randint(1, 2)]
        },
        mishaps=mishaps,
    )


def _step(rng: random.Random, has_calls: bool) -> Step:
    names = [name for name in TOOLS if name != EXCLUDED]
    calls = [rng.choice([PINNED, *rng.sample(names, 2)]) for _ in range(has_calls * rng.choice([1, 1, 2, 3]))]
    failure = Failure(
        rng.randrange(3), rng.choice([1, 2, 3]), rng.choice([None, 400, 408, 409, 429, 500, 529])
    )
    return Step(
        tuple(calls),
        reads=rng.choice([None, rng.choice(names)]),
        trespass=rng.choices([None, "directly", "bridged"], [6, 1, 1])[0],
        beside=rng.choice([None, rng.randint(0, len(calls))]) if calls else None,
        searches=rng.random() < 0.4,
        talks=rng.random() < 0.6,
        thinks=rng.random() < 0.7,
        failure=failure if rng.random() < 0.25 else None,
    )


def cue(number: int) -> str:
    """What the client says to bring on a step."""
    return f"{PRIVATE}cue{number}."


def mark(user: str) -> str:
    """A word that the model says only to this user."""
    return f"{PRIVATE}{user}"


def reply(plot: Plot, user: str, request: Request) -> list[Any]:
    """The model's response. It looks a tool up only while it cannot read that tool's schema."""
    told = "\n".join(item.text for item in request.messages if item.kind in ("user", "result", "system"))
    *_, last_cue = re.finditer(rf"{PRIVATE}cue(\d+)\.", told)
    number, is_answered = int(last_cue[1]), last_cue.end() < len(told)
    step, known = plot.users[user][number], readable(request)

    def call(name: str, at: int) -> Call:
        (key,) = TOOLS[name]["inputSchema"]["required"]
        arguments = {key: f"{mark(user)} é {number}.{at}"}
        return Call(name, arguments) if name in request.tool_names else use(name, arguments)

    def look_up(names: list[str]) -> Call:
        query = f"{TOOLS[names[0]]['description'].partition('.')[0]} {mark(user)}"
        return Call("find_tools", {"query": query} if step.searches and not is_answered else {"names": names})

    asides = []
    if "find_tools" in request.tool_names:
        if step.reads and step.reads not in known:
            asides.append(look_up([step.reads]))
        if step.trespass and EXCLUDED not in told:
            arguments = {"id": mark(user)}
            asides.append(
                use(EXCLUDED, arguments) if step.trespass == "bridged" else Call(EXCLUDED, arguments)
            )
    if missing := [name for name in step.calls if name not in known]:
        calls, text = [look_up(missing)], f"Looking, {mark(user)}."
    elif asides and step.beside is None:
        calls, text = asides, f"Checking, {mark(user)}."
    else:
        calls, text = [call(name, at) for at, name in enumerate(step.calls)], f"{PRIVATE} answer {number} 🌧"
        at = step.beside or 0
        calls[at:at] = asides
    text = json.dumps({"answer": text}) if request.wants_json else text
    thinking = [Thinking(f"{mark(user)} thinks of {request.id}.")] if step.thinks else []
    hosted = [plot.hosted] if plot.hosted and number % 2 == 0 else []
    return [*thinking, *hosted, *([text] if step.talks or not calls else []), *calls]
