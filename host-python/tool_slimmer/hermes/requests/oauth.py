"""On Anthropic's OAuth route Hermes puts `mcp__` before every tool name, so the prefix proves nothing."""

from __future__ import annotations

from collections.abc import Sequence

from ...hermes_api.registry import toolset_of
from ...values import Json

_PREFIX = "mcp__"
_PREFIX_BEFORE_0_17 = "mcp_"

#: Hermes after 0.19 also gives two tools other names there.
_ALIASES = {"chat_history_lookup": "session_search", "context_notes": "memory"}


def conventions(names: Sequence[str | None]) -> Json:
    """The conventions of a request with these tools; none unless they have been prefixed."""
    named = [name for name in names if name]
    for prefix in (_PREFIX, _PREFIX_BEFORE_0_17):
        if all(name.startswith(prefix) for name in named):
            plain = {name: _plain_name(name, prefix) for name in named}
            # Older Hermes takes the prefix off a call without looking, even from an MCP tool's own name.
            found = {"names": plain, "prefix": prefix, "runs_prefixed": prefix != _PREFIX}
            return found if list(plain) != list(plain.values()) else {}
    return {}


def _plain_name(name: str, prefix: str) -> str:
    """The name that Hermes's registry, its hooks and the user's settings know a tool by."""
    rest = name.removeprefix(prefix)
    if toolset_of(name):
        return name
    if toolset_of(f"mcp_{rest}"):
        return f"mcp_{rest}"
    if rest in _ALIASES and not toolset_of(rest):
        return _ALIASES[rest]
    # A tool whose server has gone is no longer registered, but still has the server in its name.
    return name if "__" in rest else rest
