"""Runs a check in a forked child, or a script in a fresh interpreter."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import textwrap
import traceback
from collections.abc import Callable


def holds_in_a_fork(check: Callable[[], object]) -> bool:
    """Whether `check` returns something true in a forked child. A child that hangs is ended, and fails."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(60)
    try:
        os._exit(0 if check() else 1)
    except BaseException:
        traceback.print_exc()
        os._exit(2)


def run_python(source: str) -> str:
    """What `source` prints. It must end well, with nothing on standard error."""
    command = [sys.executable, "-c", textwrap.dedent(source)]
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=300, check=False)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout.strip()
