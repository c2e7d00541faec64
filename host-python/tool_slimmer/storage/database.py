"""Keeps conversations in SQLite, so that they outlive a process and are shared between processes."""

from __future__ import annotations

import logging
import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from ..files import locked, private_folder
from ..locks import ForkSafeLock
from ..recent import Recent
from ..rewriting.store import MemoryStore, Record

logger = logging.getLogger("tool_slimmer")

T = TypeVar("T")

SCHEMA_VERSION = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS conversations (
    id TEXT PRIMARY KEY, updated REAL NOT NULL, state TEXT NOT NULL, plan TEXT NOT NULL, calls TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS conversations_by_age ON conversations (updated);
CREATE TABLE IF NOT EXISTS facts (key TEXT PRIMARY KEY, value TEXT NOT NULL);
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""

#: A provider's cache is long gone by then, so a pruned conversation only picks its tools again.
KEPT_DAYS = 30
KEPT_CONVERSATIONS = 5_000
_SAVES_BETWEEN_PRUNING = 500

#: How long a request may wait for another process, and how long a failing file is then left alone.
_BUSY_SECONDS = 0.5
_REST_SECONDS = 5.0


class SqliteStore:
    """A `Store` in one private file. While that is locked, full or damaged, memory stands in for it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        #: Why the file last failed, until it next works.
        self.fault: str | None = None
        self._memory = MemoryStore(256)
        self._unsaved: Recent[str, Record] = Recent(1_000)
        self._connection: sqlite3.Connection | None = None
        self._inherited: list[sqlite3.Connection | None] = []
        self._lock = ForkSafeLock(self._after_fork)
        self._resting_until = {"read": 0.0, "write": 0.0}
        self._saves = 0

    def load(self, conversation: str) -> Record:
        query = "SELECT state, plan, calls FROM conversations WHERE id = ?"
        if unsaved := self._unsaved.get(conversation):
            return unsaved
        row = self._attempt("read", lambda db: db.execute(query, (conversation,)).fetchone())
        return Record(*row) if row else self._memory.load(conversation)

    def save(self, conversation: str, record: Record) -> None:
        def write(db: sqlite3.Connection) -> bool:
            db.execute(
                "REPLACE INTO conversations VALUES (?, ?, ?, ?, ?)", (conversation, time.time(), *record)
            )
            if self._saves % _SAVES_BETWEEN_PRUNING == 0:
                _prune(db)
            self._saves += 1
            return True

        self._memory.save(conversation, record)
        if self._attempt("write", write):
            self._unsaved.pop(conversation)
        else:
            self._unsaved.put(conversation, record)

    def get(self, key: str) -> str:
        value = self._attempt("read", lambda db: _fact(db, key))
        return self._memory.get(key) if value is None else value

    def update(self, key: str, change: Callable[[str], str]) -> None:
        def write(db: sqlite3.Connection) -> str:
            with db:
                db.execute("BEGIN IMMEDIATE")
                value = change(before := _fact(db, key))
                if value != before:
                    db.execute("REPLACE INTO facts VALUES (?, ?)", (key, value))
                return value

        written = self._attempt("write", write)
        self._memory.update(key, change if written is None else lambda _: written)

    def close(self) -> None:
        """Close the file. The next call opens it again."""
        with self._lock:
            connection, self._connection = self._connection, None
            if connection:
                with suppress(sqlite3.Error):
                    connection.close()

    def _attempt(self, kind: str, action: Callable[[sqlite3.Connection], T]) -> T | None:
        with self._lock:
            if time.monotonic() < self._resting_until[kind]:
                return None
            try:
                result = action(self._connection or self._connect())
            except (sqlite3.Error, OSError) as error:
                self._fail(kind, error)
                return None
            self.fault = None if kind == "write" else self.fault
            return result

    def _connect(self) -> sqlite3.Connection:
        # Closing any descriptor of the file drops this process's locks on it, so it is opened only if new.
        with suppress(FileExistsError):
            os.close(
                os.open(private_folder(self.path.parent) / self.path.name, os.O_CREAT | os.O_EXCL, 0o600)
            )
        db = sqlite3.connect(self.path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > SCHEMA_VERSION:
                raise sqlite3.NotSupportedError("it is from a newer release; upgrade tool-slimmer")
            if version < SCHEMA_VERSION:
                # SQLite does not wait for others when it switches the journal mode.
                with locked(self.path):
                    db.execute("PRAGMA journal_mode = WAL")
                    db.executescript(_SCHEMA)
            db.execute("PRAGMA synchronous = NORMAL")
            db.execute("PRAGMA journal_size_limit = 8388608")
        except BaseException:
            db.close()
            raise
        self._connection = db
        return db

    def _fail(self, kind: str, error: Exception) -> None:
        self.fault = f"{self.path} cannot be used: {error}"
        logger.warning("tool-slimmer: %s; keeping state in memory for now", self.fault)
        # Python raises the base class itself only for a file that is damaged or is no database.
        if type(error) is sqlite3.DatabaseError and self._set_aside():
            return
        self._resting_until[kind] = time.monotonic() + _REST_SECONDS

    def _set_aside(self) -> bool:
        """Rename a damaged file, so that a new one can be made and nothing is destroyed."""
        self.close()
        aside = f"{self.path.name}.corrupt-{time.time_ns()}"
        try:
            for suffix in ("-wal", "-shm", ""):
                with suppress(FileNotFoundError):
                    self.path.with_name(self.path.name + suffix).rename(self.path.with_name(aside + suffix))
        except OSError:
            return False
        return True

    def _after_fork(self) -> None:
        # A connection must be neither used nor closed on the other side of a fork.
        self._inherited.append(self._connection)
        self._connection = None


def _fact(db: sqlite3.Connection, key: str) -> str:
    row = db.execute("SELECT value FROM facts WHERE key = ?", (key,)).fetchone()
    return str(row[0]) if row else ""


def _prune(db: sqlite3.Connection) -> None:
    db.execute("DELETE FROM conversations WHERE updated < ?", (time.time() - KEPT_DAYS * 86_400,))
    oldest = "SELECT rowid FROM conversations ORDER BY updated DESC LIMIT -1 OFFSET ?"
    db.execute(f"DELETE FROM conversations WHERE rowid IN ({oldest})", (KEPT_CONVERSATIONS,))
