"""Lets a framework change requests and calls with code of its own. Most need only `conventions`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ..values import Json
from . import patch
from .call import Call, edits_to_rename
from .fallback import tools_in


@dataclass(frozen=True)
class Wire:
    """Reads and replaces the parts of a request in the format `name`."""

    name: str

    def tools(self, request: Json) -> list[Any]:
        return tools_in(request)[1]

    def with_tools(self, request: Json, tools: list[Any]) -> Json:
        return patch.replaced(request, tools_in(request)[0], tools)

    def messages(self, request: Json) -> list[Json]:
        return list(patch.whole(request.get(self._history_key) or []))

    def with_messages(self, request: Json, messages: list[Json]) -> Json:
        return {**request, self._history_key: messages}

    def rename_calls(self, messages: list[Json], rename: Callable[[Call], Call]) -> list[Json]:
        return list(
            patch.apply({"messages": messages}, edits_to_rename(messages, rename, "/messages"))["messages"]
        )

    @property
    def _history_key(self) -> str:
        return {"responses": "input", "gemini": "contents"}.get(self.name, "messages")

    @classmethod
    def of(cls, request: Json, name: str | None) -> Wire:
        signs = {
            "contents": "gemini",
            "input": "responses",
            "toolConfig": "bedrock",
            "input_schema": "anthropic",
        }
        keys = [key for part in (request, *tools_in(request)[1][:1]) for key, value in part.items() if value]
        return cls(name or next((signs[key] for key in signs if key in keys), "chat"))


class Dialect(Protocol):
    """A framework's own spelling of tools, such as a prefix on each name, which plans know nothing of."""

    def read_request(self, wire: Wire, request: Json) -> Json:
        """`request` with every tool in its list and history under its plain name."""

    def write_request(self, wire: Wire, request: Json) -> Json:
        """A rewritten request, as the provider must get it."""

    def read_call(self, call: Call) -> Call:
        """A call of the model, under the tool's plain name."""

    def write_call(self, call: Call) -> Call:
        """A call as the framework can run it."""


def read_request(dialects: Sequence[Dialect], request: Json, format_name: str | None) -> Json:
    for dialect in dialects:
        request = dialect.read_request(Wire.of(request, format_name), request)
    return request


def write_request(dialects: Sequence[Dialect], request: Json, format_name: str | None) -> Json:
    for dialect in reversed(dialects):
        request = dialect.write_request(Wire.of(request, format_name), request)
    return request
