"""Wraps each of Hermes's model requests: rewrite, send, unwrap, log."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from typing import Any

from ..errors import ToolSlimmerError, describe
from ..rewriting import Exchange, Rewriter, Situation
from ..rewriting.wire.base import Json
from ..storage import log
from . import runtime
from .situation import situation_of

logger = logging.getLogger("tool_slimmer")


def execute(request: Json, next_call: Callable[[Json], Any], **context: Any) -> Any:
    """The `llm_execution` middleware. The provider's own errors pass through untouched."""
    started = time.perf_counter()
    current = runtime.current()
    rewriter = current.rewriter(context.get("platform") or "")
    exchange = _rewrite(current, rewriter, request, context)
    spent = time.perf_counter() - started
    try:
        response = next_call(exchange.request)
        started = time.perf_counter()
        exchange.unwrap(response)
        spent += time.perf_counter() - started
        return response
    except BaseException:
        exchange.report["request_failed"] = bool(exchange.report)
        raise
    finally:
        _log(current, rewriter, exchange, context, spent)


def _rewrite(current: runtime.Runtime, rewriter: Rewriter, request: Json, context: Json) -> Exchange:
    session_id = context.get("session_id") or ""
    session = current.session(session_id)
    conversation = session_id or f"task {context.get('task_id')}"
    situation = Situation()
    try:
        situation = situation_of(request, context, session, rewriter)
        if situation.needs:
            # Hermes's background review borrows the session's id and prefix, but is no part of it.
            conversation = f"{conversation} review"
            if context.get("api_call_count") == 1:
                rewriter.fork(session_id, conversation)
        exchange = rewriter.rewrite(request, conversation, situation)
    except Exception as error:
        # Hermes would swallow the error and send everything, forbidden tools too.
        exchange = rewriter.fall_back(request, conversation, situation, error)
        logger.error("tool-slimmer FAILED and sent %s: %s", exchange.report["fallback"], describe(error))
    if not situation.needs:
        session.platform, session.desk = context.get("platform") or "", exchange.desk
    return exchange


def _log(
    current: runtime.Runtime, rewriter: Rewriter, exchange: Exchange, context: Json, seconds: float
) -> None:
    try:
        settings = rewriter.policy().settings if exchange.error else rewriter.settings
        if not settings["log_decisions"] or not any(exchange.report.values()):
            return
        about = {key: context.get(key) for key in ("provider", "model", "platform", "session_id", "api_mode")}
        about.update(dry_run=settings["dry_run"], schema_count=exchange.report.get("total_tools"))
        metrics = {**exchange.report, "selection_ms": round(seconds * 1000, 3)}
        log.append(current.home.decisions, {"timestamp": time.time(), "context": about, "metrics": metrics})
    except (OSError, ToolSlimmerError) as error:
        logger.warning("tool-slimmer: the decision was not logged: %s", describe(error))
