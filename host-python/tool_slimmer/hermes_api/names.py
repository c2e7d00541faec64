"""The other names that Hermes gives tools: on the wire, and behind its connector gateway."""

from __future__ import annotations

from collections.abc import Container, Iterable

from . import HERMES_BRIDGE
from .agent import calling_agent

#: How the name of a remote connector's tool begins. No local list has these tools.
CONNECTOR_PREFIX = "connectors__"


def wire_aliases() -> dict[str, str]:
    """The real name of each tool that the request now passing through lists under another."""
    try:
        return dict(calling_agent()._get_transport()._last_wire_aliases or {})
    except AttributeError:
        return {}


def has_connectors(names: Container[str | None]) -> bool:
    """Whether Hermes's search reaches remote connectors for an agent with these tools, hidden or not."""
    return "manage_connections" in names


def unknown_search(names: Iterable[str | None]) -> str | None:
    """A warning, if a request with these tools has a tool search of Hermes's that is not the one we know."""
    signs = [name for name in names if name and "tool_" in name and name.endswith(HERMES_BRIDGE)]
    signs = [name for name in signs if not name.startswith("mcp_")]
    if len(signs) < 2 or set(HERMES_BRIDGE) <= set(signs):
        return None
    return (
        f"Hermes hides tools behind {', '.join(signs)}, which is not a search that Tool Slimmer knows, so "
        "those tools are not slimmed. Update Tool Slimmer, or report this"
    )
