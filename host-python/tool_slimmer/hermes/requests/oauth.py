"""On Anthropic's OAuth route Hermes puts `mcp__` before every tool name, so the prefix proves nothing."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ...hermes_api.registry import toolset_of
from ...rewriting import search
from ...rewriting.call import Call
from ...rewriting.wire.base import Wire
from ...values import Json

_PREFIX = "mcp__"
_PREFIX_BEFORE_0_17 = "mcp_"

#: Hermes after 0.19 also gives two tools other names there.
_ALIASES = {"chat_history_lookup": "session_search", "context_notes": "memory"}


class Prefixes:
    """The `Dialect` of that route, for a request whose tools have these `names`."""

    def __init__(self, prefix: str, names: Sequence[str]) -> None:
        self._prefix = prefix
        self._listed = {self.plain_name(name): name for name in names}

    @classmethod
    def of(cls, names: Sequence[str | None]) -> Prefixes | None:
        """The dialect of a request with these tools, if they have been prefixed."""
        named = [name for name in names if name]
        for prefix in (_PREFIX, _PREFIX_BEFORE_0_17):
            if all(name.startswith(prefix) for name in named):
                dialect = cls(prefix, named)
                return dialect if any(plain != name for plain, name in dialect._listed.items()) else None
        return None

    def plain_name(self, name: str) -> str:
        """The name that Hermes's registry, its hooks and the user's settings know a tool by."""
        if not name.startswith(self._prefix) or toolset_of(name):
            return name
        rest = name.removeprefix(self._prefix)
        if toolset_of(f"mcp_{rest}"):
            return f"mcp_{rest}"
        if rest in _ALIASES and not toolset_of(rest):
            return _ALIASES[rest]
        # A tool whose server has gone is no longer registered, but still has the server in its name.
        return name if "__" in rest else rest

    def _wire_name(self, name: str) -> str:
        prefixed = name if name.startswith(self._prefix) else self._prefix + name.removeprefix("mcp_")
        return self._listed.get(name, prefixed)

    def read_request(self, wire: Wire, request: Json) -> Json:
        return _renamed(wire, request, self.plain_name)

    def write_request(self, wire: Wire, request: Json) -> Json:
        return _renamed(wire, request, self._wire_name)

    def read_call(self, call: Call) -> Call:
        return call._replace(name=self.plain_name(call.name))

    def write_call(self, call: Call) -> Call:
        # Older Hermes takes the prefix off without looking, even from an MCP tool's own name.
        return call if self._prefix == _PREFIX else call._replace(name=self._wire_name(call.name))


def _renamed(wire: Wire, request: Json, rename: Callable[[str], str]) -> Json:
    def entry(named: Json) -> Json:
        is_ordinary = "name" in named and named.get("type") in (None, "custom", "tool")
        return {**named, "name": rename(named["name"])} if is_ordinary else named

    messages = wire.rename_calls(wire.messages(request), lambda call: call._replace(name=rename(call.name)))
    request = wire.with_tools(request, [entry(tool) for tool in wire.tools(request)])
    request = wire.with_messages(request, search.with_references(messages, rename))
    return {**request, "tool_choice": entry(request["tool_choice"])} if wire.forced(request) else request
