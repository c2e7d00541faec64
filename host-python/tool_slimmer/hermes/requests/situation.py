"""Tells the rewriter what Hermes knows about a request."""

from __future__ import annotations

import threading
from functools import partial
from typing import Any

from ...errors import ToolSlimmerError
from ...hermes_api import TOOL_CALL, agent
from ...live import runtime, servers
from ...live.runtime import Session
from ...rewriting import Dialect, Rewriter, Situation
from ...rewriting.call import FIND_TOOLS, USE_TOOL
from ...rewriting.view import names_of
from ...rewriting.wire import wire_for
from ...rewriting.wire.base import Wire
from ...values import Json
from . import oauth, tool_search
from .switched_off import SwitchedOff

_FORMATS = {
    "chat_completions": "chat",
    "anthropic_messages": "anthropic",
    "codex_responses": "responses",
    "bedrock_converse": "bedrock",
}

#: All that the background review may run, which excludes `find_tools`.
_REVIEW_TOOLS = ("memory", "skill_manage", "skill_view", "skills_list")

#: On the smallest models, Hermes replaces a result over this many characters with a preview.
_LONGEST_RESULT = 8_000


def situation_of(request: Json, context: Json, session: Session, rewriter: Rewriter) -> Situation:
    """The situation of `request`; `context` is what Hermes passes to middleware."""
    wire = wire_for(request, _FORMATS.get(context.get("api_mode") or ""))
    tools = wire.tools(request)
    names = _names(wire, tools)
    dialects: list[Dialect] = []
    if wire.name == "anthropic" and (prefixes := oauth.Prefixes.of(names)):
        dialects.append(prefixes)
        names = [name and prefixes.plain_name(name) for name in names]
    settings = _settings(rewriter)
    has_search = TOOL_CALL in names
    may_take_over = has_search and context.get("sees_response", True)
    take_over = may_take_over and _replaces_search(settings, session.profile)
    search = tool_search.dialect_for(wire, tools, names, take_over=take_over)
    dialects += [search, SwitchedOff(session, has_search)]
    is_review = threading.current_thread().name == "bg-review"
    return Situation(
        format=wire.name,
        message=session.message if session.turn_id == (context.get("turn_id") or "") else None,
        keep=search.kept,
        needs=_REVIEW_TOOLS if is_review else (),
        skills=agent.preloaded_skills(),
        can_recover=FIND_TOOLS in names or search.reaches(FIND_TOOLS),
        baseline_bytes=search.baseline_bytes,
        longest_result=_LONGEST_RESULT,
        learn=not is_review,
        servers=servers.for_map(context.get("platform") or ""),
        can_bridge=context.get("can_bridge", True),
        base_url=str(context.get("base_url") or ""),
        betas=agent.default_betas() if settings.get("mode") == "anthropic_tool_search" else None,
        classifier=agent.ask_auxiliary_model,
        dialects=dialects,
        deferred_from=search.deferred_from,
        no_skills=agent.lacks_skills(),
        unattended=agent.is_unattended(),
    )


def _names(wire: Wire, tools: list[Any]) -> list[str | None]:
    """As `names_of`, in a fraction of the time for the lists that Hermes usually sends."""
    try:
        return (
            [tool["function"]["name"] for tool in tools]
            if wire.name == "chat"
            else [tool["name"] for tool in tools]
        )
    except (KeyError, TypeError):
        return names_of(tools)


def _settings(rewriter: Rewriter) -> Json:
    try:
        return rewriter.settings
    except ToolSlimmerError:
        return {}


def _replaces_search(settings: Json, platform: str) -> bool:
    """Whether our bridge takes the place of Hermes's. The settings may forbid either one."""
    is_excluded = partial(runtime.current().is_excluded, platform=platform)
    ours = (FIND_TOOLS, USE_TOOL) if settings.get("delivery") == "stable" else (FIND_TOOLS,)
    is_usable = settings.get("mode") != "eager" and not any(map(is_excluded, ours))
    return is_usable or is_excluded(TOOL_CALL)
