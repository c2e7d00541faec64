"""What `setup` has left to do in a home. A second run finds nothing."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from functools import partial
from importlib import invalidate_caches

from .. import packages
from ..binding import engine
from ..storage.config import read_config
from ..storage.config.changes import PLUGIN, is_enabled, switch_plugin
from ..storage.config.editing import edit
from ..storage.home import Home
from . import older, tab
from .steps import Step


def setup_steps(home: Home, dry_run: bool) -> Iterator[Step]:
    """Each is worked out once those before it are taken, or in a dry run as if they were."""
    rivals = older.find(home)
    if missing := " and ".join(packages.missing()):
        command = packages.install_command()
        yield Step(f"Install {missing} with `{shlex.join(command)}`", partial(packages.run, command), True)
        invalidate_caches()
    if not engine.is_compiled():
        yield Step("Compile the component for this machine, which takes a few seconds", engine.optimize)
    for rival in rivals:
        action = f"Move {rival.label} to {home.backups}" if rival.folder else f"Uninstall {rival.label}"
        yield Step(action, partial(older.retire, home, rival), needs_consent=True)
    # hermes-tool-slimmer left its logs, and its copies of the config, open to other users.
    if os.name == "posix" and home.folder.is_dir() and home.folder.stat().st_mode & 0o077:
        yield Step(f"Make {home.folder} private to you", partial(home.folder.chmod, 0o700))
    if not is_enabled(read_config(home.config)):
        yield Step(f"Enable the plugin in {home.config}", partial(edit, home, switch_plugin(PLUGIN, True)))
    if not dry_run and any(rival.folder == str(tab.folder(home)) for rival in older.find(home)):
        yield Step("The dashboard tab is laid down only once the older plugin has left its folder")
    elif not tab.is_current(home):
        yield Step(f"Lay down the dashboard tab in {tab.folder(home)}", partial(tab.lay_down, home))
