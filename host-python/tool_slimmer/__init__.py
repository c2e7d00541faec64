"""Send a model only the tool schemas that a conversation needs.

`Selector` ranks a catalog for a message. `Rewriter` slims provider requests without losing the prompt
cache. `Transport` does that inside any httpx client. All are loaded on first use, so importing this package
costs next to nothing.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .binding import Explanation, Selection, ToolReport, resolve_settings
    from .errors import ComponentError, InputError, LimitError, SettingsError, ToolSlimmerError
    from .relaying import AsyncTransport, Transport
    from .rewriting import Exchange, MemoryStore, Rewriter, Situation
    from .selector import Selector
    from .storage.redis_store import RedisStore
    from .storage.state.database import SqliteStore

__version__ = "2.0.0"

__all__ = [
    "AsyncTransport",
    "ComponentError",
    "Exchange",
    "Explanation",
    "InputError",
    "LimitError",
    "MemoryStore",
    "RedisStore",
    "Rewriter",
    "Selection",
    "Selector",
    "SettingsError",
    "Situation",
    "SqliteStore",
    "ToolReport",
    "ToolSlimmerError",
    "Transport",
    "resolve_settings",
]

_MODULES = (
    "errors",
    "binding",
    "selector",
    "rewriting",
    "relaying",
    "storage.state.database",
    "storage.redis_store",
)


def __getattr__(name: str) -> object:
    if name in __all__:
        for module in _MODULES:
            if found := getattr(import_module(f".{module}", __name__), name, None):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
