"""Where the files are."""

from __future__ import annotations

import os
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

from ..errors import InputError
from ..values import as_boolean


def expanded(path: str | Path) -> Path:
    """`path` with its `~` written out. `Path.expanduser` would raise on a slip such as `~.hermes`."""
    return Path(os.path.expanduser(path))


def process_root() -> Path:
    """`$HERMES_HOME`, else Hermes's default. A running Hermes works there, whichever profile is active."""
    local = os.environ.get("LOCALAPPDATA") if sys.platform == "win32" else None
    default = Path(local, "hermes") if local else Path.home() / ".hermes"
    return expanded(os.environ.get("HERMES_HOME", "").strip() or default)


def _platform_folders() -> tuple[Path, Path]:
    """Where programs keep their state, and their settings."""
    names, defaults = ("XDG_STATE_HOME", "XDG_CONFIG_HOME"), ("~/.local/state", "~/.config")
    if sys.platform == "win32":
        names, defaults = ("LOCALAPPDATA", "APPDATA"), ("~/AppData/Local", "~/AppData/Roaming")
    elif sys.platform == "darwin":
        defaults = ("~/Library/Application Support", "~/Library/Application Support")
    state, settings = (expanded(os.environ.get(name) or defaults[at]) for at, name in enumerate(names))
    return state, settings


def _default_root() -> Path:
    """Hermes's, unless there is no sign of Hermes nor of data in its place."""
    root = process_root()
    is_in_use = os.environ.get("HERMES_HOME", "").strip() or os.path.exists(root)
    if (
        is_in_use
        or "hermes_constants" in sys.modules
        or find_spec("hermes_constants")
        or shutil.which("hermes")
    ):
        return _active_profile(root)
    return _platform_folders()[0]


def _settings_folder(root: Path) -> Path:
    state, settings = _platform_folders()
    return settings / "tool-slimmer" if root == state else root


def _active_profile(root: Path) -> Path:
    """The profile that `hermes profile use` chose, as plain `hermes` would work in it."""
    with suppress(OSError, ValueError):
        name = (root / "active_profile").read_text(encoding="utf-8").strip()
        if name and (root / "profiles" / name).is_dir():
            return root / "profiles" / name
    return root


@dataclass(frozen=True)
class Home:
    """The files of one Hermes home, which is one Hermes profile."""

    root: Path
    config: Path

    @classmethod
    def find(cls, root: Path | None = None, config: Path | None = None) -> Home:
        """The home at `root`, else Hermes's active profile, else the platform's usual folders."""
        root = root or _default_root()
        chosen = config or os.environ.get("HERMES_CONFIG")
        return cls(root, expanded(chosen or _settings_folder(root) / "config.yaml"))

    def profiles(self) -> dict[str, Path]:
        """The root of each profile of this Hermes, by name."""
        base = self.root.parents[1] if self.root.parent.name == "profiles" else self.root
        return {
            "default": base,
            **{path.name: path for path in sorted(base.glob("profiles/*")) if path.is_dir()},
        }

    def profile(self, name: str) -> Path:
        """The root of one of them."""
        if (root := (known := self.profiles()).get(name.strip().lower())) is None:
            raise InputError(f"Hermes has no profile {name}; choose one of {', '.join(known)}")
        return root

    @property
    def folder(self) -> Path:
        """Tool Slimmer's own folder."""
        return self.root / "tool-slimmer"

    @property
    def database(self) -> Path:
        return self.folder / "state.db"

    @property
    def proxy_database(self) -> Path:
        """Apart from `database`, so that a busy proxy never evicts Hermes's conversations."""
        return self.folder / "proxy.db"

    @cached_property
    def decisions(self) -> Path:
        return self.folder / "decisions.jsonl"

    @property
    def totals(self) -> Path:
        """Apart from `database`, so that counting never keeps a request waiting."""
        return self.folder / "totals.db"

    @property
    def usage(self) -> Path:
        return self.folder / "actual_usage.jsonl"

    @property
    def index(self) -> Path:
        return self.folder / "tool_index.json"

    @property
    def backups(self) -> Path:
        return self.folder / "backups"

    @property
    def plugins(self) -> Path:
        """Where Hermes looks for plugin folders and their dashboard tabs."""
        return self.root / "plugins"

    @cached_property
    def aliases(self) -> Path | None:
        """The alias file, which need not exist; `None` if it is switched off."""
        if as_boolean(os.environ.get("TOOL_SLIMMER_ALIASES_DISABLED")):
            return None
        chosen = os.environ.get("TOOL_SLIMMER_ALIASES", "").strip()
        return expanded(chosen) if chosen else _settings_folder(self.root) / "tool-slimmer-it-aliases.yaml"
