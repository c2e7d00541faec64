"""The Hermes Agent plugin: what Hermes calls. Nothing else in the package imports it.

Hermes imports this module at every start, so it loads nothing heavy until the first request.
"""

from __future__ import annotations

import logging
from typing import Any

from ..hermes_api import isolation
from . import cli, route, tools

_COMMANDS = (
    ("mcp", "List the MCP servers, or switch one on or off", "[on|off] [NAME]"),
    (
        "tool-slimmer",
        "Show Tool Slimmer's state or savings, try a selection or switch the dry run",
        "[status|savings|select TEXT|dry-run on|off]",
    ),
)


def register(ctx: Any) -> None:
    """Hermes's entry point."""
    ctx.register_hook("pre_llm_call", tools.hook("hooks", "note_turn"))
    ctx.register_hook("pre_tool_call", tools.hook("hooks", "block_excluded"))
    if isolation.is_inside_host():
        # The commands only explain, since a gateway's admins cannot be told from its other users here.
        logging.getLogger("tool_slimmer").warning("%s.", isolation.NOTICE)
        for name, description, _ in _COMMANDS:
            ctx.register_command(name, lambda _: f"{isolation.NOTICE}.", description=description)
        return
    tools.register(ctx)
    ctx.register_hook("pre_gateway_dispatch", tools.hook(".hermes_api.sender", "note"))
    for name, description, hint in _COMMANDS:
        handler = tools.deferred(".chat.commands", name.replace("-", "_"))
        ctx.register_command(name, handler, description=description, args_hint=hint)
    route.register(ctx)
    cli.register(ctx)
