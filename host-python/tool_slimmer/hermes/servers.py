"""The MCP servers of a Hermes home, and which of them are switched off."""

from __future__ import annotations

from ..rewriting.wire.base import Json


def for_map(platform: str) -> Json | None:
    """The servers to show the model a map of, or `None` where it gets no map."""
    return None
