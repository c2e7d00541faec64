"""Keeps the vectors of tools' passages on disk. Those of messages never come here."""

from __future__ import annotations

import hashlib
import logging
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress

from ..binding.documents import encode
from ..files import cache_folder, private_file

logger = logging.getLogger("tool_slimmer")

#: About 100 MB of MiniLM vectors, and more than the largest catalog has.
_KEPT_VECTORS = 60_000

#: How long a read waits for another process. Writes come in many batches, and so do not wait at all.
_BUSY_SECONDS = 0.25


def _key(text: str) -> bytes:
    return hashlib.sha256(encode(text)).digest()[:16]


class VectorCache:
    """The vectors of one encoder, by text. It is only a cache: when it fails, they are made again."""

    def __init__(self, encoder: str) -> None:
        self._path = cache_folder() / "vectors" / f"{_key(encoder).hex()}.db"

    def read(self, texts: Sequence[str]) -> dict[str, bytes]:
        found = {}
        with suppress(sqlite3.Error, OSError), self._open(_BUSY_SECONDS) as db:
            for text in texts:
                if row := db.execute("SELECT vector FROM vectors WHERE key = ?", (_key(text),)).fetchone():
                    found[text] = row[0]
        return found

    def write(self, vectors: Mapping[str, bytes]) -> None:
        try:
            with self._open(0) as db:
                db.executemany(
                    "REPLACE INTO vectors VALUES (?, ?)", [(_key(t), v) for t, v in vectors.items()]
                )
                db.execute(
                    "DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?",
                    (_KEPT_VECTORS,),
                )
        except (sqlite3.Error, OSError) as error:
            logger.info("tool-slimmer: tool vectors are not cached in %s: %s", self._path, error)
            if type(error) is sqlite3.DatabaseError:
                self.clear()

    def clear(self) -> None:
        with suppress(OSError):
            self._path.unlink()

    @contextmanager
    def _open(self, timeout: float) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(private_file(self._path), timeout)) as db, db:
            db.execute("PRAGMA synchronous = OFF")
            db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")
            yield db
