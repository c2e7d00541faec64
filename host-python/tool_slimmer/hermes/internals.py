"""The private parts of Hermes that the plugin reads. Each is detected, and its absence is survivable."""

from __future__ import annotations

import logging
import sys
from types import FrameType
from typing import Any

from ..errors import describe
from ..recent import Recent
from .route import ROUTER_TASK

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


def default_betas() -> list[str] | None:
    """The betas that the calling agent's Anthropic client sends, or `None` if they cannot be read."""
    try:
        header = calling_agent()._anthropic_client.default_headers.get("anthropic-beta", "")
        return [beta.strip() for beta in header.split(",") if beta.strip()]
    except (AttributeError, TypeError):
        return None


def ask_auxiliary_model(question: dict[str, Any], settings: dict[str, Any]) -> str:
    """The router's `Classifier` on the model that Hermes uses for side jobs."""
    from agent.auxiliary_client import call_llm

    response = call_llm(
        task=ROUTER_TASK,
        model=settings["model"] or None,
        messages=question["messages"],
        max_tokens=question["max_tokens"],
        temperature=0,
        timeout=settings["timeout_seconds"],
    )
    return response.choices[0].message.content or ""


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
    from tools.tool_search import is_deferrable_tool_name

    everything = _definitions(agent, skip_tool_search_assembly=True)
    scope = repr((agent.enabled_toolsets, agent.disabled_toolsets))
    key = (scope, agent.api_mode, frozenset(agent.valid_tool_names))
    known = _converted.get(key)
    if known is None or known[0] != everything:
        # Hermes after 0.19 defers some of its own tools too.
        listed = {tool["function"]["name"] for tool in _definitions(agent)}
        named = ((tool["function"]["name"], tool) for tool in everything)
        deferred = [tool for name, tool in named if name not in listed or is_deferrable_tool_name(name)]
        known = _converted.put(key, (everything, list(agent._get_transport().convert_tools(deferred) or ())))
    return known[1]


def _definitions(agent: Any, **options: bool) -> list[Any]:
    import model_tools

    # The call overwrites a global from which `execute_code` learns the session's tools.
    resolved = getattr(model_tools, "_last_resolved_tool_names", None)
    scope = (agent.enabled_toolsets, agent.disabled_toolsets)
    definitions: list[Any] = model_tools.get_tool_definitions(*scope, quiet_mode=True, **options)
    if resolved is not None:
        model_tools._last_resolved_tool_names = resolved
    return definitions
