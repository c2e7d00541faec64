"""`actual_usage.jsonl`: the tokens that providers reported, in the form that users' scripts read."""

from __future__ import annotations

import logging
import time
from collections.abc import Mapping
from typing import Any

from ...errors import describe
from ..home import Home
from . import log

logger = logging.getLogger("tool_slimmer")


def record(home: Home, context: Mapping[str, Any], usage: Mapping[str, int] | None, seconds: float) -> None:
    """Append the `usage` of an exchange's report; `seconds` is the provider's time. It never raises."""
    if not usage:
        return
    read, written = usage["cache_read_tokens"], usage["cache_write_tokens"]
    prompt = usage["input_tokens"] + read + written
    event = {
        "timestamp": time.time(),
        **{key: context.get(key) for key in ("session_id", "model", "provider")},
        "prompt_tokens": prompt,
        "completion_tokens": usage["output_tokens"],
        "cache_read_tokens": read,
        "cache_creation_tokens": written,
        "total_tokens": prompt + usage["output_tokens"],
        "net_new_tokens": prompt - read,
        "api_duration_ms": round(seconds * 1000, 1),
    }
    try:
        log.append(home.usage, event)
    except OSError as error:
        logger.warning("tool-slimmer: the usage was not logged: %s", describe(error))
