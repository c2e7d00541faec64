"""Questions to Hermes's tool registry, which plugins may import."""

from __future__ import annotations


def toolset_of(name: str) -> str | None:
    """The toolset of a registered tool. Memory providers and context engines add tools that have none."""
    from tools.registry import registry

    toolset: str | None = registry.get_toolset_for_tool(name)
    return toolset
