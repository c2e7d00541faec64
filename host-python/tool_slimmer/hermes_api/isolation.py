"""`plugins.isolation: host`, under which Hermes runs plugins in a process of their own."""

from __future__ import annotations

import os
from typing import Any

from .parts import has_module

NOTICE = (
    "Tool Slimmer slims nothing under `plugins.isolation: host`, which keeps the agent and its tools from "
    "plugins. Calls to excluded tools are still blocked. Set `plugins.isolation: in_process` and restart"
)


def is_inside_host() -> bool:
    """Whether this is the plugins' process and not the agent's."""
    return os.environ.get("HERMES_PLUGIN_HOST_PROCESS") == "1"


def is_configured(config: dict[str, Any]) -> bool:
    """Whether Hermes will isolate plugins under this `config`."""
    plugins = config.get("plugins")
    mode = plugins.get("isolation") if isinstance(plugins, dict) else None
    return str(mode).strip().lower() == "host" and has_module("hermes_cli.plugin_isolation")
