"""Edits config.yaml: under a lock, after a backup, all at once, and keeping its comments and other keys."""

from __future__ import annotations

import codecs
import difflib
import errno
import hashlib
import json
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files import locked, overwrite, remove_drafts, write_atomically
from ..home import Home, expanded
from ..text import decode, read_bytes
from . import environment, parse_config
from .references import restored

KEPT_BACKUPS = 20

#: The errors for a file that is mounted by itself, or whose folder cannot be written.
_IRREPLACEABLE = (errno.EBUSY, errno.EXDEV, errno.EROFS, errno.EACCES, errno.EPERM)

#: Changes the whole config in place, given as plain dicts and lists with the variables' values.
#: It may raise to call the edit off.
Change = Callable[[dict[str, Any]], object]

_SECRET = re.compile(r"""(?i)((?:key|token|secret|password|authorization)["']?\s*:\s*)[^,}\n]+""")


class UnknownBackupError(InputError):
    """The backup to restore does not exist."""


@dataclass(frozen=True)
class Edit:
    """What an edit did, or in a dry run would do."""

    path: Path
    changed: bool
    #: The file as it was; `None` if nothing was written.
    backup: Path | None = None
    #: A unified diff. It has no lines of context, since those could hold keys.
    diff: str = ""


def edit(home: Home, change: Change, dry_run: bool = False) -> Edit:
    """Apply `change` to the config. Raises `InputError`, with the file as it was, if that cannot be done."""
    if dry_run:
        return _prepare(home, change)[0]
    with _writing(home):
        planned, before, after = _prepare(home, change)
        backup = _replace(home, before, after) if planned.changed else None
        return Edit(home.config, planned.changed, backup, planned.diff)


def rollback(home: Home, backup: str | Path) -> Edit:
    """Restore one of `backups(home)`, given by path or name. The present file is backed up first."""
    given = expanded(backup)
    given = home.backups / given if given.name == str(backup) else given
    is_inside = os.path.realpath(given.parent) == os.path.realpath(home.backups)
    if is_inside and not os.path.lexists(given):
        raise UnknownBackupError(f"{given} does not exist; only the last {KEPT_BACKUPS} backups are kept")
    if not is_inside or not _pattern(home).fullmatch(given.name) or given.is_symlink():
        raise InputError(f"{backup} is not a backup of {home.config}; choose one from {home.backups}")
    with _writing(home):
        before, after = _content(home.config), read_bytes(given)
        parse_config(decode(after, given), given)
        return Edit(home.config, before != after, _replace(home, before, after) if before != after else None)


def back_up(home: Home) -> Path:
    """A backup of the config as it is now: the latest one, if that is the same."""
    with _writing(home):
        content, earlier = _content(home.config), backups(home)
        return earlier[-1] if earlier and read_bytes(earlier[-1]) == content else _keep(home, content)


def backups(home: Home) -> list[Path]:
    """The backups of this config, oldest first."""
    pattern = _pattern(home)
    named = ((pattern.fullmatch(path.name), path) for path in home.backups.glob("*.yaml"))
    dated = ((path.lstat().st_mtime_ns, match[1], int(match[2] or 0), path) for match, path in named if match)
    return [entry[-1] for entry in sorted(dated)]


def _prefix(home: Home) -> str:
    """Another file's backups have another name, so that they are never restored over Hermes's own."""
    path = os.path.realpath(home.config)
    is_usual = path == os.path.realpath(home.root / "config.yaml")
    return "config" if is_usual else f"config.{hashlib.sha256(os.fsencode(path)).hexdigest()[:8]}"


def _pattern(home: Home) -> re.Pattern[str]:
    return re.compile(rf"{re.escape(_prefix(home))}-(\d{{8}}-\d{{6}})(?:-(\d+))?\.yaml")


def _content(path: Path) -> bytes:
    return read_bytes(path) if os.path.lexists(path) else b""


@contextmanager
def _writing(home: Home) -> Iterator[None]:
    try:
        with locked(home.folder / "config"):
            # Drafts hold the config's keys, so they go at once.
            remove_drafts(Path(os.path.realpath(home.config)).parent)
            remove_drafts(home.backups)
            yield
    except OSError as error:
        fix = (
            "then try again"
            if isinstance(error, TimeoutError)
            else "check the permissions and the free space there"
        )
        raise InputError(
            f"{home.config} was not changed: {error.filename or 'the disk'}: {error.strerror}; {fix}"
        ) from error


def _prepare(home: Home, change: Change) -> tuple[Edit, bytes, bytes]:
    from .splicing import rewritten

    before = _content(path := home.config)
    text, values = decode(before, path), environment.usable(home.root)
    written = parse_config(text, path)
    try:
        # In these copies, a change to an anchored value does not show through its aliases.
        read, changed = (environment.with_values(written, values) for _ in range(2))
    except RecursionError as error:
        raise InputError(f"{path} has an anchor that refers to itself; edit it by hand") from error
    change(changed)
    edited = rewritten(text, written, restored(written, read, changed, values), path)
    lines = difflib.unified_diff(
        text.splitlines(), edited.splitlines(), str(path), str(path), n=0, lineterm=""
    )
    diff = _SECRET.sub(r"\1***", "".join(f"{line}\n" for line in lines))
    if before.startswith(codecs.BOM_UTF16_BE):  # Python's "utf-16" writes the machine's byte order.
        after = codecs.BOM_UTF16_BE + edited.encode("utf-16-be")
    else:
        after = edited.encode(json.detect_encoding(before))
    return Edit(path, edited != text, None, diff), before, after


def _replace(home: Home, before: bytes, after: bytes) -> Path:
    target = home.config.resolve()
    status = target.stat() if target.exists() else None
    if status and not (status.st_mode & 0o222 and os.access(target, os.W_OK)):
        raise InputError(f"{target} is read-only; make it writable, or edit it by hand")
    backup = _keep(home, before)
    try:
        write_atomically(target, after, status.st_mode & 0o7777 if status else 0o600)
    except OSError as error:
        if not status or error.errno not in _IRREPLACEABLE:
            raise
        overwrite(target, after)
    if status and hasattr(os, "chown"):
        with suppress(PermissionError):
            os.chown(target, status.st_uid, status.st_gid)
    return backup


def _keep(home: Home, content: bytes) -> Path:
    earlier, stem = backups(home), f"{_prefix(home)}-{time.strftime('%Y%m%d-%H%M%S')}"
    # Numbers only rise within a second, so the name of a pruned backup never comes to mean another.
    numbers = [int(path.stem[len(stem) + 1 :] or 0) for path in earlier if path.name.startswith(stem)]
    backup = home.backups / (f"{stem}-{max(numbers) + 1}.yaml" if numbers else f"{stem}.yaml")
    write_atomically(backup, content)
    for old in earlier[: -(KEPT_BACKUPS - 1)]:
        old.unlink(missing_ok=True)
    return backup
