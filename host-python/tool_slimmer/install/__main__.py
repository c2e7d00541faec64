"""`make install` and `make uninstall`. They start in any Python, and need the standard library alone."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from pathlib import Path

from .. import packages
from ..errors import InputError
from . import managed
from .launcher import ManagedHermes, find_hermes

_HOST = Path(__file__).parents[2]


def main(action: str, *options: str) -> int:
    """Find Hermes's Python, install this checkout there, and hand `options` to `setup` or `uninstall`."""
    hermes = find_hermes()
    if isinstance(hermes, ManagedHermes):
        return managed.run(hermes.launcher, action, _HOST.parent, options)
    print(f"Hermes runs on {hermes.python}", file=sys.stderr)
    # With this checkout on its path, Hermes's Python would not show whether the installed copy works.
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    installs = action == "install"
    if installs:
        command = packages.pip_command(hermes.python, "install", "--quiet", str(_HOST.parent))
        is_dry = "--dry-run" in options
        print("Would run:" if is_dry else "Running:", shlex.join(command), file=sys.stderr)
        if not is_dry:
            packages.run(command)
    if not installs or is_dry:
        environment["PYTHONPATH"] = str(_HOST)
    profile = ["--profile", hermes.profile] if hermes.profile else []
    task = ["setup"] if installs else ["uninstall", "--package"]
    program = [hermes.python, "-m", "tool_slimmer", "--table", *profile, *task, *options]
    return subprocess.run(program, env=environment, check=False).returncode


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except InputError as error:
        sys.exit(f"error: {error}")
