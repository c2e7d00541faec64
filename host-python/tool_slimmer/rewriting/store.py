"""What a rewriter keeps between requests, and the simplest place to keep it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import NamedTuple, Protocol

from ..locks import ForkSafeLock
from ..lru import LruCache

#: The key of the record of what tools really get called.
LEARNED = "learned"
#: Ends the key of one caller's such record. Callers come without number, so stores evict these values alone.
OF_A_CALLER = f" {LEARNED}"

#: About what an entry takes in memory beside its texts: the key, and its place in the cache.
_ENTRY_BYTES = 400


class Record(NamedTuple):
    """One conversation, as three JSON texts. Its only words in them are server-side search queries."""

    #: The component's state.
    state: str = ""
    #: For a transport, its memo of the conversation.
    plan: str = ""
    #: How the model made each call that was renamed, by call id and real name, and the layout of each
    #: response in which Anthropic's server searched.
    calls: str = ""


class Store(Protocol):
    """Storage for a rewriter. Its methods may be called from any thread, and should not raise."""

    def load(self, conversation: str) -> Record:
        """The conversation's record; an empty one if it is new."""

    def save(self, conversation: str, record: Record) -> None:
        """Replace the conversation's record. An empty one deletes it."""

    def get(self, key: str) -> str:
        """A value that belongs to no conversation; empty if there is none."""

    def update(self, key: str, change: Callable[[str], str]) -> None:
        """Replace a value with `change` of it, with no other update in between."""


def bytes_of(*texts: str) -> int:
    """The memory that a cache's entry with these texts takes."""
    return _ENTRY_BYTES + sum(map(sys.getsizeof, texts))


class MemoryStore:
    """Keeps the last `size` conversations, or without a `size` the last `most_bytes` of them.

    What is learned of the callers of a transport takes up to a quarter of `most_bytes` more.
    """

    def __init__(self, size: int | None = None, *, most_bytes: int = 128 << 20) -> None:
        self._records: LruCache[str, Record] = (
            LruCache(most_bytes, lambda record: bytes_of(*record)) if size is None else LruCache(size)
        )
        self._of_callers: LruCache[str, str] = LruCache(most_bytes // 4, bytes_of)
        self._values: dict[str, str] = {}
        self._lock = ForkSafeLock()

    def load(self, conversation: str) -> Record:
        return self._records.get(conversation) or Record()

    def save(self, conversation: str, record: Record) -> None:
        if any(record):
            self._records.put(conversation, record)
        else:
            self._records.pop(conversation)

    def get(self, key: str) -> str:
        return (self._of_callers if key.endswith(OF_A_CALLER) else self._values).get(key) or ""

    def update(self, key: str, change: Callable[[str], str]) -> None:
        with self._lock:
            value = change(self.get(key))
            if key.endswith(OF_A_CALLER):
                self._of_callers.put(key, value)
            else:
                self._values[key] = value
