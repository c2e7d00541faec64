"""Where the files are."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Home:
    """The files of one Hermes home, which is one Hermes profile."""

    root: Path
    config: Path

    @classmethod
    def find(cls, root: Path | None = None, config: Path | None = None) -> Home:
        """The home at `root`, else at `$HERMES_HOME`, else where Hermes keeps it by default."""
        if root is None:
            local = os.environ.get("LOCALAPPDATA") if sys.platform == "win32" else None
            default = Path(local, "hermes") if local else Path.home() / ".hermes"
            root = Path(os.environ.get("HERMES_HOME", "").strip() or default).expanduser()
        return cls(root, Path(config or os.environ.get("HERMES_CONFIG") or root / "config.yaml").expanduser())

    @property
    def folder(self) -> Path:
        """Tool Slimmer's own folder."""
        return self.root / "tool-slimmer"

    @property
    def database(self) -> Path:
        return self.folder / "state.db"

    @property
    def decisions(self) -> Path:
        return self.folder / "decisions.jsonl"
