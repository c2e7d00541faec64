"""Sends one made-up request down Hermes's own middleware chain, and catches it where a provider would."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..binding.documents import dumps
from ..storage import log
from ..storage.config import SECTION
from ..storage.home import Home
from .discovery import working_in


@dataclass(frozen=True)
class Probe:
    """What became of the request."""

    sent: list[Any]
    #: What the plugin logged of it; `None` if it never got there.
    metrics: dict[str, Any] | None


def send(tools: list[Any], settings: dict[str, Any]) -> Probe:
    """Send a greeting with `tools`. A scratch home takes the log and the state, so the user's stay true."""
    from hermes_cli.middleware import apply_llm_request_middleware, run_llm_execution_middleware

    from . import runtime

    # These two would reach for a model, and rank as `hybrid` whenever they cannot.
    mode = "hybrid" if settings["mode"] in ("semantic", "router") else settings["mode"]
    request = {"model": "doctor", "messages": [{"role": "user", "content": "hello"}], "tools": tools}
    context = {"session_id": "", "task_id": "doctor", "platform": "cli", "api_mode": "chat_completions"}
    caught: list[dict[str, Any]] = []
    with tempfile.TemporaryDirectory(prefix="tool-slimmer-") as folder:
        scratch = Home(Path(folder), Path(folder, "config.yaml"))
        scratch.config.write_text(
            dumps({SECTION: {**settings, "mode": mode, "log_decisions": True}}), "utf-8"
        )
        with working_in(scratch.root):
            try:
                request = apply_llm_request_middleware(request, **context).payload
                run_llm_execution_middleware(request, caught.append, **context)
            finally:
                runtime.current().store.close()
        events = log.read(scratch.decisions)
    return Probe(caught[0]["tools"] if caught else tools, events[-1]["metrics"] if events else None)
