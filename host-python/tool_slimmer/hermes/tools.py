"""Registers the bridge tools, so that Hermes accepts calls to them and a conversation may be granted them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

TOOLSET = "tool-slimmer"

# A slimmed request carries the component's definitions instead. These are seen only where nothing is hidden.
_BRIDGE = {
    "find_tools": (
        "Show the schemas of tools that are not in your tool list.",
        {"query": {"type": "string"}, "names": {"type": "array", "items": {"type": "string"}}},
    ),
    "use_tool": (
        "Run a tool that is not in your tool list.",
        {"name": {"type": "string"}, "arguments": {"type": "object", "additionalProperties": True}},
    ),
    "tool_slimmer_request_full_tools": (
        "Load every available tool, if one that you need is missing.",
        {"reason": {"type": "string"}},
    ),
}


def deferred(module: str, function: str) -> Callable[..., Any]:
    """A function of this package that is imported when Hermes first calls it."""

    def call(*args: Any, **kwargs: Any) -> Any:
        return getattr(import_module(f".{module}", __package__), function)(*args, **kwargs)

    call.__name__ = f"tool_slimmer_{function}"
    return call


def register(ctx: Any) -> None:
    """Register each bridge tool. Its handler only ever returns text; it runs no other tool."""
    for name, (description, properties) in _BRIDGE.items():
        schema = {
            "name": name,
            "description": description,
            "parameters": {"type": "object", "properties": properties},
        }
        handler = partial(deferred("hooks", "answer"), name)
        ctx.register_tool(name=name, toolset=TOOLSET, schema=schema, handler=handler, description=description)
