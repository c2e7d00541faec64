"""Works with Hermes's own tool search, which hides MCP and plugin tools behind three tools of its own.

We put the hidden tools back for planning, and send calls to them through its `tool_call`, which checks the
conversation's scope. The model sees neither the three tools nor that wrapping.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...binding.documents import dumps, encode
from ...hermes_api import HERMES_BRIDGE, TOOL_CALL, agent
from ...hermes_api.registry import toolset_of
from ...lru import LruCache
from ...rewriting.call import BRIDGE_TOOLS, FIND_TOOLS, USE_TOOL, Call
from ...rewriting.view import names_of
from ...rewriting.wire.base import Wire, name_in
from ...values import Json

_sizes: LruCache[object, int] = LruCache(16)
_names: LruCache[int, tuple[list[Any], frozenset[str | None]]] = LruCache(8)


@dataclass
class ToolSearch:
    """The `Dialect` of a Hermes agent. With no arguments, that of one whose tool search is not active."""

    #: The tools to plan with in place of Hermes's three.
    restored: list[Any] = field(default_factory=list)
    #: The names that only run through `tool_call`.
    wrapped: Collection[str | None] = ()
    #: Hermes's three, where they must stay in the list.
    kept: Sequence[str] = ()
    baseline_bytes: int | None = None
    #: Whether `tool_call` takes a list of `calls`, as it does after 0.19.
    batches: bool = False
    #: Where the `restored` tools begin in the list.
    deferred_from: int | None = None

    def reaches(self, name: str) -> bool:
        return name in self.wrapped

    def read_request(self, wire: Wire, request: Json) -> Json:
        if self.restored:
            listed = [tool for tool in wire.tools(request) if name_in(tool) not in HERMES_BRIDGE]
            listed += self.restored
            if marker := wire.tools(request)[-1].get("cache_control"):
                listed[-1] = {**listed[-1], "cache_control": marker}
            request = wire.with_tools(request, listed)
        # Hermes may have switched its search off since, but the model never saw the wrapping.
        messages = wire.messages(request)
        unwrapped = wire.rename_calls(messages, self._unwrapped)
        return request if unwrapped == messages else wire.with_messages(request, unwrapped)

    def _unwrapped(self, call: Call) -> Call:
        if call.name != TOOL_CALL:
            return call
        batch = call.parsed().get("calls")
        is_single = isinstance(batch, list) and len(batch) == 1
        inner = (call.changed(TOOL_CALL, dumps(batch[0])) if batch and is_single else call).inner()
        return inner if inner and (not self.kept or inner.name in self.wrapped) else call

    def write_request(self, wire: Wire, request: Json) -> Json:
        return request

    def read_call(self, call: Call) -> Call:
        inner = call.inner() if call.name == USE_TOOL and self.kept else None
        if inner and str(toolset_of(inner.name)).startswith("mcp-"):
            # We cannot see this tool, but Hermes's bridge can.
            return self._wrapped(inner)
        return call

    def write_call(self, call: Call) -> Call:
        return self._wrapped(call) if call.name in self.wrapped else call

    def _wrapped(self, call: Call) -> Call:
        call = call.inside(TOOL_CALL)
        return call.changed(TOOL_CALL, f'{{"calls":[{call.text}]}}') if self.batches else call


def dialect_for(wire: Wire, tools: list[Any], names: Sequence[str | None], *, take_over: bool) -> ToolSearch:
    """The dialect for a request with these `tools`. Hermes's search stays as it is unless we `take_over`."""
    if not all(name in names for name in HERMES_BRIDGE):
        return ToolSearch()
    if not take_over:
        return ToolSearch(kept=HERMES_BRIDGE)
    batches = '"calls":{' in dumps(tools[names.index(TOOL_CALL)])
    deferred = agent.deferred_tools()
    if deferred is None:
        return ToolSearch(wrapped=BRIDGE_TOOLS, kept=HERMES_BRIDGE, batches=batches)
    _, wrapped = _names.get(id(deferred)) or _names.put(
        id(deferred), (deferred, frozenset(names_of(deferred)))
    )
    if FIND_TOOLS not in wrapped and FIND_TOOLS not in names:
        return ToolSearch(kept=HERMES_BRIDGE)
    key = (wire.name, *names)
    size = _sizes.get(key) or _sizes.put(key, len(encode(dumps(tools))))
    return ToolSearch(deferred, wrapped, (), size, batches, len(tools) - len(HERMES_BRIDGE))
