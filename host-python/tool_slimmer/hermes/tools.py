"""Registers the model's tools, so that Hermes accepts calls to them and may grant them."""

from __future__ import annotations

import logging
from collections.abc import Callable
from functools import partial, wraps
from importlib import import_module
from typing import Any

from ..errors import describe
from ..hermes_api.registry import toolset_of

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
    "tool_slimmer_hydrate_tools": (
        "Load the schemas of tools that are not in your tool list.",
        {"tools": {"type": "array", "items": {"type": "string"}}, "reason": {"type": "string"}},
    ),
}

_READERS = {
    "tool_slimmer_status": ("Show how Tool Slimmer is set: its mode, its limits and its index of tools.", {}),
    "tool_slimmer_select": (
        "Show which tools Tool Slimmer would select for a message, with their scores.",
        {
            "query": {"type": "string"},
            "schemas": {
                "type": "array",
                "items": {"type": "object", "additionalProperties": True},
                "description": "Tools to rank instead of this conversation's.",
            },
            "mode": {"type": "string", "description": "keyword or hybrid."},
        },
    ),
    "mcp_catalog": ("List the MCP servers, with the state and some tools of each. It changes nothing.", {}),
}


def deferred(module: str, function: str) -> Callable[..., Any]:
    """A function of this package, or with a leading dot of one beside it, imported when first called."""

    def call(*args: Any, **kwargs: Any) -> Any:
        return getattr(import_module(f".{module}", __package__), function)(*args, **kwargs)

    call.__name__ = call.__qualname__ = f"tool_slimmer_{function}"
    return call


def hook(module: str, function: str) -> Callable[..., Any]:
    """As `deferred`, but it never raises, not even from its import. Newer Hermes would block the tool."""
    run = deferred(module, function)

    @wraps(run)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return run(*args, **kwargs)
        except Exception as error:
            logging.getLogger("tool_slimmer").error("tool-slimmer: %s failed: %s", function, describe(error))
            return None

    return call


#: Hermes's `check_fn`s, which say whether the model is offered a tool. It caches their answers by identity.
is_wanted = deferred("hooks", "is_wanted")
_CHECKS = {
    "mcp_catalog": deferred("hooks", "has_servers"),
    "tool_slimmer_hydrate_tools": deferred("hooks", "is_two_pass"),
}


def register(ctx: Any) -> None:
    """Register each tool. Its handler only ever returns text; it runs no other tool."""
    for tools, handler in (
        (_BRIDGE, deferred("hooks", "answer")),
        (_READERS, deferred(".chat.answers", "to_model")),
    ):
        for name, (description, properties) in tools.items():
            # Another MCP manager may have taken the name, and Hermes logs a second claim as an error.
            if name == "mcp_catalog" and toolset_of(name) not in (None, TOOLSET):
                continue
            required = {"required": ["query"]} if name == "tool_slimmer_select" else {}
            parameters = {"type": "object", "properties": properties, **required}
            ctx.register_tool(
                name=name,
                toolset=TOOLSET,
                schema={"name": name, "description": description, "parameters": parameters},
                handler=partial(handler, name),
                check_fn=_CHECKS.get(name, is_wanted),
                description=description,
            )
