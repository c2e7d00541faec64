"""Logs in JSON Lines that many processes append to, and that stay bounded."""

from __future__ import annotations

import json
import os
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...binding.documents import dumps, encode
from ...files import locked, private_folder

#: Some 5,000 decisions. A full log becomes the previous one, so two of this size are the most kept.
LARGEST_BYTES = 8 << 20

_SETTLING_SECONDS = 0.05


def previous(path: Path) -> Path:
    """Where the log at `path` goes when it is full."""
    return path.with_suffix(f".1{path.suffix}")


def append(path: Path, event: dict[str, Any]) -> None:
    """Add `event` as one line, in one write."""
    flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
    try:
        descriptor = os.open(path, flags, 0o600)
    except FileNotFoundError:
        descriptor = os.open(private_folder(path.parent) / path.name, flags, 0o600)
    try:
        size = os.lseek(descriptor, 0, os.SEEK_END)
        # After a crash or a full disk the last line may be torn, and must not take this one with it.
        start = b"\n" if _ends_torn(descriptor, size) else b""
        os.write(descriptor, start + encode(dumps(event)) + b"\n")
    finally:
        os.close(descriptor)
    if size >= LARGEST_BYTES:
        # Whoever holds the lock is doing the same.
        with suppress(FileNotFoundError, TimeoutError), locked(path, 0):
            if path.stat().st_size >= LARGEST_BYTES:
                path.replace(previous(path))


def _ends_torn(descriptor: int, size: int) -> bool:
    os.lseek(descriptor, max(size - 1, 0), os.SEEK_SET)
    if os.read(descriptor, 1) in (b"", b"\n"):
        return False
    # A line that another process is writing shows a page at a time, and so looks torn for a moment.
    time.sleep(_SETTLING_SECONDS)
    return os.lseek(descriptor, 0, os.SEEK_END) == size


def read(path: Path, limit: int | None = None) -> list[dict[str, Any]]:
    """The last `limit` events, oldest first. Lines that are torn, or are not objects, are passed over.

    A NaN becomes null, so that a report which repeats it is still JSON.
    """
    events: deque[dict[str, Any]] = deque()
    for file in (path, previous(path)):
        with suppress(FileNotFoundError):
            for line in reversed(file.read_bytes().splitlines()):
                if len(events) == limit:
                    return list(events)
                with suppress(ValueError, RecursionError):
                    if isinstance(event := json.loads(line, parse_constant=lambda _: None), dict):
                        events.appendleft(event)
    return list(events)
