"""Why Hermes connects to an MCP server and then keeps its tools from the model, without a word."""

from __future__ import annotations

import re
from functools import cache

from ..storage.config.changes import names_in
from ..storage.config.switches import value_at
from ..values import Json, as_boolean
from . import parts
from .mcp import is_native_toolset


def dropped_servers(config: Json, platform: str) -> dict[str, str]:
    """The cause and the fix for each such server in Hermes's `config`."""
    entries = config.get("mcp_servers")
    started = [
        str(name)
        for name, entry in (entries.items() if isinstance(entries, dict) else ())
        if isinstance(entry, dict) and as_boolean(entry.get("enabled")) is not False
    ]
    causes = {name: _cause(name, started, config, platform or "cli") for name in started}
    return {name: cause for name, cause in causes.items() if cause}


def _cause(name: str, started: list[str], config: Json, platform: str) -> str:
    key, listed = f"platform_toolsets.{platform}", names_in(value_at(config, "platform_toolsets", platform))
    # Hermes asks for a server's tools by its bare name, unless the user lists its toolset.
    if f"mcp-{name}" not in listed:
        if is_native_toolset(name) and _built_in_names_win():
            return "Hermes drops its tools, as a built-in toolset has that name; rename it in mcp_servers"
        if "no_mcp" in listed:
            return f"Hermes drops its tools, as {key} has no_mcp; remove that"
        if name not in listed and any(other in listed and not is_native_toolset(other) for other in started):
            return f"Hermes drops its tools, as {key} names only other servers; add it there"
    if twins := [other for other in started if other != name and _prefix(other) == _prefix(name)]:
        return (
            f"its tools get the same prefix as those of {twins[0]}, and Hermes drops one of any two with the "
            "same name; rename either server in mcp_servers"
        )
    return ""


@cache
def _built_in_names_win() -> bool:
    """Newer Hermes joins the two toolsets. This looks for the older code, whose wording cannot change."""
    return parts.mentions("merged_tools = sorted(", ("toolsets.py",))


def _prefix(server: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]", "_", server)
