"""Keeps conversations in SQLite, so that they outlive a process and are shared between processes."""

from __future__ import annotations

import logging
import os
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from ...binding.documents import encode
from ...files import locked, private_file
from ...locks import ForkSafeLock
from ...lru import LruCache
from ...rewriting.store import OF_A_CALLER, MemoryStore, Record, bytes_of
from ..home import Home

logger = logging.getLogger("tool_slimmer")

T = TypeVar("T")
_Row = tuple[str, float, str, str, str]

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
_SAVE_UNLESS_OVERTAKEN = """
INSERT INTO conversations VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
SET updated = excluded.updated, state = excluded.state, plan = excluded.plan, calls = excluded.calls
WHERE updated < excluded.updated
"""
_DELETE_UNLESS_OVERTAKEN = "DELETE FROM conversations WHERE id = ? AND updated < ?"
#: A fact has no time of its own, so a changed one takes the highest rowid.
_SWAP = """
INSERT INTO facts VALUES (?, ?) ON CONFLICT (key) DO UPDATE
SET value = excluded.value, rowid = (SELECT max(rowid) + 1 FROM facts) WHERE value = ?
"""
_DELETE_OLDEST = """
DELETE FROM conversations WHERE rowid IN (SELECT rowid FROM conversations ORDER BY updated LIMIT 4)
AND updated < (SELECT max(updated) FROM conversations)
"""
_DELETE_IDLE_CALLERS = f"""
DELETE FROM facts WHERE rowid IN (SELECT id FROM (
    SELECT rowid AS id, sum(2 * length(key) + length(value)) OVER (ORDER BY rowid DESC) AS total
    FROM facts WHERE key GLOB '*{OF_A_CALLER}'
) WHERE total > ?)
"""

#: A provider's cache is long gone by then, so a pruned conversation only picks its tools again.
KEPT_DAYS = 30
#: The size of the whole file, and how much of it may be what is learned of a transport's callers.
KEPT_BYTES = 256 << 20
KEPT_BYTES_OF_CALLERS = 16 << 20
_BYTES_BETWEEN_PRUNING = 1 << 20

#: What memory keeps: the latest records, in case the file cannot be read, and those that it has not taken.
_STAND_IN_BYTES, _UNSAVED_BYTES = 2 << 20, 32 << 20

#: How long a request may wait for another process, and how long a failing file is then left alone.
_BUSY_SECONDS = 0.5
_REST_SECONDS = 5.0
#: How long it may wait while another process makes the file, which takes several writes to the disk.
_CREATING_SECONDS = 2.0

_NOT_OURS = "it is not a database of Tool Slimmer's, so it is left as it is; name another file, or move it"


