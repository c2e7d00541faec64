"""Replays a labelled conversation between an agent and a scripted model that calls each gold tool."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Protocol

from harness.cache import BYTES_PER_TOKEN

from .peers import spaced
from .sets import Json

SYSTEM_TOKENS = 4_000
RESULT_TOKENS = 600

#: A model that needs more requests than this to reach one tool will never reach it.
_MOST_LOOKUPS = 4

Send = Callable[[Json], Json]


class Agent(Protocol):
    """A way of offering tools to a model, in OpenAI's chat format."""

    def complete(self, conversation: str, messages: list[Json], send: Send) -> Json:
        """Make one request through `send`, and return the response as the agent would keep it."""

    def answer(self, name: str, arguments: Json) -> str | None:
        """The result of a call that looks for tools; `None` for a call to a real one."""


class Model:
    """Knows which tools each turn needs, but nothing of a tool's schema until a request shows it.

    It makes one call a request, and looks for one missing tool at a time.
    """

    def __init__(self, tools: list[Json]) -> None:
        self._tools = {tool["name"]: tool for tool in tools}
        self.requests: list[Json] = []
        self._needed: list[str] = []
        self._reply = ""
        self._lookups = 0

    def begin(self, turn: Json) -> None:
        self._needed, self._reply = list(turn["gold"]), turn.get("assistant", "Done.")

    def __call__(self, request: Json) -> Json:
        self.requests.append(request)
        message: Json = {"role": "assistant", "content": self._reply}
        if self._needed:
            name, arguments = self._next_call(request)
            function = {"name": name, "arguments": json.dumps(arguments)}
            call = {"id": f"call_{len(self.requests)}", "type": "function", "function": function}
            message = {"role": "assistant", "content": None, "tool_calls": [call]}
        return {"choices": [{"message": message}]}

    def _next_call(self, request: Json) -> tuple[str, Json]:
        name = self._needed[0]
        listed = {tool["function"]["name"]: tool["function"]["description"] for tool in request["tools"]}
        texts = [message["content"] or "" for message in request["messages"]]
        if name in listed or any(_shows_schema(text, name) for text in texts):
            self._needed, self._lookups = self._needed[1:], 0
            arguments = dict.fromkeys(self._tools[name]["parameters"].get("required", ()), "x")
            if name in listed:
                return name, arguments
            return "use_tool" if "use_tool" in listed else "tool_call", {"name": name, "arguments": arguments}

        self._lookups += 1
        if self._lookups > _MOST_LOOKUPS:
            raise RuntimeError(f"the model could not reach {name}")
        # It searches by the words of the name, unless the request spells the name out or a search has failed.
        ours = "find_tools" in listed
        directory = listed["find_tools"] if ours else ""
        if self._lookups > 1 or name in directory or any(f'"{name}"' in text for text in texts):
            return ("find_tools", {"names": [name]}) if ours else ("tool_describe", {"name": name})
        return "find_tools" if ours else "tool_search", {"query": spaced(name)}


def _shows_schema(text: str, name: str) -> bool:
    """Tool Slimmer and Hermes both write a schema as one line of JSON."""
    lines = (line for line in text.splitlines() if line.startswith('{"name":'))
    return any(shown["name"] == name and "parameters" in shown for shown in map(json.loads, lines))


def replay(agent: Agent, tools: list[Json], session: Json) -> list[Json]:
    """The requests that the provider receives in the course of `session`."""
    model = Model(tools)
    messages = [{"role": "system", "content": _filler(SYSTEM_TOKENS)}]
    for turn in session["turns"]:
        model.begin(turn)
        messages.append({"role": "user", "content": turn["user"]})
        while True:
            message = agent.complete(session["id"], list(messages), model)["choices"][0]["message"]
            messages.append(message)
            if "tool_calls" not in message:
                break
            (call,) = message["tool_calls"]
            answer = agent.answer(call["function"]["name"], json.loads(call["function"]["arguments"]))
            result = answer or _filler(RESULT_TOKENS)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return model.requests


def _filler(tokens: int) -> str:
    return "x" * BYTES_PER_TOKEN * tokens
