"""Attaches to the seam through which this Hermes lets its requests be changed."""

from __future__ import annotations

from typing import Any

from ..hermes_api import ROUTER_TASK
from . import legacy
from .tools import deferred


def register(ctx: Any) -> None:
    """Attach to the best seam that Hermes has."""
    if hasattr(ctx, "register_middleware"):
        # This one, unlike `llm_request`, chains with other plugins, sees the response and copies nothing.
        ctx.register_middleware("llm_execution", deferred("requests.middleware", "execute"))
    else:
        legacy.register(ctx)
    if hasattr(ctx, "register_auxiliary_task"):
        ctx.register_auxiliary_task(
            ROUTER_TASK,
            display_name="Tool router",
            description="predicts toolsets in Tool Slimmer's router mode",
        )
