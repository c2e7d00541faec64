"""The other names that Hermes gives tools: on the wire, before a rename, and behind its connector gateway."""

from __future__ import annotations

from collections.abc import Container

from . import parts
from .agent import calling_agent

#: How the name of a remote connector's tool begins. No local list has these tools.
CONNECTOR_PREFIX = "connectors__"


def wire_aliases() -> dict[str, str]:
    """The real name of each tool that the request now passing through lists under another."""
    try:
        return dict(calling_agent()._get_transport()._last_wire_aliases or {})
    except AttributeError:
        return {}


def renamed_tools() -> dict[str, str]:
    """The present name of each built-in tool that had another in an earlier release, by its old name."""
    return dict(parts.find("_LEGACY_TOOL_ALIASES") or {})


def has_connectors(names: Container[str | None]) -> bool:
    """Whether Hermes's search reaches remote connectors for an agent with these tools, hidden or not."""
    return "manage_connections" in names
