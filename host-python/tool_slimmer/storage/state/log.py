"""Logs in JSON Lines that many processes append to, and that stay bounded."""

from __future__ import annotations

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from ...binding.documents import dumps, encode
from ...files import locked, private_folder

#: Some 5,000 decisions. A full log becomes the previous one, so two of this size are the most kept.
LARGEST_BYTES = 8 << 20

_SETTLING_SECONDS = 0.05
_BLOCK_BYTES = 256 << 10

#: A NaN becomes null, so that a report which repeats it is still JSON.
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)


def previous(path: Path) -> Path:
    """Where the log at `path` goes when it is full."""
    return path.with_suffix(f".1{path.suffix}")


def append(path: Path, event: dict[str, Any]) -> tuple[int, int]:
    """Add `event` as one line, in one write. Returns the size of the file before and after."""
    flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
    try:
        descriptor = os.open(path, flags, 0o600)
    except FileNotFoundError:
        descriptor = os.open(private_folder(path.parent) / path.name, flags, 0o600)
    try:
        size = os.lseek(descriptor, 0, os.SEEK_END)
        # After a crash or a full disk the last line may be torn, and must not take this one with it.
        start = b"\n" if _ends_torn(descriptor, size) else b""
        written = os.write(descriptor, start + encode(dumps(event)) + b"\n")
    finally:
        os.close(descriptor)
    if size >= LARGEST_BYTES:
        # Whoever holds the lock is doing the same. Windows refuses while it is read, so a later call does it.
        with suppress(FileNotFoundError, PermissionError, TimeoutError), locked(path, 0):
            if path.stat().st_size >= LARGEST_BYTES:
                path.replace(previous(path))
    return size, size + written


def _ends_torn(descriptor: int, size: int) -> bool:
    os.lseek(descriptor, max(size - 1, 0), os.SEEK_SET)
    if os.read(descriptor, 1) in (b"", b"\n"):
        return False
    # A line that another process is writing shows a page at a time, and so looks torn for a moment.
    time.sleep(_SETTLING_SECONDS)
    return os.lseek(descriptor, 0, os.SEEK_END) == size


def read(path: Path, limit: int | None = None) -> list[dict[str, Any]]:
    """The last `limit` events, oldest first."""
    return list(islice(newest_first(path), limit))[::-1]


def newest_first(path: Path) -> Iterator[dict[str, Any]]:
    """Lines that are torn, or are not objects, are passed over."""
    for each in (path, previous(path)):
        with suppress(FileNotFoundError), each.open("rb") as file:
            end, begun = file.seek(0, os.SEEK_END), b""
            while end:
                start = file.seek(max(end - _BLOCK_BYTES, 0))
                lines = (file.read(end - start) + begun).split(b"\n")
                end, begun = start, lines.pop(0) if start else b""
                yield from (event for event in map(_parsed, reversed(lines)) if event is not None)


@contextmanager
def opened(path: Path) -> Iterator[dict[str, BinaryIO]]:
    """The log's files, oldest first, each by a mark that it keeps when it grows, is rotated or is copied."""
    with ExitStack() as stack:
        files: dict[str, BinaryIO] = {}
        # In this order a rotation in between gives one file twice. In the other it would skip one.
        for each in (path, previous(path)):
            with suppress(FileNotFoundError):
                file = stack.enter_context(each.open("rb"))
                if _is_whole(first := file.readline()):
                    files[hashlib.sha256(first.rstrip()).hexdigest()[:16]] = file
        yield dict(reversed(files.items()))


def lines_from(file: BinaryIO, offset: int) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each event from `offset` on, after the offset at which it ends. One still being written is left."""
    file.seek(offset)
    for line in file:
        if not _is_whole(line):
            return
        offset += len(line)
        if (event := _parsed(line)) is not None:
            yield offset, event


def _is_whole(line: bytes) -> bool:
    return line.endswith(b"\n") or _parsed(line) is not None


def _parsed(line: bytes) -> dict[str, Any] | None:
    try:
        event = _DECODER.decode(line.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return None
    return event if isinstance(event, dict) else None
