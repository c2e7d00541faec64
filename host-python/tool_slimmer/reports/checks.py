"""The checks of our own files and runtime. Each names the cause and the fix, and changes nothing."""

from __future__ import annotations

import io
import json
import os
import sqlite3
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from ..binding import Catalog, builds, component_path
from ..errors import ToolSlimmerError
from ..packages import wasmtime_fault
from ..storage.config import read_aliases
from ..storage.home import Home
from ..storage.state import snapshots
from ..storage.state.database import SCHEMA_VERSION
from ..storage.text import read_bytes
from ..values import Json
from .decisions import read_events
from .savings import recent_verdict

_RECENT_EVENTS, _RECENT_SECONDS = 200, 86_400
_BILLED_EVENTS = 1_000


def result(status: str, message: str, detail: object = None) -> Json:
    return {"status": status, "message": message, **({} if detail is None else {"detail": detail})}


def component() -> Json:
    if fault := wasmtime_fault():
        return result("fail", fault)
    try:
        Catalog('[{"name":"probe"}]', "").select("probe")
    except ToolSlimmerError as error:
        return result("fail", str(error))
    return result("pass", "the component loads and runs", {"path": str(component_path())})


def compiled_cache() -> Json:
    if damaged := builds.damaged():
        message = f"{damaged[0]} is damaged, or others may write it; it is never run, and is compiled again"
        return result("warn", f"{message} when needed. If this stays, delete it")
    return result("pass", "no compiled code is damaged")


def folder(home: Home) -> Json:
    nearest = next(path for path in (home.folder, *home.folder.parents) if os.path.lexists(path))
    try:
        with tempfile.TemporaryFile(dir=nearest, buffering=0) as file:
            file.write(b"probe")
        for path in (home.decisions, home.usage):
            if path.exists():
                path.open("ab").close()
    except OSError as error:
        return result(
            "fail",
            f"nothing can be written in {nearest}: {error.strerror}; make it and its files yours and "
            "writable, or free some space. Until then nothing is logged or kept across restarts",
        )
    return result("pass", f"{home.folder} is writable")


def database(home: Home) -> Json:
    path = home.database
    if os.path.exists(path) and (fault := _fault_of(path)):
        return result("fail", fault)
    if aside := sorted(path.parent.glob(f"{path.name}.corrupt-*")):
        return result("warn", f"a corrupt database was set aside as {aside[0]}; delete it to clear this")
    return result("pass", f"{path} is sound" if path.exists() else "no state yet; the first request makes it")


def _fault_of(path: Path) -> str | None:
    try:
        with closing(sqlite3.connect(path, timeout=2, isolation_level=None)) as db:
            if (verdict := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(verdict)
            if db.execute("PRAGMA user_version").fetchone()[0] > SCHEMA_VERSION:
                return f"{path} is from a newer release; upgrade tool-slimmer"
            db.executescript("BEGIN IMMEDIATE; ROLLBACK")
    except sqlite3.OperationalError as error:
        if "locked" in str(error):
            return f"{path} is locked by another process; close that, or restart Hermes"
        return f"{path} cannot be used: {error}; check its permissions and the free space"
    except sqlite3.Error as error:
        return (
            f"{path} is corrupt ({error}); delete it, or let the next request set it aside. "
            "Conversations then pick their tools again, and learning starts afresh"
        )
    return None


def index_store(home: Home) -> Json:
    if total := snapshots.total_in(snapshots.read(home.index)):
        return result("pass", f"{total} tools are indexed", {"path": str(home.index), "total_tools": total})
    if os.path.exists(home.index):
        return result("warn", f"{home.index} is damaged or empty; run `tool-slimmer index rebuild`")
    return result("pass", "no index yet; the first request makes it, and live ranking does not need it")


def aliases(home: Home) -> Json:
    if home.aliases is None:
        return result("pass", "the alias file is switched off by TOOL_SLIMMER_ALIASES_DISABLED")
    if not os.path.exists(home.aliases):
        if os.environ.get("TOOL_SLIMMER_ALIASES"):
            return result("warn", f"TOOL_SLIMMER_ALIASES names {home.aliases}, which does not exist")
        return result("pass", "no alias file; none is needed")
    try:
        return result("pass", f"{len(read_aliases(home.aliases))} aliases are read from {home.aliases}")
    except ToolSlimmerError as error:
        return result("warn", f"the alias file is ignored: {error}")


def decision_log(home: Home) -> Json:
    if not home.decisions.exists():
        return result("pass", "nothing is logged yet")
    try:
        lines = io.BytesIO(read_bytes(home.decisions)).readlines()
    except ToolSlimmerError as error:
        return result("warn", str(error))
    recent = list(enumerate(lines, 1))[-_RECENT_EVENTS:]
    if torn := [number for number, line in recent if line.strip() and not _is_json(line)]:
        return result(
            "pass",
            f"{home.decisions}, line {torn[-1]}: the line is torn, as a crash or a full disk leaves one; "
            "reports pass over it, and nothing need be done",
            {"lines": torn},
        )
    return result("pass", f"{len(lines):,} requests are logged")


def _is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def bill(home: Home) -> Json:
    try:
        found = recent_verdict(home, read_events(home, _BILLED_EVENTS))
    except ToolSlimmerError as error:
        return result("warn", str(error))
    if found and found["loss"]:
        return result("warn", f"{found['summary']} {found['loss']['message']}", found["loss"])
    return result("pass", found["summary"] if found else "no slimmed request is billed yet")


def recent_errors(home: Home) -> Json:
    try:
        events = [e for e in read_events(home, _RECENT_EVENTS) if time.time() - e.time < _RECENT_SECONDS]
    except ToolSlimmerError as error:
        return result("warn", str(error))
    errors = [str(event.metrics["error"]) for event in events if event.metrics.get("error")]
    if not errors:
        return result("pass", f"no error in the last day's {len(events)} request(s)")
    message = (
        f"{len(errors)} of the last day's {len(events)} request(s) met an error, the latest: {errors[-1]}"
    )
    return result("warn", message, dict(Counter(errors).most_common(5)))
