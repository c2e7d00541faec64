"""The private parts of Hermes that the MCP manager uses. Each is detected, and its absence is survivable."""

from __future__ import annotations

import sys
from collections.abc import Collection

from ..storage.config.switches import entries_for
from . import parts
from .agent import calling_agent

#: Whether the hook that begins a turn found its agent.
_finds_agent = True


def connections() -> dict[str, tuple[str, int]] | None:
    """Each server's status in this process (`connected`, `connecting`, `failed` ...) and its tool count.

    `None` if this Hermes does not tell.
    """
    # The client is slow to import, and connected to nothing until it is.
    if "tools.mcp_tool" not in sys.modules:
        return {}
    if not (report := parts.find("get_mcp_status")):
        return None
    found = {}
    for entry in report():
        # A lazy server has its tools registered, and starts at the first call.
        is_usable = entry["connected"] or entry.get("status") == "lazy"
        found[str(entry["name"])] = ("connected" if is_usable else entry.get("status", ""), entry["tools"])
    return found


def is_native_toolset(name: str) -> bool:
    """Whether Hermes has a toolset of its own by this name, such as `memory`."""
    return name in (parts.find("TOOLSETS") or ())


def can_restore() -> bool:
    """Whether `restore` is expected to work on this Hermes."""
    return _finds_agent and parts.find("refresh_agent_mcp_tools") is not None


def restore(servers: Collection[str], platform: str) -> None:
    """Give the agent whose turn is beginning the `servers` that `agent.disabled_toolsets` took from it."""
    global _finds_agent
    agent = calling_agent()
    # Newer Hermes runs hooks on a thread of their own, where only the context leads to the agent.
    if agent is None and (in_context := parts.find("get_active_subagent_parent")):
        agent = in_context()
    _finds_agent = agent is not None
    disabled = list(getattr(agent, "disabled_toolsets", None) or ())
    lifted = {
        entry
        for server in servers
        for entry in entries_for(server, "disabled_toolsets", disabled, is_native_toolset(server))
    }
    if lifted and (refresh := parts.find("refresh_agent_mcp_tools")):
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
