"""The plugins whose jobs Tool Slimmer takes over: finding them, setting them aside and bringing them back."""

from __future__ import annotations

import json
import shutil
import sys
import sysconfig
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from importlib import metadata
from pathlib import Path

from .. import packages
from ..errors import InputError
from ..files import private_folder, write_atomically
from ..storage.config import read_config, read_written
from ..storage.config.changes import PLUGIN, is_enabled, switch_plugin
from ..storage.config.editing import edit
from ..storage.home import Home
from . import tab

NAMES = (PLUGIN, "hermes-token-router", "hermes-tool-router", "mcp-manager", "hermes-mcp-manager")


@dataclass(frozen=True)
class Older:
    """A plugin, by the `name` that Hermes enables it under: a `folder`, or an installed `distribution`."""

    name: str
    is_enabled: bool
    folder: str = ""
    distribution: str = ""
    #: Where the folder is while it is set aside.
    aside: str = ""

    @property
    def label(self) -> str:
        return (
            f"the older plugin in {self.folder}" if self.folder else f"the older package {self.distribution}"
        )


def find(home: Home) -> list[Older]:
    """The older plugins in `home` and in this Python."""
    found, config = [], read_config(home.config)
    for point in metadata.entry_points(group="hermes_agent.plugins"):
        if point.name in NAMES and point.dist and point.module.partition(".")[0] != "tool_slimmer":
            found.append(Older(point.name, is_enabled(config, point.name), distribution=point.dist.name))
    for folder in sorted(home.plugins.glob("*")):
        name = folder.name
        with suppress(InputError):
            name = str(read_written(folder / "plugin.yaml").get("name") or name)
        is_ours = tab.is_clone(folder) or tab.is_laid_down(folder)
        if name in NAMES and folder.is_dir() and any(folder.iterdir()) and not is_ours:
            found.append(Older(name, is_enabled(config, name), folder=str(folder)))
    return found


def retire(home: Home, plugin: Older) -> None:
    """Take `plugin` out of Hermes. A folder joins the backups, since it may hold the user's config."""
    if plugin.folder:
        name = f"{Path(plugin.folder).name}-{time.strftime('%Y%m%d-%H%M%S')}"
        private_folder(home.folder)
        plugin = replace(plugin, aside=str(private_folder(home.backups) / name))
        shutil.move(plugin.folder, plugin.aside)
    else:
        packages.run(packages.pip_command(sys.executable, "uninstall", plugin.distribution))
        _mend_script()
    receipt = [asdict(each) for each in dict.fromkeys((*retired(home), plugin))]
    write_atomically(_receipt(home), json.dumps(receipt, indent=2).encode())
    if plugin.name != PLUGIN:
        edit(home, switch_plugin(plugin.name, False))


def _mend_script() -> None:
    """hermes-tool-slimmer takes its program with it, and ours of that name is the same file."""
    if ours := shutil.which(PLUGIN, path=sysconfig.get_path("scripts")):
        shared = Path(ours).with_name(f"hermes-{Path(ours).name}")
        if not shared.exists():
            shutil.copy2(ours, shared)


def bring_back(home: Home, plugin: Older) -> None:
    """Put a retired folder where it was, and enable it if it was enabled."""
    if Path(plugin.folder).exists():
        raise InputError(f"{plugin.folder} is taken; remove that, and run uninstall again")
    shutil.move(plugin.aside, plugin.folder)
    if plugin.is_enabled:
        edit(home, switch_plugin(plugin.name, True))


def retired(home: Home) -> list[Older]:
    """What `retire` took out of `home`."""
    with suppress(OSError, ValueError, TypeError, RecursionError):
        noted = [Older(**entry) for entry in json.loads(_receipt(home).read_bytes())]
        return [plugin for plugin in noted if plugin.distribution or Path(plugin.aside).exists()]
    return []


def _receipt(home: Home) -> Path:
    return home.backups / "retired-plugins.json"
