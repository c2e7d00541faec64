"""What each MCP server's tools weigh, and how much Hermes used them."""

from __future__ import annotations

from collections import Counter, defaultdict

from ..binding.documents import dumps, encode
from ..storage.home import Home
from ..tool_lists import name_in
from ..values import Json
from .index import find_tools
from .totals import Totals


def by_server(home: Home, logged: Totals) -> list[Json]:
    """The largest first. `unused_days` is set for a server that was not called in all those days."""
    hermes = logged.where(lambda group: group.kind != "no_conversation" and not group.is_relayed)
    tools = find_tools(home, ask_hermes=False)
    toolsets, sizes = tools.toolset_map, defaultdict[str, dict[str, int]](dict)
    for tool in tools.schemas:
        if (name := name_in(tool)) and (toolset := str(toolsets.get(name))).startswith("mcp-"):
            sizes[toolset.removeprefix("mcp-")][name] = len(encode(dumps(tool))) // 4
    called, days = hermes.table("called"), _days_watched(hermes)
    missed = Counter({miss["tool"]: miss["misses"] for miss in hermes.misses()})
    rows: list[Json] = [
        {
            "server": server,
            "tools": len(own),
            "tokens": sum(own.values()),
            "calls": (calls := sum(called[name] for name in own)),
            "misses": sum(missed[name] for name in own),
            "unused_days": days if days and not calls else None,
        }
        for server, own in sizes.items()
    ]
    return sorted(rows, key=lambda row: (-row["tokens"], row["server"]))


def _days_watched(hermes: Totals) -> int:
    """In a dry run and in eager mode, calls through Hermes's own search are not logged by name."""
    times = [time for sheet in hermes.sheets.values() for time in sheet.times]
    blind = [time for group, sheet in hermes.sheets.items() if group.is_blind for time in sheet.times]
    return round((max(times) - max(blind, default=min(times))) / 86_400) if times else 0
