"""Tells the rewriter what Hermes knows about a request."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ...errors import ToolSlimmerError
from ...hermes_api import FORMATS, HERMES_BRIDGE, TOOL_CALL, agent, skills
from ...hermes_api.names import unknown_search, wire_aliases
from ...live import servers
from ...live.runtime import Runtime, Session
from ...rewriting import Rewriter, Situation
from ...rewriting.fallback import tools_in
from ...tool_lists import FIND_TOOLS, USE_TOOL, names_of
from ...values import Json
from . import oauth, tool_search

#: All that the background review may run, which excludes `find_tools`.
_REVIEW_TOOLS = ("memory", "skill_manage", "skill_view", "skills_list")

#: On the smallest models, Hermes replaces a result over this many characters with a preview.
_LONGEST_RESULT = 8_000


def situation_of(
    current: Runtime, request: Json, context: Json, session: Session, rewriter: Rewriter
) -> Situation:
    """The situation of `request`; `context` is what Hermes passes to middleware."""
    tools, wire_format = tools_in(request)[1], FORMATS.get(context.get("api_mode") or "")
    names = names_of(tools)
    spelling = oauth.conventions(names) if wire_format == "anthropic" else {}
    # Some providers reserve names, such as that of Hermes's search, so Hermes sends others in their place.
    spelling = spelling or {
        "names": {alias: name for alias, name in wire_aliases().items() if alias in names}
    }
    if plain := spelling["names"]:
        names = [plain.get(name, name) for name in names]
    if warning := unknown_search(names):
        agent.warn_once(warning)
    settings = _settings(rewriter)
    may_take_over = TOOL_CALL in names and context.get("sees_response", True)
    take_over = may_take_over and _replaces_search(
        settings, partial(current.is_excluded, platform=session.profile)
    )
    search = tool_search.for_request(tools, names, take_over=take_over)
    is_review = agent.is_background_review()
    adds_beta = settings.get("mode") == "anthropic_tool_search" or settings.get("delivery") == "native"
    return Situation(
        format=wire_format,
        message=session.message if session.turn_id == (context.get("turn_id") or "") else None,
        keep=search.kept,
        needs=_REVIEW_TOOLS if is_review else (),
        skills=agent.preloaded_skills(),
        describe_skills=skills.details,
        can_recover=FIND_TOOLS in names or FIND_TOOLS in search.wrapped,
        baseline_bytes=search.baseline_bytes,
        context_tokens=agent.compaction_threshold(),
        longest_result=_LONGEST_RESULT,
        learn=not is_review,
        servers=servers.for_map(current, context.get("platform") or ""),
        can_bridge=context.get("sees_response", True),
        base_url=str(context.get("base_url") or ""),
        betas=agent.default_betas() if adds_beta else None,
        classifier=agent.ask_auxiliary_model,
        conventions={**spelling, **search.conventions, "repairs_names": True, "checks_items": True},
        hidden_tools=search.restored,
        # Hermes's search knows nothing of our exclusions, and answers even a model that was not shown it.
        filtered=HERMES_BRIDGE[:2],
        refusal=partial(current.refusal, platform=session.profile),
        deferred_from=search.deferred_from,
        no_skills=agent.lacks_skills(),
        unattended=agent.is_unattended(),
    )


def _settings(rewriter: Rewriter) -> Json:
    try:
        return rewriter.settings
    except ToolSlimmerError:
        return {}


def _replaces_search(settings: Json, is_excluded: Callable[[str], bool]) -> bool:
    """Whether our bridge takes the place of Hermes's. The settings may forbid either one."""
    ours = (FIND_TOOLS, USE_TOOL) if settings.get("delivery") in ("stable", "native") else (FIND_TOOLS,)
    is_usable = settings.get("mode") != "eager" and not any(map(is_excluded, ours))
    return is_usable or is_excluded(TOOL_CALL)
