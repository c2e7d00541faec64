"""Tells the rewriter what Hermes knows about a request."""

from __future__ import annotations

import threading

from ..errors import ToolSlimmerError
from ..rewriting import Dialect, Rewriter, Situation
from ..rewriting.call import FIND_TOOLS
from ..rewriting.view import names_of
from ..rewriting.wire import wire_for
from ..rewriting.wire.base import Json
from . import oauth, servers, tool_search
from .runtime import Session

_FORMATS = {
    "chat_completions": "chat",
    "anthropic_messages": "anthropic",
    "codex_responses": "responses",
    "bedrock_converse": "bedrock",
}

#: All that the background review may run, under older and newer names. It may not run `find_tools`.
_REVIEW_TOOLS = ("memory", "context_notes", "skill_manage", "skill_view", "skills_list")

#: On the smallest models, Hermes replaces a result over this many characters with a preview.
_LONGEST_RESULT = 8_000


def situation_of(request: Json, context: Json, session: Session, rewriter: Rewriter) -> Situation:
    """The situation of `request`; `context` is what Hermes passes to middleware."""
    wire = wire_for(request, _FORMATS.get(context.get("api_mode") or ""))
    tools = wire.tools(request)
    names = names_of(tools)
    dialects: list[Dialect] = []
    if wire.name == "anthropic" and oauth.is_in_use(names):
        dialects.append(oauth.Prefixes())
        names = [name and oauth.plain_name(name) for name in names]
    search = tool_search.dialect_for(wire, tools, names, take_over=not _is_eager(rewriter))
    dialects.append(search)
    is_review = threading.current_thread().name == "bg-review"
    return Situation(
        format=wire.name,
        message=session.message if session.turn_id == (context.get("turn_id") or "") else None,
        keep=search.kept,
        needs=_REVIEW_TOOLS if is_review else (),
        can_recover=FIND_TOOLS in names or search.reaches(FIND_TOOLS),
        baseline_bytes=search.baseline_bytes,
        longest_result=_LONGEST_RESULT,
        learn=not is_review,
        servers=servers.for_map(context.get("platform") or ""),
        dialects=dialects,
    )


def _is_eager(rewriter: Rewriter) -> bool:
    try:
        return bool(rewriter.settings["mode"] == "eager")
    except ToolSlimmerError:
        return False
