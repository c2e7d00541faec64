"""Writes down the tools that each request had on offer."""

from __future__ import annotations

import threading
import time

from ...hermes_api import HERMES_BRIDGE, agent, skills
from ...hermes_api.registry import toolset_of
from ...hermes_api.sightings import known_since
from ...lru import LruCache
from ...rewriting import Exchange, Situation
from ...rewriting.situation import LASTING_FACTS
from ...storage.home import Home
from ...storage.inputs import Tools
from ...storage.state import snapshots
from ...tool_lists import name_in, names_of
from ...values import Json
from . import tool_search

#: For each home and platform, the checksum of the tools and skills last saved, and when.
_saved: LruCache[tuple[Home, object], tuple[str, float]] = LruCache(64)


def start_snapshot(
    home: Home, exchange: Exchange, situation: Situation, context: Json
) -> threading.Thread | None:
    """Save the request's tools while the provider works, if they have changed or would soon look stale."""
    router = exchange.router
    if not router or not router.catalog or not context.get("session_id"):
        return None
    index = skills.index() if "skills" in exchange.report else ""
    key, now = (home, context.get("platform")), time.time()
    checksum = f"{router.catalog.summary.checksum} {hash(index)}"
    last, when = _saved.get(key) or ("", 0.0)
    if last == checksum and now - when < snapshots.STALE_SECONDS / 2:
        return None
    _saved.put(key, (checksum, now))
    tools, facts = router.offered, {key: getattr(situation, key) for key in LASTING_FACTS}
    names = names_of(tools)
    # Another mode may be previewed from this list, so it needs what Hermes's search still hides.
    if (search := tool_search.for_request(tools, names, take_over=True)).restored:
        tools = [*(tool for tool in tools if name_in(tool) not in HERMES_BRIDGE), *search.restored]
        facts.update(baseline_bytes=search.baseline_bytes, deferred_from=search.deferred_from)
    toolsets = {name: toolset_of(name) for name in names_of(tools) if name}
    live = Tools(tools, toolsets, "live_request", facts)
    about = {**context, "narrowed": agent.is_narrowed(context.get("platform") or "")}
    library = {"index": index, "details": skills.details()} if index else {}

    def write() -> None:
        snapshots.record(home, live, {**about, "listed_at": known_since(key, snapshots.checksum(live))})
        if library or not about["narrowed"]:
            snapshots.record_skills(home, context.get("platform") or "", library)

    writer = threading.Thread(target=write)
    try:
        writer.start()
    except RuntimeError:
        return None
    return writer
