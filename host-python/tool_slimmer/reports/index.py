"""The saved index, and the choice of tools for a command that runs outside a conversation."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from ..errors import InputError
from ..hermes_api import discovery
from ..storage.home import Home
from ..storage.inputs import Tools, tools_in
from ..storage.state import snapshots
from ..tool_lists import name_in
from ..values import Json
from .common import mapping, names
from .decisions import read_events


def find_tools(home: Home, platform: str = "", *, ask_hermes: bool = True) -> Tools:
    """The platform's latest live tools, else the index, the latest of any platform, or Hermes's own."""
    if platform and (tools := _live(home, platform)).schemas:
        return tools
    if (tools := _indexed(home)).schemas or (tools := _live(home)).schemas:
        return tools
    return discovery.tools(home.root, platform) if ask_hermes and discovery.version() else Tools()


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
    latest = next((event for event in reversed(read_events(home, 20)) if event.session), None)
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

    Hermes knows its MCP tools only if we `connect`. Otherwise a smaller list does not replace the index.
    """
    if given is not None:
        tools = given if isinstance(given, Tools) else tools_in([given], "payload")
    else:
        live = _live(home, source="live_request")
        tools = (
            discovery.tools(home.root, connect=connect) if discovery.version() or not live.schemas else live
        )
        tools = live if not connect and len(live.schemas) > len(tools.schemas) else tools
    is_whole = given is not None or (connect and tools.source == "hermes")
    preserved = not is_whole and len(tools.schemas) < snapshots.total_in(snapshots.read(home.index))
    if not preserved:
        try:
            snapshots.write_index(home, tools)
        except OSError as error:
            raise InputError(f"{home.index} cannot be written: {error.strerror}; check its folder") from error
    return {
        "ok": True,
        "source": tools.source,
        "preserved_existing_index": preserved,
        "index": index_info(home),
    }
