"""Which prompt cache Hermes would ask for, where no request is at hand to show it."""

from __future__ import annotations

from functools import cache

from ..values import Json
from . import parts

#: Where `auto` means five minutes, since no person pauses between the turns.
_UNPAUSED = ("api", "api_server", "batch", "cron", "kanban", "oneshot", "subagent", "tool", "webhook")


def cache_ttl(config: Json, model: str, platform: str) -> str | None:
    """`1h` if Hermes's `config` gives `model` an hour's cache on `platform`."""
    if "claude" not in model.lower():
        return None
    section = config.get("prompt_caching")
    ttl = section.get("cache_ttl", _default()) if isinstance(section, dict) else _default()
    return "1h" if ttl == "1h" or (ttl == "auto" and platform not in _UNPAUSED) else None


@cache
def _default() -> str:
    defaults = ("hermes_cli/config_defaults.py",)
    is_auto = parts.has_module("hermes_constants") and parts.mentions('"cache_ttl": "auto"', defaults)
    return "auto" if is_auto else "5m"
