"""The test's side of inside/forker.py, which runs once for each Python and ends with the tests."""

from __future__ import annotations

import json
import socket
import subprocess
from functools import cache
from pathlib import Path

from .files import INSIDE

#: The beginnings of the variables that take effect before a fork could be given its own.
_READ_AT_START = ("PYTHON", "LANG", "TZ")


@cache
def _forker(python: Path, env: frozenset[tuple[str, str]]) -> tuple[subprocess.Popen[bytes], socket.socket]:
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [python, INSIDE / "forker.py", str(theirs.fileno())],
            env=dict(env),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
        )
    return process, ours


def start_driver(python: Path, options: list[str], env: dict[str, str], cwd: Path, *descriptors: int) -> int:
    """Start the session driver on a channel and a log. It leads a process group, whose id is returned."""
    early = frozenset(item for item in env.items() if item[0].startswith(_READ_AT_START))
    _, control = _forker(python, early)
    request = {"options": options, "env": env, "cwd": str(cwd)}
    socket.send_fds(control, [json.dumps(request).encode()], descriptors)
    return int(control.recv(32))
