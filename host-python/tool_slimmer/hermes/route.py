"""Chooses the seam through which this Hermes lets its requests be changed."""

from __future__ import annotations

from typing import Any

from . import legacy
from .tools import ROUTER_TASK, deferred

MIDDLEWARE = "llm_execution_middleware"


def register(ctx: Any) -> None:
    """Attach to the best seam that Hermes has."""
    if hasattr(ctx, "register_middleware"):
        # This one, unlike `llm_request`, chains with other plugins, sees the response and copies nothing.
        ctx.register_middleware("llm_execution", deferred("middleware", "execute"))
    else:
        legacy.register(ctx)
    if hasattr(ctx, "register_auxiliary_task"):
        ctx.register_auxiliary_task(
            ROUTER_TASK,
            display_name="Tool router",
            description="predicts toolsets in Tool Slimmer's router mode",
        )


def route() -> str:
    """The name of the seam that the installed Hermes gives the plugin; `none` without Hermes."""
    try:
        from hermes_cli.plugins import PluginContext
    except ImportError:
        return "none"
    return MIDDLEWARE if hasattr(PluginContext, "register_middleware") else legacy.route(PluginContext)
