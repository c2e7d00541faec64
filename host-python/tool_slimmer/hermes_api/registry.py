"""Questions to Hermes's tool registry, which plugins may import."""

from __future__ import annotations


def toolset_of(name: str) -> str | None:
    """The toolset of a registered tool. Memory providers and context engines add tools that have none."""
    from tools.registry import registry

    toolset: str | None = registry.get_toolset_for_tool(name)
    return toolset


def toolsets() -> dict[str, str | None]:
    """The toolset of every registered tool."""
    from tools.registry import registry

    return dict(registry.get_tool_to_toolset_map())
