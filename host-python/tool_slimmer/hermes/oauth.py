"""On Anthropic's OAuth route Hermes puts `mcp__` before every tool name, so the prefix proves nothing."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..rewriting.call import Call
from ..rewriting.wire.base import Json, Wire
from .registry import toolset_of

_PREFIX = "mcp__"


def is_in_use(names: Sequence[str | None]) -> bool:
    """Whether a request with these tools has been prefixed."""
    named = [name for name in names if name]
    return all(name.startswith(_PREFIX) for name in named) and any(plain_name(name) != name for name in named)


def plain_name(name: str) -> str:
    """The name that Hermes's registry, its hooks and the user's settings know a tool by."""
    if not name.startswith(_PREFIX) or toolset_of(name):
        return name
    rest = name.removeprefix(_PREFIX)
    if toolset_of(f"mcp_{rest}"):
        return f"mcp_{rest}"
    # A tool whose server has gone is no longer registered, but still has the server in its name.
    return name if "__" in rest else rest


def _prefixed(name: str) -> str:
    return name if name.startswith(_PREFIX) else _PREFIX + name.removeprefix("mcp_")


def _renamed(wire: Wire, request: Json, rename: Callable[[str], str]) -> Json:
    def entry(named: Json) -> Json:
        is_ordinary = "name" in named and named.get("type") in (None, "custom", "tool")
        return {**named, "name": rename(named["name"])} if is_ordinary else named

    messages = wire.rename_calls(wire.messages(request), lambda call: call._replace(name=rename(call.name)))
    request = wire.with_messages(
        wire.with_tools(request, [entry(tool) for tool in wire.tools(request)]), messages
    )
    return {**request, "tool_choice": entry(request["tool_choice"])} if wire.forced(request) else request


class Prefixes:
    """The `Dialect` of that route."""

    def read_request(self, wire: Wire, request: Json) -> Json:
        return _renamed(wire, request, plain_name)

    def write_request(self, wire: Wire, request: Json) -> Json:
        return _renamed(wire, request, _prefixed)

    def read_call(self, call: Call) -> Call:
        return call._replace(name=plain_name(call.name))

    def write_call(self, call: Call) -> Call:
        return call
