"""Works with Hermes's own tool search, which hides MCP and plugin tools behind three tools of its own.

We put the hidden tools back for planning, and send calls to them through its `tool_call`, which checks the
conversation's scope. The model sees neither the three tools nor that wrapping.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from ...binding.documents import dumps, encode
from ...hermes_api import HERMES_BRIDGE, TOOL_CALL, agent
from ...hermes_api.names import CONNECTOR_PREFIX, has_connectors
from ...lru import LruCache
from ...tool_lists import BRIDGE_TOOLS, FIND_TOOLS, names_of
from ...values import Json

_CONNECTORS_NOTE = (
    "Remote connectors, such as Gmail or Linear, are not searched here. Run tool_search with "
    '{"queries": [...]} to find their tools and tool_describe with {"names": [...]} to read them, '
    "then run them like any other."
)

_sizes: LruCache[object, int] = LruCache(16)
_names: LruCache[int, tuple[list[Any], frozenset[str | None]]] = LruCache(8)


@dataclass
class ToolSearch:
    """How a Hermes agent's tool search is dealt with. With no arguments, it is not active."""

    #: The tools to plan with in place of Hermes's three.
    restored: Sequence[Any] = ()
    #: The names that only run through `tool_call`.
    wrapped: Collection[str | None] = ()
    #: Hermes's three, where they must stay in the list.
    kept: Sequence[str] = ()
    baseline_bytes: int | None = None
    #: Whether `tool_call` takes a list of `calls`, as it does after 0.19.
    batches: bool = False
    #: Where the `restored` tools would begin in a list without Hermes's three.
    deferred_from: int | None = None
    #: Whether Hermes's search also reaches remote connectors.
    has_connectors: bool = False

    @property
    def conventions(self) -> Json:
        behind = [] if self.restored else list(self.wrapped)
        wrapper = {"name": TOOL_CALL, "batches": self.batches, "stays": bool(self.kept), "behind": behind}
        remote = {"prefix": CONNECTOR_PREFIX, "note": _CONNECTORS_NOTE} if self.has_connectors else None
        return {
            "wrapper": wrapper,
            "replaced": list(HERMES_BRIDGE) if self.restored else [],
            "remote": remote,
        }


def for_request(tools: list[Any], names: Sequence[str | None], *, take_over: bool) -> ToolSearch:
    """For a request with these `tools`. Hermes's search stays as it is unless we `take_over`."""
    if not all(name in names for name in HERMES_BRIDGE):
        return ToolSearch()
    if not take_over:
        return ToolSearch(kept=HERMES_BRIDGE)
    call_tool = dumps(tools[names.index(TOOL_CALL)])
    batches = '"calls":{' in call_tool
    deferred = agent.deferred_tools()
    if deferred is None:
        return ToolSearch(wrapped=BRIDGE_TOOLS, kept=HERMES_BRIDGE, batches=batches)
    _, wrapped = _names.get(id(deferred)) or _names.put(
        id(deferred), (deferred, frozenset(names_of(deferred)))
    )
    if FIND_TOOLS not in wrapped and FIND_TOOLS not in names:
        return ToolSearch(kept=HERMES_BRIDGE)
    key = (call_tool, *names)
    size = _sizes.get(key) or _sizes.put(key, len(encode(dumps(tools))))
    is_connected = has_connectors(names) or has_connectors(wrapped)
    return ToolSearch(deferred, wrapped, (), size, batches, len(tools) - len(HERMES_BRIDGE), is_connected)
