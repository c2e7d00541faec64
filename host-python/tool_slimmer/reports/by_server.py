"""What each MCP server's tools weigh, and how much Hermes used them."""

from __future__ import annotations

from collections import Counter, defaultdict

from ..binding.documents import dumps, encode
from ..storage.home import Home
from ..tool_lists import name_in
from ..values import Json
from .common import names
from .decisions import Event, misses
from .index import find_tools


def by_server(home: Home, logged: list[Event]) -> list[Json]:
    """The largest first. `unused_days` is set for a server that was not called in all those days."""
    events = [event for event in logged if event.session and not event.is_relayed]
    tools = find_tools(home, ask_hermes=False)
    toolsets, sizes = tools.toolset_map, defaultdict[str, dict[str, int]](dict)
    for tool in tools.schemas:
        if (name := name_in(tool)) and (toolset := str(toolsets.get(name))).startswith("mcp-"):
            sizes[toolset.removeprefix("mcp-")][name] = len(encode(dumps(tool))) // 4
    called = Counter(name for event in events for name in names(event.metrics.get("called")))
    missed = Counter({miss["tool"]: miss["misses"] for miss in misses(events)})
    days = _days_watched(events)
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


def _days_watched(events: list[Event]) -> int:
    """In a dry run and in eager mode, calls through Hermes's own search are not logged by name."""
    blind = [event for event in events if event.is_dry or event.metrics.get("mode") == "eager"]
    return round((events[-1].time - (blind[-1] if blind else events[0]).time) / 86_400) if events else 0
