"""The settings in force, and how Tool Slimmer sits in Hermes."""

from __future__ import annotations

from .. import __version__
from ..binding import resolve_settings
from ..hermes_api import HERMES_BRIDGE, discovery
from ..storage.config import read_settings
from ..storage.config.changes import is_enabled
from ..storage.home import Home
from ..values import Json, as_boolean
from .common import hermes_config, mapping
from .index import index_info


def status(home: Home, platform: str = "") -> Json:
    """Raises if the settings cannot be used."""
    resolved, config = resolve_settings(read_settings(home), platform), hermes_config(home)
    settings, index = resolved.settings, index_info(home, 0)
    return {
        "ok": True,
        "version": __version__,
        **{
            key: settings.get(key) for key in ("enabled", "mode", "delivery", "dry_run", "top_k", "min_score")
        },
        "always_include": settings["always_include"],
        "two_pass": settings.get("two_pass"),
        "native_hermes_tool_search": tool_search(config),
        "config_path": str(home.config),
        "index_path": index["path"],
        "total_tools_indexed": index["total_tools"],
        "source_context": index["source_context"],
        "live_snapshots": index["live_snapshots"],
        "core_integration": {
            "hermes_version": discovery.version(),
            "plugin_enabled": is_enabled(config),
            "surface": discovery.surface(),
        },
        "warnings": resolved.warnings,
        "config": settings,
    }


def tool_search(config: Json) -> Json:
    """Hermes's own tool search. Under `auto` it depends on the conversation, so `active` is unknown."""
    written = mapping(config.get("tools")).get("tool_search")
    switch = as_boolean(written.get("enabled") if isinstance(written, dict) else written)
    policy = "off" if switch is False else "on" if switch and isinstance(written, dict) else "auto"
    available = discovery.has_tool_search()
    return {
        "available": available,
        "active": available and {"on": True, "off": False, "auto": None}[policy],
        "bridge_tools": list(HERMES_BRIDGE),
        "policy": policy,
    }
