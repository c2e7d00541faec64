"""The saved index, and the choice of tools for a command that runs outside a conversation."""

from __future__ import annotations

import time
from contextlib import suppress
from typing import Any

from ..errors import InputError
from ..hermes_api import discovery
from ..hermes_api.dropped_servers import dropped_servers
from ..hermes_api.listing import list_tools
from ..live import runtime
from ..storage.home import Home
from ..storage.inputs import Tools, tools_in
from ..storage.state import snapshots
from ..tool_lists import name_in, names_of
from ..values import Json, as_boolean
from .common import hermes_config, mapping, names
from .decisions import latest_events


def find_tools(home: Home, platform: str = "", *, ask_hermes: bool = True) -> Tools:
    """The platform's latest live tools, else the index, the latest of any platform, or Hermes's own."""
    if platform and (tools := _live(home, platform)).schemas:
        return tools
    if (tools := _indexed(home)).schemas or (tools := _live(home)).schemas:
        return tools
    return list_tools(home.root, platform) if ask_hermes and discovery.version() else Tools()


def _saved(document: Json, source: str) -> Tools:
    with suppress(InputError):
        return tools_in([document], source)
    return Tools()


def _live(home: Home, platform: str = "", source: str = "live") -> Tools:
    return _saved(snapshots.read(snapshots.snapshot_path(home, platform)), source)


def _indexed(home: Home) -> Tools:
    """hermes-tool-slimmer's index lacks the schemas, and so their sizes. Its snapshots have them."""
    tools = _saved(index := snapshots.read(home.index), "index")
    if "schemas" in index or not tools.schemas:
        return tools
    lives = (_saved(snapshots.read(path), "live") for path in reversed(snapshots.snapshot_paths(home)))
    whole = {name_in(tool): tool for live in lives for tool in live.schemas}
    toolsets = {name: tool.get("toolset") for tool in tools.schemas if (name := name_in(tool))}
    return Tools([whole.get(name_in(tool), tool) for tool in tools.schemas], toolsets, tools.source)


def index_info(home: Home, top: int = 50) -> Json:
    """The index, with its first `top` documents."""
    index = snapshots.read(home.index)
    documents = index.get("documents")
    latest = next((event for event in latest_events(home, 20) if event.session), None)
    lives = snapshots.summaries(home)
    context = mapping(index.get("source_context")) or next(iter(lives), {})
    return {
        "path": str(home.index),
        "exists": bool(index),
        "total_tools": snapshots.total_in(index),
        "checksum": index.get("checksum"),
        "updated_at": home.index.stat().st_mtime if index else None,
        "source_context": {key: value for key, value in context.items() if key != "session_id"},
        "live_snapshots": lives,
        "documents": [
            {**document, "token_count": document.get("approx_tokens", len(names(document.get("tokens"))))}
            for document in map(mapping, documents[:top] if isinstance(documents, list) else ())
        ],
        "live_selection": latest
        and {
            "timestamp": latest.time,
            "platform": latest.context.get("platform"),
            "total_tools": latest.metrics.get("total_tools"),
            "selected": names(latest.metrics.get("selected")),
        },
    }


def rebuild_index(home: Home, given: Any = None, *, connect: bool = False) -> Json:
    """Index `given`, which is `Tools` or a payload; without it, Hermes's tools or the latest live ones.

    Hermes knows its MCP tools only if we `connect`. A server that gives none keeps those that it last had.
    """
    earlier, servers = _indexed(home), dict[str, int]()
    if given is not None:
        tools = given if isinstance(given, Tools) else tools_in([given], "payload")
    elif discovery.version():
        tools, servers = _completed(home, list_tools(home.root, connect=connect))
    elif not (tools := _live(home, source="live_request")).schemas:
        raise InputError("Hermes is not installed in this Python; give the tools with --schemas FILE")
    checksum, chat = snapshots.checksum(tools), snapshots.snapshot_path(home, "cli")
    context = {"platform": "cli", "listed_at": time.time()} if tools.source == "hermes" else {}
    is_same = given is None and checksum == snapshots.checksum(earlier)
    try:
        if not is_same:
            snapshots.write_index(home, tools, context)
        if context and chat.exists() and checksum != snapshots.checksum(_live(home, "cli")):
            snapshots.write_snapshot(chat, tools, context)
    except OSError as error:
        raise InputError(f"{home.index} cannot be written: {error.strerror}; check its folder") from error
    before, after = earlier.toolset_map.keys(), tools.toolset_map.keys()
    return {
        "ok": True,
        "source": tools.source,
        "preserved_existing_index": is_same,
        "added": sorted(after - before),
        "removed": sorted(before - after),
        "unlisted_servers": servers,
        "index": index_info(home),
    }


def _completed(home: Home, listed: Tools) -> tuple[Tools, dict[str, int]]:
    """`listed` with what only earlier lists can tell, and the number of tools so kept for each server."""
    chat = _live(home, "cli")
    lists = (chat, _indexed(home), _live(home))
    schemas, toolsets, servers = list(listed.schemas), dict(listed.toolsets), {}
    for server in _offered_servers(home):
        if (toolset := f"mcp-{server}") not in listed.toolsets.values():
            kept = next(filter(None, (_of_toolset(tools, toolset) for tools in lists)), [])
            schemas += kept
            toolsets.update(dict.fromkeys(map(str, names_of(kept)), toolset))
            servers[server] = len(kept)
    if chat.toolsets:
        # Memory providers and context engines give a running agent tools that are in no toolset.
        known = {None, *chat.toolsets, *toolsets}
        schemas += [tool for tool in chat.schemas if name_in(tool) not in known]
    whole = Tools(schemas, toolsets, listed.source, {**chat.facts, **listed.facts})
    # Without its servers' tools Hermes may have seen no need for its search, so the earlier lists tell.
    searched = (tools for tools in (listed, *lists) if tools.behind_search)
    like = next(searched, listed) if any(servers.values()) else listed
    return whole.searched_like(like, {f"mcp-{server}" for server in servers}), servers


def unlisted_servers(home: Home, tools: Tools) -> list[str]:
    """The MCP servers that a chat is offered and of which `tools` has none."""
    listed = set(tools.toolset_map.values())
    return [server for server in _offered_servers(home) if f"mcp-{server}" not in listed]


def _of_toolset(tools: Tools, toolset: str) -> list[Any]:
    names = {name for name, its_own in tools.toolset_map.items() if its_own == toolset}
    return [tool for tool in tools.schemas if name_in(tool) in names]


def _offered_servers(home: Home) -> list[str]:
    """The MCP servers whose tools Hermes gives a chat, once they are connected."""
    configured = runtime.at(home).configured()
    unoffered = {*configured.withheld, *dropped_servers(hermes_config(home), "cli")}
    started = (
        name for name, entry in configured.servers.items() if as_boolean(entry.get("enabled")) is not False
    )
    return sorted(set(started) - unoffered)
