"""What a rewriter keeps between requests, and the simplest place to keep it."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Protocol

from ..locks import ForkSafeLock
from ..lru import LruCache

#: The key of the record of what tools really get called.
LEARNED = "learned"


class Record(NamedTuple):
    """One conversation, as three JSON texts. Its only words in them are server-side search queries."""

    #: The component's state.
    state: str = ""
    #: The edits of its last request, replayed if it fails.
    plan: str = ""
    #: How the model made each call that was renamed, by call id and real name, and the layout of each
    #: response in which Anthropic's server searched.
    calls: str = ""


class Store(Protocol):
    """Storage for a rewriter. Its methods may be called from any thread, and should not raise."""

    def load(self, conversation: str) -> Record:
        """The conversation's record; an empty one if it is new."""

    def save(self, conversation: str, record: Record) -> None: ...

    def get(self, key: str) -> str:
        """A value that belongs to no conversation; empty if there is none."""

    def update(self, key: str, change: Callable[[str], str]) -> None:
        """Replace a value with `change` of it, with no other update in between."""


class MemoryStore:
    """Keeps the last `size` conversations for as long as the process lives."""

    def __init__(self, size: int = 1_000) -> None:
        self._records: LruCache[str, Record] = LruCache(size)
        self._values: dict[str, str] = {}
        self._lock = ForkSafeLock()

    def load(self, conversation: str) -> Record:
        return self._records.get(conversation) or Record()

    def save(self, conversation: str, record: Record) -> None:
        self._records.put(conversation, record)

    def get(self, key: str) -> str:
        return self._values.get(key, "")

    def update(self, key: str, change: Callable[[str], str]) -> None:
        with self._lock:
            self._values[key] = change(self.get(key))
