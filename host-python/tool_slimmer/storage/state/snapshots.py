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
from ...tool_lists import names_of
from ..home import Home
from ..inputs import Tools

logger = logging.getLogger("tool_slimmer")

STALE_SECONDS = 3_600
_LATEST = "live_tool_schemas"


def record(home: Home, live: Tools, context: Mapping[str, Any]) -> None:
    """Save the tools of a live request, and index them unless the index has more. It never raises."""
    if not context.get("session_id"):
        return
    # A list may also have a marker for the cache, which has no name.
    total = sum(map(bool, names_of(live.schemas)))
    about = {key: context.get(key) for key in ("provider", "model", "platform", "session_id")}
    about.update(schema_count=total)
    try:
        digest = checksum(live)
        snapshot = {"checksum": digest, "total_tools": total, "context": about, **_definitions(live)}
        for path in (snapshot_path(home), snapshot_path(home, context.get("platform") or "unknown")):
            if _is_current(read(path), digest, live):
                path.touch()
            else:
                write_atomically(path, encode(dumps(snapshot)))
        with locked(home.index):
            index = read(home.index)
            if not _is_current(index, digest, live) and total >= total_in(index):
                write_index(home, live, about)
    except (OSError, ToolSlimmerError) as error:
        logger.warning("tool-slimmer: the tool list was not saved: %s", describe(error))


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
    """A SHA-256 of the definitions that does not depend on their order."""
    return hashlib.sha256(encode("\n".join(sorted(map(dumps, tools.schemas))))).hexdigest()


def snapshot_path(home: Home, platform: str = "") -> Path:
    """The file of one platform's latest tools, or of the latest of all."""
    name = re.sub(r"[^a-z0-9_-]", "_", platform.lower())[:64]
    return home.folder / _LATEST / f"{name}.json" if name else home.folder / f"{_LATEST}.json"


def snapshot_paths(home: Home) -> list[Path]:
    """The file of the latest tools of all, and then each platform's."""
    return [snapshot_path(home), *sorted((home.folder / _LATEST).glob("*.json"))]


def summaries(home: Home) -> list[dict[str, Any]]:
    """What each snapshot is of, and how old it is."""
    found = []
    for path in snapshot_paths(home):
        if snapshot := read(path):
            context = snapshot["context"] if isinstance(snapshot.get("context"), dict) else {}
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


def _is_current(saved: Mapping[str, Any], digest: str, tools: Tools) -> bool:
    return (saved.get("checksum"), saved.get("facts")) == (digest, tools.facts)
