"""A lock that survives `fork`."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_all: weakref.WeakSet[ForkSafeLock] = weakref.WeakSet()


class ForkSafeLock:
    """A re-entrant lock that is free again in a forked child, where the thread that held it is gone.

    `on_fork`, a bound method, is called in the child to discard what that thread may have left half done.
    """

    def __init__(self, on_fork: Callable[[], None] | None = None) -> None:
        self._lock = threading.RLock()
        self._on_fork = weakref.WeakMethod(on_fork) if on_fork else None
        _all.add(self)

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    @contextmanager
    def if_free(self) -> Iterator[bool]:
        """Hold it if that takes no waiting, and say whether it did."""
        is_held = self._lock.acquire(blocking=False)
        try:
            yield is_held
        finally:
            if is_held:
                self._lock.release()

    def _reset(self) -> None:
        self._lock = threading.RLock()
        if self._on_fork and (on_fork := self._on_fork()):
            on_fork()


def _reset_all() -> None:
    for lock in list(_all):
        lock._reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_all)
