"""Finds the seam through which this Hermes lets its requests be changed."""

from __future__ import annotations

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

MIDDLEWARE, WRAPPER = "llm_execution_middleware", "request_wrapper"

#: The hook and the methods by which a patched Hermes 0.14 to 0.16 may offer a schema selector.
SELECTOR_HOOK = "select_tool_schemas"
_REGISTRARS = ("register_tool_schema_selector", "register_schema_selector")

#: The agent's methods that send a request.
_SENDERS = ("_interruptible_api_call", "_interruptible_streaming_api_call")


def seam() -> str:
    """The name of the seam that will be used; `none` without Hermes."""
    try:
        from hermes_cli.plugins import PluginContext
    except ImportError:
        return "none"
    if hasattr(PluginContext, "register_middleware"):
        return MIDDLEWARE
    spec = find_spec("run_agent")
    if not spec or not spec.origin:
        return "none"
    main = Path(spec.origin)
    source = b"".join(path.read_bytes() for path in (main, *main.parent.glob("agent/*.py")))
    if all(name.encode() in source for name in _SENDERS):
        return WRAPPER
    # A selector may be accepted and never called, which only the agent's source shows.
    offered = offered_selector(PluginContext)
    if offered and (SELECTOR_HOOK.encode() in source or b"schema_selector" in source):
        return f"{SELECTOR_HOOK}_hook" if offered == SELECTOR_HOOK else offered
    return "none"


def offered_selector(ctx: Any) -> str | None:
    """The method of `ctx`, or the hook, that takes a schema selector."""
    from hermes_cli.plugins import VALID_HOOKS

    hook = SELECTOR_HOOK if SELECTOR_HOOK in VALID_HOOKS else None
    return next((name for name in _REGISTRARS if hasattr(ctx, name)), hook)


def replace_senders(wrap: Callable[[Any], Any]) -> None:
    """Put `wrap(method)` in place of each method that sends a request."""
    from run_agent import AIAgent

    for name, sender in [(name, getattr(AIAgent, name)) for name in _SENDERS]:
        setattr(AIAgent, name, wrap(sender))


def context_of(agent: Any) -> dict[str, Any]:
    """What newer Hermes passes to middleware."""
    names = {key: key for key in ("session_id", "platform", "model", "provider", "base_url", "api_mode")}
    names.update(task_id="_current_task_id", turn_id="_current_turn_id", api_call_count="_api_call_count")
    context = {key: getattr(agent, name, None) for key, name in names.items()}
    return {**context, "platform": "subagent"} if getattr(agent, "_delegate_depth", 0) else context
