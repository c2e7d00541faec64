"""Private files, written so that a crash or another process never leaves half of one."""

from __future__ import annotations

import errno
import logging
import os
import shlex
import tempfile
import time
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from .packages import install_command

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


def locked(path: Path, seconds: float = 30.0) -> AbstractContextManager[object]:
    """Take a lock named after `path` against other threads and processes, until the `with` block ends.

    Raises `TimeoutError` after waiting `seconds`, since a suspended process keeps its locks.
    """
    lock = private_folder(path.parent) / f".{path.name}.lock"
    try:
        from filelock import FileLock

        return FileLock(lock, mode=0o600).acquire(seconds, poll_interval=0.005)
    except TimeoutError:
        reason = "another process holds this lock and must be resumed or ended"
        raise TimeoutError(errno.ETIMEDOUT, reason, str(lock)) from None
    except ImportError:
        # Refusing to write would lose a switch that excludes a tool. Each write is still atomic.
        logging.getLogger("tool_slimmer").warning(
            "tool-slimmer: filelock cannot be imported, so files are written without locks; run `%s`",
            shlex.join(install_command("filelock")),
        )
        return nullcontext()
