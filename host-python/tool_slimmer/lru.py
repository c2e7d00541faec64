"""A bounded mapping, so that a long-running process keeps a flat memory.

It is not cachetools's, because exclusions are enforced through it and must hold where no dependency has been
installed, as after `hermes plugins install` on older Hermes.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

from .locks import ForkSafeLock

K = TypeVar("K")
V = TypeVar("V")


class LruCache(Generic[K, V]):
    """Keeps the entries used last, while their weights add up to at most `size`. Safe across threads.

    `weigh` gives a value's weight as it is put, by default 1. The newest entry stays, whatever it weighs.
    """

    def __init__(self, size: int, weigh: Callable[[V], int] = lambda _: 1) -> None:
        self._room, self._weigh = size, weigh
        self._entries: OrderedDict[K, tuple[V, int]] = OrderedDict()
        self._lock = ForkSafeLock()

    def get(self, key: K) -> V | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: K, value: V) -> V:
        weight = self._weigh(value)
        with self._lock:
            self.pop(key)
            while self._entries and self._room < weight:
                self.pop(next(iter(self._entries)))
            self._entries[key] = value, weight
            self._room -= weight
            return value

    def pop(self, key: K) -> V | None:
        with self._lock:
            value, weight = self._entries.pop(key, (None, 0))
            self._room += weight
            return value

    def items(self) -> list[tuple[K, V]]:
        """The entries, the one used last first."""
        with self._lock:
            return [(key, value) for key, (value, _) in reversed(self._entries.items())]
