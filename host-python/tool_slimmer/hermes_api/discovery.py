"""Asks Hermes about itself from outside a conversation. Importing this needs no Hermes."""

from __future__ import annotations

from contextlib import suppress
from functools import cache

from . import parts, seams


def version() -> str | None:
    """The version of the Hermes that this Python can import, if it can import one."""
    if not parts.has_module("hermes_cli"):
        return None
    # A checkout's distribution has a placeholder for a version.
    with suppress(ImportError, AttributeError):
        from hermes_cli.version_info import get_version_info

        return str(get_version_info().display_version)
    from importlib import metadata  # Slow to import.

    try:
        return metadata.version("hermes-agent")
    except metadata.PackageNotFoundError:
        return "unknown"


def surface() -> str | None:
    """The seam through which this Hermes lets its requests be changed."""
    return seams.seam() if parts.has_module("hermes_cli") else None


@cache
def can_bridge() -> bool:
    """Whether live requests get `use_tool` here. Under a schema selector, the tool list grows instead."""
    return surface() in (None, seams.MIDDLEWARE, seams.WRAPPER)


@cache
def lookup_requests() -> int:
    """How many requests it takes the model to get at a tool that this Hermes's search hides.

    Up to 0.19 it must search for the name and then ask for the schema. Later releases list the names.
    """
    with suppress(ImportError, OSError, ValueError):
        if has_tool_search() and not parts.mentions("listing", ("tools/tool_search*.py",)):
            return 2
    return 1


def has_tool_search() -> bool:
    """Whether this Hermes has a tool search of its own."""
    return parts.has_module("hermes_cli") and parts.has_module("tools.tool_search")
