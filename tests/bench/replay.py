"""Replays a labelled conversation between an agent and a scripted model that makes each turn's calls."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Protocol

from harness.cache import BYTES_PER_TOKEN

from .sets import Json

SYSTEM_TOKENS = 4_600
RESULT_TOKENS = 400

#: A model that needs more look-ups than this in a row will never reach its tools.
_MOST_LOOKUPS = 3

FINDERS = ("find_tools", "tool_slimmer_hydrate_tools", "tool_search")

Send = Callable[[Json], Json]


class Agent(Protocol):
    """A way of offering tools to a model, in OpenAI's chat format."""

    def complete(self, conversation: str, messages: list[Json], send: Send) -> Json:
        """Make one request through `send`, and return the response as the agent would keep it."""

    def answer(self, name: str, arguments: Json) -> str | None:
        """The result of a call that looks for tools; `None` for a call to a real one."""


class Model:
    """Knows which calls a turn needs, but nothing of a tool's schema until a request shows it.

    It makes one call a request. At the first tool that it lacks, it looks up all that the turn still lacks,
    or if it `is_stepwise` only that one.
    """

    def __init__(self, tools: list[Json], *, is_stepwise: bool = False) -> None:
        self._is_stepwise = is_stepwise
        self._tools = {tool["name"]: tool for tool in tools}
        self.requests: list[Json] = []
        #: For each call still to make, the tools that would do.
        self._needed: list[list[str]] = []
        self._reply = ""
        self._lookups = 0

    def begin(self, turn: Json) -> None:
        alts = turn.get("alts", {})
        self._needed = [[name, *alts.get(name, ())] for name in turn.get("calls", turn["gold"])]
        self._reply, self._lookups = turn.get("assistant", "Done."), 0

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
        listed = {tool["function"]["name"] for tool in request["tools"]}
        texts = [message["content"] or "" for message in request["messages"]]

        def in_view(names: list[str]) -> str | None:
            shown = (name for name in names if name in listed or shows(texts, self._tools[name]))
            return next(shown, None)

        if name := in_view(self._needed[0]):
            del self._needed[0]
            self._lookups = 0
            arguments = dict.fromkeys(self._tools[name]["parameters"].get("required", ()), "x")
            if name in listed:
                return name, arguments
            return "use_tool" if "use_tool" in listed else "tool_call", {"name": name, "arguments": arguments}
        self._lookups += 1
        missing = list(dict.fromkeys(names[0] for names in self._needed if not in_view(names)))
        missing = missing[:1] if self._is_stepwise else missing
        if self._lookups > _MOST_LOOKUPS:
            raise RuntimeError(f"the model could not reach {missing}")
        return next(name for name in FINDERS if name in listed), {"names": missing}


def shows(texts: list[str], tool: Json) -> bool:
    """Whether a text holds the tool's full name, description and parameters' names, in whatever notation."""
    name, properties = tool["name"], tool["parameters"].get("properties", ())
    naming = (text for text in texts if name in text and re.search(rf"\b{re.escape(name)}\b", text))
    parts = [_letters(part) for part in (tool["description"], *properties)]
    return any(all(part in _letters(text) for part in parts) for text in naming)


@lru_cache(maxsize=4_096)
def _letters(text: str) -> str:
    """`text` without what a notation may change: punctuation, white space and JSON's escapes."""
    return re.sub(r"\\+(u[0-9a-f]{4}|[nrt])|\W", "", text)


def replay(
    agent: Agent, model: Model, session: Json, system_tokens: int = SYSTEM_TOKENS, index: str = ""
) -> list[Json]:
    """The requests that the provider receives in `session`. The `index` of skills ends the prompt."""
    messages = [{"role": "system", "content": filler(system_tokens) + index}]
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
            result = answer or filler(RESULT_TOKENS)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return model.requests


def filler(tokens: int) -> str:
    return "x" * BYTES_PER_TOKEN * tokens
