"""Sentence vectors for `mode: semantic`. Hosts make them; the component scores them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .embedder import Embedder


def embedder_for(settings: Mapping[str, Any]) -> Embedder | None:
    """The embedder that resolved `settings` ask for, if any. Its model is loaded on first use."""
    if settings["mode"] != "semantic":
        return None
    from .embedder import Embedder

    return Embedder.shared(**settings["semantic"])
