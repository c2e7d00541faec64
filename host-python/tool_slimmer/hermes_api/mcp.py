"""The private parts of Hermes that the MCP manager uses. Each is detected, and its absence is survivable."""

from __future__ import annotations

import sys
from collections.abc import Collection
from contextlib import suppress
from importlib import import_module
from typing import Any

from ..storage.config.switches import entries_for
from .agent import calling_agent

#: Whether the hook that begins a turn found its agent. Newer Hermes runs hooks on a thread of their own.
_finds_agent = True


def _mcp(function: str) -> Any:
    """A function of Hermes's MCP client. That is slow to import, and connected to nothing until it is."""
    return getattr(sys.modules.get("tools.mcp_tool"), function, None)


def connections() -> dict[str, tuple[str, int]]:
    """Each server's status in this process (`connected`, `connecting`, `failed` ...) and its tool count."""
    status = _mcp("get_mcp_status")
    return {
        str(entry["name"]): ("connected" if entry["connected"] else entry.get("status", ""), entry["tools"])
        for entry in (status() if status else ())
    }


def is_native_toolset(name: str) -> bool:
    """Whether Hermes has a toolset of its own by this name, such as `memory`."""
    with suppress(ImportError):
        return name in import_module("toolsets").TOOLSETS
    return False


def can_restore() -> bool:
    """Whether `restore` is expected to work on this Hermes."""
    with suppress(ImportError):
        from tools import mcp_tool

        return _finds_agent and hasattr(mcp_tool, "refresh_agent_mcp_tools")
    return False


def restore(servers: Collection[str], platform: str) -> None:
    """Give the agent whose turn is beginning the `servers` that `agent.disabled_toolsets` took from it."""
    global _finds_agent
    agent, refresh = calling_agent(), _mcp("refresh_agent_mcp_tools")
    _finds_agent = agent is not None
    disabled = list(getattr(agent, "disabled_toolsets", None) or ())
    lifted = {
        entry
        for server in servers
        for entry in entries_for(server, "disabled_toolsets", disabled, is_native_toolset(server))
    }
    if lifted and refresh:
        enabled = agent.enabled_toolsets
        refresh(
            agent,
            enabled_override=enabled and [*enabled, *_struck_from(enabled, lifted, disabled, platform)],
            disabled_override=[entry for entry in disabled if entry not in lifted],
        )


def _struck_from(enabled: list[str], lifted: set[str], disabled: list[str], platform: str) -> list[str]:
    """The `lifted` entries that Hermes also left out of the `enabled` toolsets when it built the agent."""
    from hermes_cli.config import load_config
    from hermes_cli.tools_config import _get_platform_tools

    config = load_config()
    usual = _get_platform_tools({**config, "agent": {}}, platform or "cli")
    # An agent that lacks more than that was narrowed on purpose, as by `--toolsets`.
    is_usual = usual.difference(disabled, config.get("mcp_servers") or ()) <= set(enabled)
    return sorted(lifted.intersection(usual).difference(enabled)) if is_usual else []
