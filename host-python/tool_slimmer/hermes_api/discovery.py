"""Asks Hermes about itself from outside a conversation. Importing this needs no Hermes."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from importlib import metadata
from pathlib import Path
from typing import Any

from ..binding.documents import dumps, encode
from ..errors import InputError, describe
from ..storage.inputs import Tools
from ..tool_lists import name_in, names_of
from . import parts, seams
from .registry import toolset_of


def version() -> str | None:
    """The version of the Hermes that this Python can import, if it can import one."""
    if not parts.has_module("hermes_cli"):
        return None
    # A checkout's distribution has a placeholder for a version.
    with suppress(ImportError, AttributeError):
        from hermes_cli.version_info import get_version_info

        return str(get_version_info().display_version)
    try:
        return metadata.version("hermes-agent")
    except metadata.PackageNotFoundError:
        return "unknown"


def surface() -> str | None:
    """The seam through which this Hermes lets its requests be changed."""
    return seams.seam() if parts.has_module("hermes_cli") else None


@cache
def can_bridge() -> bool:
    """Whether live requests get `use_tool` here. Without middleware, the tool list grows instead."""
    return surface() in (None, seams.MIDDLEWARE)


def has_tool_search() -> bool:
    """Whether this Hermes has a tool search of its own."""
    return parts.has_module("hermes_cli") and parts.has_module("tools.tool_search")


@contextmanager
def _working_in(root: Path) -> Iterator[None]:
    """Have Hermes take `root` for its home on this thread, where it is new enough to allow that."""
    import hermes_constants

    with ExitStack() as stack:
        if hasattr(hermes_constants, "set_hermes_home_override"):
            token = hermes_constants.set_hermes_home_override(root)
            stack.callback(hermes_constants.reset_hermes_home_override, token)
        yield


def tools(root: Path, platform: str = "") -> Tools:
    """The tools that Hermes would offer on `platform`. Of MCP servers it knows those that are connected."""
    if version() is None:
        raise InputError("Hermes is not installed in this Python; give the tools with --schemas FILE")
    try:
        with _working_in(root):
            listed, whole = _definitions(platform or "cli")
            names = set(names_of(listed))
            schemas = sorted(whole, key=lambda tool: name_in(tool) not in names)
            facts = {"deferred_from": sum(name_in(tool) in names for tool in whole)}
            facts.update({"baseline_bytes": len(encode(dumps(listed)))} if listed != whole else {})
            return Tools(
                schemas, {name: toolset_of(name) for name in names_of(whole) if name}, "hermes", facts
            )
    except Exception as error:
        raise InputError(f"Hermes did not list its tools ({describe(error)}); use --schemas FILE") from error


def _definitions(platform: str) -> tuple[list[Any], list[Any]]:
    """The tools that Hermes lists, and all that it has, those behind its own search included."""
    import model_tools
    from hermes_cli.config import load_config
    from hermes_cli.tools_config import _get_platform_tools

    config = load_config()
    enabled = sorted(_get_platform_tools(config, platform))
    disabled = (config.get("agent") or {}).get("disabled_toolsets") or None
    whole = "skip_tool_search_assembly"
    options = {whole: True} if whole in inspect.signature(model_tools.get_tool_definitions).parameters else {}
    # The call overwrites a global from which `execute_code` learns a running session's tools.
    resolved = getattr(model_tools, "_last_resolved_tool_names", [])
    try:
        define = partial(model_tools.get_tool_definitions, enabled, disabled, quiet_mode=True)
        return list(define()), list(define(**options))
    finally:
        model_tools._last_resolved_tool_names = resolved
