"""The private parts of Hermes that the plugin reads. Each is detected, and its absence is survivable."""

from __future__ import annotations

import logging
import sys
from types import FrameType
from typing import Any

from ..errors import describe
from ..recent import Recent

logger = logging.getLogger("tool_slimmer")

_converted: Recent[object, tuple[list[Any], list[Any]]] = Recent(8)
_warned: set[str] = set()


def calling_agent() -> Any:
    """The agent whose request is passing through on this thread, or `None`."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        for name in {"agent", "self"}.intersection((*frame.f_code.co_varnames, *frame.f_code.co_cellvars)):
            if hasattr(found := frame.f_locals.get(name), "valid_tool_names"):
                return found
        frame = frame.f_back
    return None


def deferred_tools() -> list[Any] | None:
    """The tools behind Hermes's tool search that the calling agent may use, in its wire format.

    `None` if they cannot be read.
    """
    try:
        return _deferred_tools(calling_agent())
    except Exception as error:
        if (cause := describe(error)) not in _warned:
            _warned.add(cause)
            logger.warning(
                "tool-slimmer: leaving Hermes's tool search in place; its catalog is unreadable: %s", cause
            )
        return None


def _deferred_tools(agent: Any) -> list[Any]:
    import model_tools
    from tools.tool_search import is_deferrable_tool_name

    scope = (agent.enabled_toolsets, agent.disabled_toolsets)
    # The call overwrites a global from which `execute_code` learns the session's tools.
    resolved = getattr(model_tools, "_last_resolved_tool_names", None)
    everything = model_tools.get_tool_definitions(*scope, quiet_mode=True, skip_tool_search_assembly=True)
    if resolved is not None:
        model_tools._last_resolved_tool_names = resolved

    key = (repr(scope), agent.api_mode)
    known = _converted.get(key)
    if known is None or known[0] != everything:
        deferred = [tool for tool in everything if is_deferrable_tool_name(tool["function"]["name"])]
        known = _converted.put(key, (everything, list(agent._get_transport().convert_tools(deferred) or ())))
    return known[1]
