"""Chooses the seam through which this Hermes lets its requests be changed."""

from __future__ import annotations

from typing import Any

from .tools import deferred


def register(ctx: Any) -> None:
    """Attach to the best seam that Hermes has."""
    # This one, unlike `llm_request`, chains with other plugins, sees the response and copies nothing.
    ctx.register_middleware("llm_execution", deferred("middleware", "execute"))
