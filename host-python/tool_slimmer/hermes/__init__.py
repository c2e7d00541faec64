"""The Hermes Agent plugin, and the only code that imports Hermes.

Hermes imports this module at every start, so it loads nothing heavy until the first request.
"""

from __future__ import annotations

from typing import Any

from . import route, tools


def register(ctx: Any) -> None:
    """Hermes's entry point."""
    tools.register(ctx)
    ctx.register_hook("pre_llm_call", tools.deferred("hooks", "note_turn"))
    ctx.register_hook("pre_tool_call", tools.deferred("hooks", "block_excluded"))
    route.register(ctx)
