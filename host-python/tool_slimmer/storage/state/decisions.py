"""`decisions.jsonl`: what each request did, for the reports."""

from __future__ import annotations

import logging
import time

from ...errors import ToolSlimmerError, describe
from ...rewriting import Exchange, Rewriter
from ...values import Json
from ..home import Home
from . import log, usage

logger = logging.getLogger("tool_slimmer")


def log_exchange(
    home: Home, rewriter: Rewriter, exchange: Exchange, context: Json, ours: float, theirs: float
) -> None:
    """Log a finished exchange, which took `ours` seconds in the plugin and `theirs` at the provider."""
    try:
        settings = rewriter.policy().settings if exchange.error else rewriter.settings
        if not settings["log_decisions"] or not any(exchange.report.values()):
            return
        about = {key: context.get(key) for key in ("provider", "model", "platform", "session_id", "api_mode")}
        about.update(dry_run=settings["dry_run"], schema_count=exchange.report.get("total_tools"))
        about.update({"relayed": True} if context.get("relayed") else {})
        metrics = {**exchange.report, "selection_ms": round(ours * 1000, 3)}
        decision = {"timestamp": time.time(), "context": about, "metrics": metrics}
        if context.get("relayed"):
            # `tool-slimmer run` listens for these.
            logger.getChild("decisions").debug("tool-slimmer: a request ended", extra={"decision": decision})
        log.append(home.decisions, decision)
        usage.record(home, context, exchange.report.get("usage"), theirs)
    except (OSError, ToolSlimmerError) as error:
        logger.warning("tool-slimmer: the decision was not logged: %s", describe(error))
