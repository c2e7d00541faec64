"""Installs through Hermes's plugin manager, which carries a plugin into each environment that it builds."""

from __future__ import annotations

import shlex
import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError

_PLUGIN = "tool-slimmer"


def run(launcher: str, action: str, checkout: Path, options: Sequence[str]) -> int:
    """Install the last commit of `checkout`, or uninstall. `options` are for `setup` or `uninstall`."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--profile")
    chosen, rest = parser.parse_known_args(options)
    hermes = [launcher, *(["--profile", chosen.profile] if chosen.profile else [])]
    ours = [*hermes, _PLUGIN, "--table"]
    has_folder = _has_our_folder(hermes)
    if action == "install":
        if not (checkout / ".git").exists():
            raise InputError(f"{checkout} is not a git clone; run: hermes plugins install URL --enable")
        install = [*hermes, "plugins", "install", checkout.as_uri(), "--enable", "--yes-deps"]
        commands = [[*install, *(["--force"] if has_folder else [])], [*ours, "setup", *rest]]
    elif has_folder:
        commands = [[*ours, "uninstall", *rest], [*hermes, "plugins", "remove", _PLUGIN]]
    else:
        print("Tool Slimmer is not installed in this profile.", file=sys.stderr)
        return 0
    is_dry = "--dry-run" in rest
    for command in commands:
        print("Would run:" if is_dry else "Running:", shlex.join(command), file=sys.stderr)
        if not is_dry and subprocess.run(command, check=False).returncode:
            raise InputError(f"this failed, for the reason above: {shlex.join(command)}")
    return 0


def _has_our_folder(hermes: list[str]) -> bool:
    """Whether the plugin's folder holds an earlier install or its dashboard tab. Raises for a stranger's."""
    asked = subprocess.run([*hermes, "config", "path"], stdout=subprocess.PIPE, text=True, check=False)
    if asked.returncode or not asked.stdout.strip():
        raise InputError(f"`{shlex.join(hermes)} config path` failed, for the reason above")
    folder = Path(asked.stdout.strip().splitlines()[-1]).parent / "plugins" / _PLUGIN
    if (folder / "plugin.yaml").exists() and not (folder / "host-python" / "tool_slimmer").is_dir():
        raise InputError(f"{folder} is another plugin of the same name; move it elsewhere, and try again")
    return folder.exists()
