"""The saved index and the latest live tool lists. Commands read them; live ranking never does."""

from __future__ import annotations

import hashlib
import json
import logging
import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...binding import Catalog
from ...binding.documents import dumps, encode
from ...errors import ToolSlimmerError, describe
from ...files import locked, write_atomically
from ...tool_lists import essence_of, name_in, names_of
from ..home import Home
from ..inputs import Tools

logger = logging.getLogger("tool_slimmer")

STALE_SECONDS = 3_600
_LATEST = "live_tool_schemas"


def record(home: Home, live: Tools, context: Mapping[str, Any]) -> None:
    """Save the tools of a live request, and index them if the index follows its platform. It never raises.

    A `narrowed` request lacks some of its platform's tools, and so never replaces a list that is whole.
    Nor do tools replace those that a rebuild or another chat found after their own `listed_at`.
    """
    if not context.get("session_id"):
        return
    about = {key: context.get(key) for key in ("provider", "model", "platform", "session_id", "narrowed")}
    about.update(schema_count=_total(live), listed_at=context.get("listed_at", time.time()))
    if _is_outdated(home, live, about):
        return
    try:
        for path in (snapshot_path(home), snapshot_path(home, about["platform"] or "unknown")):
            if _is_current(saved := read(path), live):
                path.touch()
            elif not saved or not about["narrowed"] or _context(saved, "context").get("narrowed"):
                write_snapshot(path, live, about)
        with locked(home.index):
            if not _is_current(index := read(home.index), live) and _yields_to(index, about):
                write_index(home, live, about)
    except (OSError, ToolSlimmerError) as error:
        logger.warning("tool-slimmer: the tool list was not saved: %s", describe(error))


def _is_outdated(home: Home, live: Tools, request: Mapping[str, Any]) -> bool:
    for path, key in (
        (snapshot_path(home, request["platform"] or ""), "context"),
        (home.index, "source_context"),
    ):
        source = _context(saved := read(path), key)
        is_rival = source.get("platform") == request["platform"] and not source.get("narrowed")
        if is_rival and is_later(source.get("listed_at"), request["listed_at"]):
            return saved.get("checksum") != checksum(live)
    return False


def is_later(saved: object, than: float) -> bool:
    """Whether a `saved` time is the later. One in the future is not, as the clock may have been set back."""
    return isinstance(saved, float) and than < saved <= time.time()


def _yields_to(index: Mapping[str, Any], request: Mapping[str, Any]) -> bool:
    """The index follows one platform, the command line if that is used, so that it does not flip between two.

    One that was made from a file stays until a request has as many tools.
    """
    source = _context(index, "source_context")
    if not index or source.get("narrowed"):
        return True
    if request["narrowed"]:
        return False
    if platform := source.get("platform"):
        return request["platform"] in (platform, "cli")
    return bool(request["schema_count"] >= total_in(index))


def write_snapshot(path: Path, tools: Tools, context: Mapping[str, Any]) -> None:
    snapshot = {"checksum": checksum(tools), "total_tools": _total(tools), "context": dict(context)}
    write_atomically(path, encode(dumps({**snapshot, **_definitions(tools)})))


def write_index(home: Home, tools: Tools, context: Mapping[str, Any] | None = None) -> None:
    """Replace the index. It is left as it was if the component refuses `tools`."""
    documents = []
    for tool in Catalog(dumps(tools.document), "").tools():
        text = "\n".join(filter(None, (tool.name, tool.toolset, tool.description)))
        words = re.findall(r"[^\W_]+", text.lower())
        entry = {"name": tool.name, "toolset": tool.toolset, "tokens": words, "text": text}
        documents.append({**entry, "approx_tokens": tool.tokens})
    index = {
        "checksum": checksum(tools),
        "total_tools": len(documents),
        "source_context": {"source": tools.source, **(context or {})},
        "documents": documents,
        **_definitions(tools),
    }
    write_atomically(home.index, encode(dumps(index)))


def checksum(tools: Tools) -> str:
    """A SHA-256 of the definitions that depends on neither their order nor the provider's format."""
    named = json.loads(dumps([essence_of(tool) for tool in tools.schemas if name_in(tool)]))
    texts = (json.dumps(tool, sort_keys=True) for tool in named)
    return hashlib.sha256(encode("\n".join(sorted(texts)))).hexdigest()


def snapshot_path(home: Home, platform: str = "") -> Path:
    """The file of one platform's latest tools, or of the latest of all."""
    name = re.sub(r"[^a-z0-9_-]", "_", platform.lower())[:64]
    return home.folder / _LATEST / f"{name}.json" if name else home.folder / f"{_LATEST}.json"


def skills_path(home: Home, platform: str = "") -> Path:
    """The file of the skills that go with a snapshot."""
    return snapshot_path(home, platform).with_suffix(".skills")


def record_skills(home: Home, platform: str, skills: Mapping[str, Any]) -> None:
    """Save the `index` and `details` of a library that is slimmed, or else forget them. It never raises."""
    try:
        for path in (skills_path(home), skills_path(home, platform or "unknown")):
            if skills:
                write_atomically(path, encode(dumps(skills)))
            else:
                path.unlink(missing_ok=True)
    except (OSError, ToolSlimmerError) as error:
        logger.warning("tool-slimmer: the skills were not saved: %s", describe(error))


def snapshot_paths(home: Home) -> list[Path]:
    """The file of the latest tools of all, and then each platform's."""
    return [snapshot_path(home), *sorted((home.folder / _LATEST).glob("*.json"))]


def summaries(home: Home) -> list[dict[str, Any]]:
    """What each snapshot is of, and how old it is."""
    found = []
    for path in snapshot_paths(home):
        if snapshot := read(path):
            context = _context(snapshot, "context")
            updated = path.stat().st_mtime
            found.append(
                {
                    "label": "latest" if path.stem == _LATEST else path.stem,
                    "path": str(path),
                    **{key: context.get(key) for key in ("platform", "provider", "model", "schema_count")},
                    "total_tools": total_in(snapshot),
                    "checksum": snapshot.get("checksum"),
                    "updated_at": updated,
                    "stale": time.time() - updated > STALE_SECONDS,
                }
            )
    return found


def read(path: Path) -> dict[str, Any]:
    """An index or a snapshot. A damaged one is empty, since the next request makes it again."""
    try:
        document = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


def total_in(document: Mapping[str, Any]) -> int:
    """The number of tools in an index or a snapshot."""
    return total if isinstance(total := document.get("total_tools"), int) else 0


def _definitions(tools: Tools) -> dict[str, Any]:
    return {"schemas": tools.schemas, "toolsets": tools.toolsets, "facts": tools.facts}


def _total(tools: Tools) -> int:
    """A list may also have a marker for the cache, which has no name."""
    return sum(map(bool, names_of(tools.schemas)))


def _context(saved: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    return saved[key] if isinstance(saved.get(key), dict) else {}


def _is_current(saved: Mapping[str, Any], tools: Tools) -> bool:
    return (saved.get("schemas"), saved.get("facts")) == (tools.schemas, tools.facts)
