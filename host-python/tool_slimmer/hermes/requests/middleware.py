"""Wraps each of Hermes's model requests: rewrite, send, unwrap, log."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from typing import Any

from ...errors import describe
from ...hermes_api import agent, bedrock, discovery, progress
from ...live import runtime
from ...rewriting import Exchange, Rewriter, Situation
from ...rewriting.exchange import REFUSABLE
from ...storage.state.decisions import log_exchange
from ...values import Json
from . import records
from .situation import situation_of

logger = logging.getLogger("tool_slimmer")

#: The longest that a response waits for the tool list to be saved. Hermes may exit without joining threads.
_SAVING_SECONDS = 2.0


class RetryError(RuntimeError):
    """Hermes gives up on a 400 but retries an unknown error, and `next_call` works only once."""


def execute(request: Json, next_call: Callable[[Json], Any], **context: Any) -> Any:
    """The `llm_execution` middleware. The provider's errors pass through, unless we can mend their cause."""
    started = time.perf_counter()
    current = runtime.current()
    session = current.session(context.get("session_id") or "")
    with current.steady(), agent.same_agent():
        ids = (context.get("session_id"), context.get("task_id"))
        current.assign_profile(session, _profile(current, context.get("platform") or ""), *ids)
        rewriter = current.rewriter(session.profile)
        exchange, situation = _rewrite(current, session, rewriter, request, context)
    saving = records.start_snapshot(current.home, exchange, situation, context)
    sent = time.perf_counter()
    waited = None
    try:
        with progress.real_names(lambda: _bridged(exchange)):
            response = next_call(exchange.request)
            waited = time.perf_counter() - sent
            if response is not None:
                exchange.unwrap(response)
                if exchange.made:
                    bedrock.mirror_calls(response)
                _note_refusals(current, session, exchange)
        return response
    except BaseException as error:
        exchange.report["request_failed"] = bool(exchange.report)
        if exchange.should_retry(error):
            without = REFUSABLE
        elif exchange.router and exchange.router.applies and agent.mends_deferred_tools(error):
            without = "the patterns in its schemas"
        else:
            raise
    finally:
        ended = time.perf_counter()
        waited = ended - sent if waited is None else waited
        about = {**context, "lookup_requests": discovery.lookup_requests()}
        log_exchange(current.home, rewriter, exchange, about, ended - started - waited, waited)
        if saving:
            saving.join(_SAVING_SECONDS)
    # Outside the handler, since Hermes looks for a status in an error's context.
    raise RetryError(f"Tool Slimmer is sending this again without {without}")


def _bridged(exchange: Exchange) -> list[str]:
    """The real tools that the model called through `use_tool`."""
    direct = {name for _, name in exchange.made}
    return [name for name in exchange.report.get("called", ()) if name not in direct]


def _note_refusals(current: runtime.Runtime, session: runtime.Session, exchange: Exchange) -> None:
    """Hermes repairs an unknown name into the nearest known one, which may be another server's tool. Our hook
    sees only the repaired name, so it must find the refusal by the call's id."""
    for call_id, name in exchange.made:
        if call_id and (message := current.server_refusal(name)):
            session.refusals[call_id] = message
        else:
            session.refusals.pop(call_id, None)


def _profile(current: runtime.Runtime, platform: str) -> str:
    """A subagent's profile lies over its parent's, so that delegating lifts no exclusion."""
    if platform != "subagent":
        return platform
    parts = (part for parent in current.profiles_for(agent.parent_session()) for part in parent.split("/"))
    return "/".join([*sorted(set(parts) - {platform}), platform])


def _rewrite(
    current: runtime.Runtime, session: runtime.Session, rewriter: Rewriter, request: Json, context: Json
) -> tuple[Exchange, Situation]:
    session_id = context.get("session_id") or ""
    conversation = session_id or f"task {context.get('task_id')}"
    situation = Situation()
    try:
        situation = situation_of(current, request, context, session, rewriter)
        if situation.needs:
            # Hermes's background review borrows the session's id and prefix, but is no part of it.
            conversation = f"{conversation} review"
            if context.get("api_call_count") == 1:
                rewriter.fork(session_id, conversation)
        else:
            is_new = not (session.router or current.store.load(conversation).state)
            if is_new and (parent := agent.branched_from(session_id)):
                rewriter.fork(parent, conversation)
        exchange = rewriter.rewrite(request, conversation, situation)
    except Exception as error:
        # Hermes would swallow the error and send everything, forbidden tools too.
        exchange = rewriter.fall_back(request, conversation, situation, error)
        logger.error("tool-slimmer FAILED and sent %s: %s", exchange.report["fallback"], describe(error))
    if not situation.needs:
        session.platform, session.router = context.get("platform") or "", exchange.router
        if task_id := context.get("task_id"):
            # Before 0.17 that is all that a tool's handler is told.
            current.file_under(task_id, session)
    return exchange, situation
