"""Private files, written so that a crash or another process never leaves half of one."""

from __future__ import annotations

import errno
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

#: Ends the name of a file that is being written, and tells it from the user's own hidden copies.
_DRAFT = ".slimmer-draft"

#: No write takes this many seconds, so a draft of this age has lost its writer.
_ABANDONED = 3600


def cache_folder() -> Path:
    """Where what can be made again is kept: compiled code and tool vectors."""
    if chosen := os.environ.get("TOOL_SLIMMER_CACHE"):
        return Path(chosen)
    if base := os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA"):
        return Path(base) / "tool-slimmer"
    try:
        return Path.home() / ".cache" / "tool-slimmer"
    except RuntimeError:
        # A container's user may have no home. Nothing can be made under this path, so nothing is cached.
        return Path(os.devnull)


def private_folder(folder: Path) -> Path:
    """Make `folder`, for the user alone, unless it exists."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def private_file(path: Path) -> Path:
    """Make `path` an empty file for the user alone, unless it exists.

    One that exists is not opened, since closing it would drop the locks that SQLite holds in this process.
    """
    folder = private_folder(path.parent)
    with suppress(FileExistsError):
        os.close(os.open(folder / path.name, os.O_CREAT | os.O_EXCL, 0o600))
    return path


def remove_drafts(folder: Path, older_than: float | None = None) -> None:
    """Remove what killed writers left in `folder`. Give an age in seconds unless a lock keeps writers out."""
    for draft in folder.glob(f".*{_DRAFT}"):
        with suppress(OSError):
            if older_than is None or time.time() - draft.lstat().st_mtime > older_than:
                draft.unlink()


def write_atomically(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Replace `path` with `content`, or leave it as it was."""
    remove_drafts(private_folder(path.parent), _ABANDONED)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=_DRAFT)
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        draft.chmod(mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def overwrite(path: Path, content: bytes) -> None:
    """Write into a text file that cannot be replaced. It is never empty, and is put back after an error."""
    with path.open("r+b", buffering=0) as file:

        def put(wanted: bytes) -> None:
            # Blank lines cover the old end until it is cut off, for whoever reads in between.
            rest = wanted.ljust(file.seek(0, os.SEEK_END), b"\n")
            file.seek(0)
            while rest:
                rest = rest[file.write(rest) :]
            file.truncate(len(wanted))
            os.fsync(file.fileno())

        earlier = file.read()
        try:
            put(content)
        except BaseException:
            put(earlier)
            raise


@contextmanager
def locked(path: Path, seconds: float = 30.0) -> Iterator[None]:
    """Hold a lock named after `path` against other threads and processes.

    Raises `TimeoutError` after waiting `seconds`, since a suspended process keeps its locks.
    """
    lock = private_folder(path.parent) / f".{path.name}.lock"
    descriptor = os.open(lock, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        deadline = time.monotonic() + seconds
        while not _take(descriptor):
            if time.monotonic() >= deadline:
                reason = "another process holds this lock and must be resumed or ended"
                raise TimeoutError(errno.ETIMEDOUT, reason, str(lock))
            time.sleep(0.005)
        yield
    finally:
        os.close(descriptor)


def _take(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
