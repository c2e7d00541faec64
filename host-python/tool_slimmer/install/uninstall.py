"""What is left to undo of `setup`. The settings stay in the config, where they do nothing."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from importlib import metadata
from pathlib import Path

from .. import packages
from ..errors import InputError
from ..files import cache_folder
from ..storage.config import read_config
from ..storage.config.changes import PLUGIN, is_enabled, switch_plugin
from ..storage.config.editing import edit
from ..storage.home import Home
from . import older, tab
from .steps import Step, profiles_with_plugin


def uninstall_steps(home: Home, *, package: bool, purge: bool) -> Iterator[Step]:
    """With `package` the distribution goes too, and with `purge` all that was stored."""
    # With an older plugin of our name in place, the entry in plugins.enabled is that plugin's.
    if not _namesakes(home) and is_enabled(read_config(home.config)):
        yield Step(f"Disable the plugin in {home.config}", partial(edit, home, switch_plugin(PLUGIN, False)))
    if tab.is_laid_down(tab.folder(home)):
        yield Step(f"Remove the dashboard tab from {tab.folder(home)}", partial(tab.remove, home))
    if tab.is_clone(home.plugins / PLUGIN):
        yield Step(f"The plugin's folder is Hermes's to remove: run `hermes plugins remove {PLUGIN}`")
    package_stays = _is_installed()
    if package and package_stays:
        if users := profiles_with_plugin(home):
            yield Step(f"The package stays, as other profiles use it: {', '.join(users)}")
        else:
            package_stays = False
            command = packages.pip_command(sys.executable, "uninstall", PLUGIN)
            yield Step(f"Uninstall the package from {sys.prefix}", partial(packages.run, command))
    for plugin in older.retired(home):
        if plugin.distribution:
            yield Step(f"setup uninstalled {plugin.label}; install it again if you want it")
        else:
            yield Step(f"Put back {plugin.label}", partial(older.bring_back, home, plugin), True)
    for plugin in _namesakes(home):
        if package_stays and plugin.is_enabled:
            yield Step(
                f"Hermes loads Tool Slimmer's package in place of {plugin.label}, which has the same name; "
                f"run `{packages.own_command(home.root, 'uninstall', '--package')}`"
            )
    if purge and home.folder.exists():
        of_proxy = ", and the proxy's conversations" if home.proxy_database.exists() else ""
        yield Step(f"Delete {home.folder} with its logs and backups{of_proxy}", partial(_purge, home), True)
    if purge and _caches():
        yield Step(f"Clear the cache in {cache_folder()}", _clear_cache, True)


def _namesakes(home: Home) -> list[older.Older]:
    return [plugin for plugin in older.find(home) if plugin.name == PLUGIN]


def _caches() -> list[Path]:
    """Our own folders in the cache. TOOL_SLIMMER_CACHE may name one that holds the user's files too."""
    folders = (cache_folder() / name for name in ("compiled", "prices", "vectors"))
    return [folder for folder in folders if folder.is_dir()]


def _clear_cache() -> None:
    for folder in _caches():
        shutil.rmtree(folder)
    with suppress(OSError):
        cache_folder().rmdir()


def _purge(home: Home) -> None:
    if kept := [plugin.aside for plugin in older.retired(home) if plugin.aside]:
        raise InputError(f"it holds the only copy of an older plugin; move or delete {kept[0]} first")
    shutil.rmtree(home.folder)


def _is_installed() -> bool:
    return any(metadata.distributions(name=PLUGIN))
