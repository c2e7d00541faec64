"""`totals.db`: the sums of the decision log for each day, and what counting needs in order to go on."""

from __future__ import annotations

import json
import sqlite3
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...files import private_file
from ...values import Json

_VERSION = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS sheets (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS progress (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS conversations (key TEXT PRIMARY KEY, value TEXT NOT NULL, seen REAL NOT NULL);
CREATE INDEX IF NOT EXISTS conversations_by_time ON conversations (seen);
PRAGMA user_version = {_VERSION};
COMMIT;
"""

#: How long to wait for another process that is counting.
_BUSY_SECONDS = 2.0


class TotalsFile:
    """One transaction, in memory if there is no `path`. Keys and values are JSON.

    It reads one state throughout and takes no lock for writing before `save`. So of two processes that count
    the same lines, both have the right figures, and only one stores them.
    """

    def __init__(self, path: Path | None) -> None:
        target = private_file(path) if path else ":memory:"
        self._db = db = sqlite3.connect(target, _BUSY_SECONDS, isolation_level=None)
        try:
            if (version := db.execute("PRAGMA user_version").fetchone()[0]) > _VERSION:
                raise sqlite3.NotSupportedError("it is from a newer release; upgrade tool-slimmer")
            if version < _VERSION:
                db.executescript(_SCHEMA)
            db.execute("BEGIN")
        except BaseException:
            db.close()
            raise

    def close(self) -> None:
        self._db.close()

    def get(self, table: str, key: object) -> Json:
        row = self._db.execute(f"SELECT value FROM {table} WHERE key = ?", (_text(key),)).fetchone()
        return dict(json.loads(row[0])) if row else {}

    def sheets_from(self, day: str) -> list[Any]:
        """Pairs of a key, which is a list that begins with the day, and a sheet."""
        query = "SELECT group_concat('[' || key || ',' || value || ']') FROM sheets WHERE key >= ?"
        # In one document each name is made once, and not once for every sheet.
        rows = self._db.execute(query, (f'["{day}',)).fetchone()[0]
        return list(json.loads(f"[{rows or ''}]"))

    def save(
        self,
        progress: Json,
        sheets: Iterable[tuple[object, Json]],
        conversations: Iterable[tuple[str, Json]],
        idle_since: float,
    ) -> None:
        """All or nothing. Conversations last `seen` before `idle_since` are dropped."""
        db = self._db
        db.execute("REPLACE INTO progress VALUES (?, ?)", (_text(""), _text(progress)))
        db.executemany("REPLACE INTO sheets VALUES (?, ?)", ((_text(key), _text(row)) for key, row in sheets))
        kept = (
            (_text(key), _text(row), row["seen"]) for key, row in conversations if row["seen"] >= idle_since
        )
        db.executemany("REPLACE INTO conversations VALUES (?, ?, ?)", kept)
        db.execute("DELETE FROM conversations WHERE seen < ?", (idle_since,))
        db.execute("COMMIT")


def set_aside(path: Path) -> None:
    """Rename a damaged file, so that a new one can be made and nothing is destroyed."""
    with suppress(OSError):
        path.rename(f"{path}.corrupt-{time.time_ns()}")


def _text(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
