"""Starts the proxy and the command, and says at the end what came of it."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

from ..errors import InputError
from ..escaping import printable
from ..storage.home import Home
from . import process, recipes
from .proxies import Proxies
from .summary import Summary


def run(home: Home, words: Sequence[str], environment: Mapping[str, str]) -> int:
    """The command's exit status."""
    if not (command := list(words[1:] if words and words[0] == "--" else words)):
        raise InputError("name a command, as in `tool-slimmer run opencode`")
    if not (program := shutil.which(command[0], path=environment.get("PATH"))):
        _say(f"tool-slimmer: {command[0]} is not a program on PATH")
        return 127
    proxies, summary = Proxies(home), Summary()
    summary.listen()
    launch = recipes.prepare([program, *command[1:]], environment, proxies.route)
    with proxies.serving():
        status = process.wait_for(launch.command, launch.environment)
    _say(summary.line(home, launch, proxies.requests))
    return process.pass_on(status)


def _say(line: str) -> None:
    # The terminal may be gone.
    with suppress(OSError):
        print(printable(line), file=sys.stderr, flush=True)
