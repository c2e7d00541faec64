"""The hooks and the tool handler. Hermes gets each hook through `tools.hook`, which logs what it raises."""

from __future__ import annotations

import logging
from typing import Any

from ..binding.documents import dumps, ends
from ..errors import describe
from ..live import runtime, servers
from ..rewriting.policy import Policy
from ..storage.config import canonical
from ..storage.config.switches import value_at
from ..tool_lists import FULL_TOOLS, HYDRATE_TOOLS, USE_TOOL

logger = logging.getLogger("tool_slimmer")

#: The keys by which saved conversations show that the model asked for tools.
_MARKERS = {FULL_TOOLS: "tool_slimmer_full_tools_requested", HYDRATE_TOOLS: f"{HYDRATE_TOOLS}_requested"}


def is_wanted() -> bool:
    """Whether our tools can be of any use. Hermes does not say for which platform it asks."""
    settings = runtime.current().configured().settings
    return bool(Policy.read(settings).settings["enabled"] or value_at(settings, "profiles"))


def has_servers() -> bool:
    """Whether `mcp_catalog` can be of any use."""
    return is_wanted() and bool(runtime.current().configured().servers)


def is_two_pass() -> bool:
    """Whether any platform is in two-pass mode."""
    settings = runtime.current().configured().settings
    profiles = value_at(settings, "profiles")
    sections = [settings, *(profiles.values() if isinstance(profiles, dict) else ())]
    return is_wanted() and any(canonical(value_at(section, "mode")) == "two_pass" for section in sections)


def note_turn(
    session_id: str = "",
    task_id: str = "",
    turn_id: str = "",
    user_message: object = None,
    platform: str = "",
    **_: Any,
) -> None:
    """Remember what the user typed, before Hermes and other plugins add to it, and catch up with switches."""
    current = runtime.current()
    session = current.session(session_id or task_id or "")
    session.platform, session.turn_id = platform or "", turn_id or ""
    profile = current.profile_of(session_id or task_id) or session.platform
    current.assign_profile(session, profile, session_id, task_id)
    session.message = ends(user_message) if isinstance(user_message, str) else None
    if task_id:
        current.file_under(task_id, session)
    try:
        servers.restore(session.platform)
    except Exception as error:
        logger.warning("tool-slimmer: a server that was switched on may need a restart: %s", describe(error))


def block_excluded(
    tool_name: str = "", session_id: str = "", task_id: str = "", tool_call_id: str = "", **_: Any
) -> dict[str, str] | None:
    """Stop a forbidden tool by whatever route it was called: directly, through a bridge or from a script."""
    current = runtime.current()
    refusals = (current.refusal(tool_name, each) for each in current.profiles_for(session_id, task_id))
    noted = current.session(session_id or task_id or "").refusals.pop(tool_call_id, None)
    message = noted or next(filter(None, refusals), None)
    return {"action": "block", "message": message} if message else None


def answer(name: str, arguments: dict[str, Any], session_id: str = "", task_id: str = "", **_: Any) -> str:
    """The result of a call to a bridge tool."""
    router = runtime.current().session(session_id or task_id or "").router
    if router and (answered := router.answer(name, arguments)):
        return answered
    if router and router.applies and name == USE_TOOL:
        # A sound call gets here only if it had a name that Hermes repaired and we could not.
        return f"Nothing was run. Make the call again, with exactly {USE_TOOL} as the function's name."
    message = "No tool is hidden. Call the one that you need directly, by its name."
    marker = {_MARKERS[name]: True} if name in _MARKERS else {}
    return dumps({"ok": True, **marker, "message": message})
