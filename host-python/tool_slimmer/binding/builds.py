"""The private cache of compiled code. That code runs unchecked, so it must be whole and the user's own."""

from __future__ import annotations

import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path

from ..files import cache_folder, write_atomically

_KEPT = 4


def folder() -> Path:
    return cache_folder() / "compiled"


def path_of(wasm: bytes, compact: bool) -> Path:
    # The interpreter is part of the key because each has its own wasmtime, whose code others refuse.
    key = hashlib.sha256(wasm + f"{sys.prefix} {compact}".encode()).hexdigest()
    return folder() / f"{key[:32]}.cwasm"


def read(path: Path) -> bytes | None:
    """The code, if it is whole and nobody else could have written it."""
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        if sys.platform != "win32" and (status.st_uid != os.getuid() or status.st_mode & 0o022):
            return None
        checksum, code = file.read(32), file.read()
    return code if hashlib.sha256(code).digest() == checksum else None


def save(path: Path, code: bytes) -> None:
    write_atomically(path, hashlib.sha256(code).digest() + code)
    for old in sorted(path.parent.glob("*.cwasm"), key=lambda build: build.stat().st_mtime)[:-_KEPT]:
        old.unlink()


def damaged() -> list[Path]:
    """The builds that will not be run, and are replaced when next needed."""
    found = []
    for path in sorted(folder().glob("*.cwasm")):
        with suppress(OSError):
            if read(path) is None:
                found.append(path)
    return found
