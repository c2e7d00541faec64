"""Finds the plugins whose jobs Tool Slimmer takes over."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from ..errors import InputError
from ..storage.changes import PLUGIN
from ..storage.config import read_config
from ..storage.home import Home

NAMES = (PLUGIN, "hermes-token-router", "hermes-tool-router", "mcp-manager", "hermes-mcp-manager")

#: Marks the dashboard files that `setup` laid down.
MARKER = ".laid-down-by-setup"


@dataclass(frozen=True)
class Older:
    """A plugin, by the `name` that Hermes enables it under: a `folder`, or an installed `distribution`."""

    name: str
    folder: Path | None = None
    distribution: str = ""

    @property
    def label(self) -> str:
        return str(self.folder) if self.folder else f"the package {self.distribution}"


def is_clone(folder: Path) -> bool:
    """Whether `folder` is this project, as `hermes plugins install` leaves it."""
    return (folder / "host-python" / "tool_slimmer").is_dir()


def is_laid_down(folder: Path) -> bool:
    return (folder / "dashboard" / MARKER).exists()


def find(home: Home) -> list[Older]:
    """The older plugins in `home` and in this Python."""
    found = []
    for point in metadata.entry_points(group="hermes_agent.plugins"):
        if point.name in NAMES and point.dist and point.module.partition(".")[0] != "tool_slimmer":
            found.append(Older(point.name, distribution=point.dist.name))
    for folder in sorted(home.plugins.glob("*")):
        name = folder.name
        with suppress(InputError):
            name = str(read_config(folder / "plugin.yaml").get("name") or name)
        is_ours = is_clone(folder) or is_laid_down(folder)
        if name in NAMES and folder.is_dir() and any(folder.iterdir()) and not is_ours:
            found.append(Older(name, folder))
    return found
