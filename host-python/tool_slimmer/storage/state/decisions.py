"""`decisions.jsonl`: what each request did, for the reports."""

from __future__ import annotations

import logging
import threading
import time
from contextlib import suppress

from ...errors import ToolSlimmerError, describe
from ...rewriting import Exchange, Rewriter
from ...values import Json
from ..home import Home
from . import log, usage

logger = logging.getLogger("tool_slimmer")

#: The daily totals are brought up to date this often while a log fills, so a failed attempt loses nothing.
_COUNTS_PER_LOG = 32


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
        about.update({key: context[key] for key in ("relayed", "lookup_requests") if context.get(key)})
        metrics = {**exchange.report, "selection_ms": round(ours * 1000, 3)}
        decision = {"timestamp": time.time(), "context": about, "metrics": metrics}
        if context.get("relayed"):
            # `tool-slimmer run` listens for these.
            logger.getChild("decisions").debug("tool-slimmer: a request ended", extra={"decision": decision})
        append(home, decision)
        usage.record(home, context, exchange.report.get("usage"), theirs)
    except (OSError, ToolSlimmerError) as error:
        logger.warning("tool-slimmer: the decision was not logged: %s", describe(error))


def append(home: Home, decision: Json) -> threading.Thread | None:
    """Log a decision. Now and then that starts a thread, which adds the latest ones to the daily totals."""
    before, after = log.append(home.decisions, decision)
    step = log.LARGEST_BYTES // _COUNTS_PER_LOG
    if before // step != after // step:
        counter = threading.Thread(target=_count, args=(home,), name="tool-slimmer-totals")
        with suppress(RuntimeError):
            counter.start()
            return counter
    return None


def _count(home: Home) -> None:
    try:
        # The reports build on this package, and a request should not wait for their import.
        from ...reports.daily import catch_up

        catch_up(home)
    except Exception as error:
        # A traceback would land on the agent's screen, and the next attempt counts the same lines.
        logger.warning("tool-slimmer: the daily totals were not brought up to date: %s", describe(error))
