"""The files of the dashboard's tab. Hermes looks for them in its plugins folder, never in a package."""

from __future__ import annotations

import shutil
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from ..files import write_atomically
from ..storage.config.changes import PLUGIN
from ..storage.home import Home

SOURCE = Path(__file__).parents[1] / "dashboard" / "plugin"

#: Marks the files as ours to replace and to remove.
_MARKER = ".laid-down-by-setup"


def is_clone(folder: Path) -> bool:
    """Whether a plugin's `folder` is this project, as `hermes plugins install` leaves it."""
    return (folder / "host-python" / "tool_slimmer").is_dir()


def is_laid_down(folder: Path) -> bool:
    return (folder / "dashboard" / _MARKER).exists()


def folder(home: Home) -> Path:
    """The plugin folder that has, or is to have, the tab."""
    usual = home.plugins / PLUGIN
    # A clone's `dashboard` is a link to SOURCE, which git on Windows writes as a file of text.
    return home.plugins / f"{PLUGIN}-tab" if is_clone(usual) and not (usual / "dashboard").is_dir() else usual


def _files(root: Path) -> dict[Path, bytes]:
    paths = (path for path in root.rglob("*") if path.is_file() and path.name != _MARKER)
    return {path.relative_to(root): path.read_bytes() for path in paths if path.suffix != ".pyc"}


def is_current(home: Home) -> bool:
    """Whether the dashboard would show this release's tab."""
    place = folder(home)
    with suppress(OSError):
        return is_clone(place) or (is_laid_down(place) and _files(place / "dashboard") == _files(SOURCE))
    return False


def lay_down(home: Home) -> None:
    target, wanted = folder(home) / "dashboard", _files(SOURCE)
    if not wanted:
        raise InputError(f"{SOURCE} is missing; reinstall tool-slimmer")
    target.mkdir(parents=True, exist_ok=True)
    (target / _MARKER).touch()
    for name, content in wanted.items():
        write_atomically(target / name, content, 0o644)
    for name in _files(target).keys() - wanted.keys():
        (target / name).unlink()


def remove(home: Home) -> None:
    place = folder(home)
    shutil.rmtree(place / "dashboard")
    if not any(place.iterdir()):
        place.rmdir()
