"""What is left to undo of `setup`. The settings stay in the config, where they do nothing."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator
from functools import partial
from importlib import metadata

from .. import packages
from ..errors import InputError
from ..storage.config import read_config
from ..storage.config.changes import PLUGIN, is_enabled, switch_plugin
from ..storage.config.editing import edit
from ..storage.home import Home
from . import older, tab
from .steps import Step, profiles_with_plugin


def uninstall_steps(home: Home, *, package: bool, purge: bool) -> Iterator[Step]:
    """With `package` the distribution goes too, and with `purge` all that was stored."""
    is_ours = _is_installed() or not any(plugin.name == PLUGIN for plugin in older.find(home))
    if is_ours and is_enabled(read_config(home.config)):
        yield Step(f"Disable the plugin in {home.config}", partial(edit, home, switch_plugin(PLUGIN, False)))
    if tab.is_laid_down(tab.folder(home)):
        yield Step(f"Remove the dashboard tab from {tab.folder(home)}", partial(tab.remove, home))
    if tab.is_clone(home.plugins / PLUGIN):
        yield Step(f"The plugin's folder is Hermes's to remove: run `hermes plugins remove {PLUGIN}`")
    if package and _is_installed():
        if users := profiles_with_plugin(home):
            yield Step(f"The package stays, as other profiles use it: {', '.join(users)}")
        else:
            command = packages.pip_command(sys.executable, "uninstall", PLUGIN)
            yield Step(f"Uninstall the package from {sys.prefix}", partial(packages.run, command))
    for plugin in older.retired(home):
        if plugin.distribution:
            yield Step(f"setup uninstalled {plugin.label}; install it again if you want it")
            continue
        # Under a name that both have, Hermes would load our package and not the folder.
        enable = plugin.is_enabled and not (plugin.name == PLUGIN and _is_installed())
        yield Step(f"Put back {plugin.label}", partial(older.bring_back, home, plugin, enable=enable), True)
    if purge and home.folder.exists():
        yield Step(f"Delete {home.folder} with its logs and backups", partial(_purge, home), True)


def _purge(home: Home) -> None:
    if kept := [plugin.aside for plugin in older.retired(home) if plugin.aside]:
        raise InputError(f"it holds the only copy of an older plugin; move or delete {kept[0]} first")
    shutil.rmtree(home.folder)


def _is_installed() -> bool:
    return any(metadata.distributions(name=PLUGIN))