class SqliteStore:
    """A `Store` in one private file. While that is locked, full, damaged or not ours, memory stands in."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        #: Why the file last failed, until it next works.
        self.fault: str | None = None
        self._memory = MemoryStore(most_bytes=_STAND_IN_BYTES)
        #: The rows that the file has not taken yet.
        self._unsaved: LruCache[str, _Row] = LruCache(_UNSAVED_BYTES, lambda row: bytes_of(*row[2:]))
        self._connection: sqlite3.Connection | None = None
        self._opened: object = None
        self._inherited: list[sqlite3.Connection | None] = []
        self._lock = ForkSafeLock(self._after_fork)
        self._updating = ForkSafeLock()
        self._resting_until = {"read": 0.0, "write": 0.0}
        #: By what prunes each table, which it also does at the first write.
        self._unpruned_bytes: defaultdict[object, int] = defaultdict(lambda: _BYTES_BETWEEN_PRUNING)

    def load(self, conversation: str) -> Record:
        key, query = _storable(conversation), "SELECT * FROM conversations WHERE id = ?"
        unsaved = self._unsaved.get(key)
        stored = self._read(lambda db: db.execute(query, (key,)).fetchone())
        row = max(filter(None, (unsaved, stored)), key=lambda row: row[1], default=None)
        return Record(*row[2:5]) if row else self._memory.load(conversation)

    def save(self, conversation: str, record: Record) -> None:
        key, state, plan, calls = map(_storable, (conversation, *record))
        row = (key, time.time(), state, plan, calls)

        def write(db: sqlite3.Connection) -> bool:
            if any(record):
                db.execute("REPLACE INTO conversations VALUES (?, ?, ?, ?, ?)", row)
            else:
                db.execute("DELETE FROM conversations WHERE id = ?", (key,))
            self._unsaved.pop(key)
            for earlier, late in self._unsaved.items():
                if any(late[2:]):
                    db.execute(_SAVE_UNLESS_OVERTAKEN, late)
                else:
                    db.execute(_DELETE_UNLESS_OVERTAKEN, late[:2])
                self._unsaved.pop(earlier)
            self._grew(db, bytes_of(*record), _prune_conversations)
            return True

        self._memory.save(conversation, record)
        if not self._attempt("write", write):
            self._unsaved.put(key, row)

    def get(self, key: str) -> str:
        value = self._fact(key)
        return self._memory.get(key) if value is None else value

    def update(self, key: str, change: Callable[[str], str]) -> None:
        with self._updating:
            written = self._swap(key, change)
            self._memory.update(key, change if written is None else lambda _: written)

    def close(self) -> None:
        """Close the file. The next call opens it again."""
        with self._lock:
            connection, self._connection = self._connection, None
            if connection:
                with suppress(sqlite3.Error):
                    connection.close()

    def _fact(self, key: str) -> str | None:
        query = "SELECT coalesce((SELECT value FROM facts WHERE key = ?), '')"
        return self._read(lambda db: str(db.execute(query, (_storable(key),)).fetchone()[0]))

    def _swap(self, key: str, change: Callable[[str], str]) -> str | None:
        """The value as the file now has it, or `None` if that fails.

        `change` runs outside any transaction, and again if another process was quicker. A lock held
        meanwhile would keep every process waiting for this thread's turn at the interpreter.
        """

        def swap(db: sqlite3.Connection) -> int:
            swapped = db.execute(_SWAP, (_storable(key), value, before)).rowcount
            self._grew(db, max(len(key) + len(value) - len(before or ""), 0), _prune_callers)
            return swapped

        while (before := self._fact(key)) is not None:
            value = _storable(change(before))
            if value == before:
                return value
            if (swapped := self._attempt("write", swap)) != 0:
                return value if swapped else None
        return None

    def _grew(self, db: sqlite3.Connection, added: int, prune: Callable[[sqlite3.Connection], None]) -> None:
        self._unpruned_bytes[prune] += added
        if self._unpruned_bytes[prune] >= _BYTES_BETWEEN_PRUNING:
            self._unpruned_bytes[prune] = 0
            # A write that went through must not be reported as failed, and done again, for this.
            with suppress(sqlite3.OperationalError):
                prune(db)

    def _read(self, query: Callable[[sqlite3.Connection], T]) -> T | None:
        result = self._attempt("read", query)
        if result is None and self._connection is None:
            # The usual way to open the file must write beside it, which a full or read-only disk refuses.
            address = f"{self.path.absolute().as_uri()}?mode=ro&immutable=1"
            with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as db:
                if db.execute("PRAGMA user_version").fetchone()[0] == SCHEMA_VERSION:
                    return query(db)
        return result

    def _attempt(self, kind: str, action: Callable[[sqlite3.Connection], T]) -> T | None:
        with self._lock:
            if time.monotonic() < self._resting_until[kind]:
                return None
            if self._opened != _identity(self.path):
                # Another process has set the file aside, or the user has deleted it.
                self.close()
            try:
                result = action(self._connection or self._connect())
            except (sqlite3.Error, OSError) as error:
                self._fail(kind, error)
                return None
            self.fault = None if kind == "write" else self.fault
            return result

    def _connect(self) -> sqlite3.Connection:
        self._opened = _identity(private_file(self.path))
        db = sqlite3.connect(self.path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            names = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
            if names and "conversations_by_age" not in names:
                raise sqlite3.NotSupportedError(_NOT_OURS)
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > SCHEMA_VERSION:
                raise sqlite3.NotSupportedError("it is from a newer release; upgrade tool-slimmer")
            if version < SCHEMA_VERSION:
                # SQLite does not wait for others when it switches the journal mode.
                with locked(self.path, _CREATING_SECONDS):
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
        # Python raises the base class itself only for a file that is damaged or is no database.
        is_damaged = type(error) is sqlite3.DatabaseError
        home = Home.find(self.path.parent.parent)
        is_ours = self._connection is not None or self.path in (home.database, home.proxy_database)
        self.fault = f"{self.path} cannot be used: {_NOT_OURS if is_damaged and not is_ours else error}"
        logger.warning("tool-slimmer: %s; keeping state in memory for now", self.fault)
        if is_damaged and is_ours and self._set_aside():
            return
        # What cannot be opened or read cannot be written either, and trying would make a request wait twice.
        is_readable = kind == "write" and self._connection is not None
        for resting in ("write",) if is_readable else ("read", "write"):
            self._resting_until[resting] = time.monotonic() + _REST_SECONDS

    def _set_aside(self) -> bool:
        """Rename a damaged file, so that a new one can be made and nothing is destroyed."""
        self.close()
        aside = f"{self.path}.corrupt-{time.time_ns()}"
        try:
            with locked(self.path, _CREATING_SECONDS):
                # Another process may have done so first, and begun a sound one.
                for suffix in ("-wal", "-shm", "") if self._opened == _identity(self.path) else ():
                    with suppress(FileNotFoundError):
                        os.rename(f"{self.path}{suffix}", f"{aside}{suffix}")
        except OSError:
            return False
        return True

    def _after_fork(self) -> None:
        # A connection must be neither used nor closed on the other side of a fork.
        self._inherited.append(self._connection)
        self._connection = None


def _identity(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _storable(text: str) -> str:
    """`text` without lone surrogates, which SQLite refuses."""
    return text if text.isascii() else encode(text).decode()


def _prune_callers(db: sqlite3.Connection) -> None:
    db.execute(_DELETE_IDLE_CALLERS, (KEPT_BYTES_OF_CALLERS,))


def _prune_conversations(db: sqlite3.Connection) -> None:
    db.execute("DELETE FROM conversations WHERE updated < ?", (time.time() - KEPT_DAYS * 86_400,))
    while _used_bytes(db) > KEPT_BYTES and db.execute(_DELETE_OLDEST).rowcount:
        pass


def _used_bytes(db: sqlite3.Connection) -> int:
    pages, free, size = (
        int(db.execute(f"PRAGMA {name}").fetchone()[0])
        for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * size
