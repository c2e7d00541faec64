"""What `tool_slimmer_status`, `tool_slimmer_select` and `mcp_catalog` answer. None changes anything."""

from __future__ import annotations

import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .. import __version__
from ..binding import Catalog
from ..binding.documents import dumps
from ..errors import InputError, ToolSlimmerError, describe
from ..hermes_api import agent
from ..hermes_api.registry import toolset_of
from ..live import runtime, servers
from ..live.runtime import Session
from ..reports.index import find_tools, index_info
from ..reports.savings import savings as savings_report
from ..reports.selection import NO_SELECTION
from ..reports.selection import select as selection_report
from ..storage.inputs import Tools, tools_in
from ..tool_lists import name_in, names_of
from ..values import Json

logger = logging.getLogger("tool_slimmer")

#: The modes that a model may ask for. The rest list every tool, or may send its text to another service.
_MODES = ("keyword", "hybrid", "two_pass", "anthropic_tool_search")

#: Under the size at which Hermes cuts a result on the smallest models.
_CATALOG_ROOM = 7_000

_SAVINGS_DAYS = 30


def to_model(name: str, arguments: Any = None, session_id: str = "", task_id: str = "", **_: Any) -> str:
    """The handler of each of the three tools."""
    try:
        session = runtime.current().session(session_id or task_id or "")
        if name == "mcp_catalog":
            return dumps(_catalog(session))
        if name == "tool_slimmer_status":
            return dumps(status(session.platform))
        offered = session.router.offered if session.router else getattr(agent.calling_agent(), "tools", ())
        return dumps(select(arguments if isinstance(arguments, dict) else {}, session.platform, offered))
    except ToolSlimmerError as error:
        return dumps({"ok": False, "error": str(error)})
    except Exception as error:
        logger.warning("tool-slimmer: %s failed: %s", name, describe(error))
        return dumps({"ok": False, "error": describe(error)})


def status(platform: str) -> Json:
    """The main settings as they apply on `platform`. It names no tool, since some may be forbidden."""
    current = runtime.current()
    settings, index = current.rewriter(platform).settings, index_info(current.home, 0)
    return {
        "ok": True,
        "version": __version__,
        **{key: settings[key] for key in ("enabled", "mode", "delivery", "dry_run", "top_k", "two_pass")},
        "index": {key: index[key] for key in ("path", "exists", "total_tools")},
    }


def savings() -> Json:
    """The last month's saving or loss, in few enough words for a chat."""
    report = savings_report(runtime.current().home, _SAVINGS_DAYS)
    words = [report["summary"], *report["caveats"], *([report["loss"]["message"]] if report["loss"] else ())]
    return {
        "ok": True,
        "message": " ".join(words),
        **{key: report[key] for key in ("days", "requests", "conversations")},
        **{key: report["estimated"][key] for key in ("net_saved", "net_saved_percent")},
        "unused_reveals": report["unused_reveals"][:5],
    }


def select(arguments: Json, platform: str, offered: Sequence[Any]) -> Json:
    """The selection for a query among the given schemas, else the `offered` tools, else the saved ones."""
    current = runtime.current()
    settings = current.rewriter(platform).settings
    query = arguments.get("query") or arguments.get("text")
    mode = str(arguments.get("mode") or "").strip().lower()
    if mode and mode not in _MODES and (mode != settings["mode"] or mode == "eager"):
        return {"ok": False, "error": "mode_not_allowed", "message": f"Use one of: {', '.join(_MODES)}."}
    if not isinstance(query, str) or not query.strip():
        raise InputError("give the text to select tools for, as `query` or after /tool-slimmer select")

    saved = find_tools(current.home, platform, ask_hermes=False)
    if arguments.get("schemas"):
        tools = tools_in([arguments["schemas"]], "provided")
    elif offered:
        tools = replace(saved, schemas=list(offered), toolsets={}, source="live_request")
    else:
        tools = saved
    tools = _permitted(tools, settings)
    if not tools.schemas:
        message = "No permitted tools are known yet. Send one message first, or give `schemas`."
        return {"ok": False, "error": "no_schemas_available", "message": message, **NO_SELECTION}
    profile = str(arguments.get("profile") or arguments.get("platform") or platform)
    report = selection_report(current.home, query, tools, platform=profile, mode=mode)
    # The forbidden tools were taken out above, so each exclusion would be named as matching nothing.
    return {**report, "warnings": [each for each in report["warnings"] if not each.startswith("disabled_")]}


def _permitted(tools: Tools, settings: Json) -> Tools:
    """`tools` without those forbidden to the conversation, so that no other profile or mode can show them."""
    known = {name: toolset_of(name) for name in names_of(tools.schemas) if name}
    tools = replace(tools, toolsets=known | tools.toolsets)
    excluded = set(Catalog(dumps(tools.document), dumps({**settings, "enabled": True})).summary.excluded)
    return replace(tools, schemas=[tool for tool in tools.schemas if name_in(tool) not in excluded])


def _catalog(session: Session) -> Json:
    known = servers.list_servers(runtime.current().home, session.platform, live=True)
    catalog = (session.router and session.router.catalog) or Catalog("[]", "{}")
    _, actions = catalog.plan("", dumps({"servers": {**servers.as_event(known), "room": _CATALOG_ROOM}}))
    return {"ok": True, "map": json.loads(actions)["map"] or "No MCP servers are configured."}
