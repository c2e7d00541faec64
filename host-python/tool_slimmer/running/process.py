"""Runs a command as if nothing stood between it and the shell."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

#: Ends the command if we are killed outright, since it would go on sending keys to a port that is free.
_GUARD = ("/bin/sh", "-c", 'read -r command && { read -r nothing; kill "$command"; }')


def users_environment() -> dict[str, str]:
    """Ours, less the folder that uvx puts first on `PATH`, whose `python` is not the user's."""
    environment = dict(os.environ)
    first, _, rest = environment.get("PATH", "").partition(os.pathsep)
    is_ours = first == os.path.dirname(sys.executable) and environment.get("VIRTUAL_ENV") != sys.prefix
    if is_ours and rest and "UV" in environment:
        environment["PATH"] = rest
    return environment


def wait_for(command: Sequence[str], environment: Mapping[str, str]) -> int:
    """The command's exit status, or minus the signal that ended it."""
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, lambda *_: None)
        return subprocess.call(command, env=environment)
    child: subprocess.Popen[bytes] | None = None
    early: list[int] = []

    def forward(number: int, _: object) -> None:
        if child is None:
            early.append(number)
        elif child.returncode is None and not (number in from_keys and _in_foreground()):
            with suppress(ProcessLookupError):
                os.kill(child.pid, number)

    # A terminal sends these to its whole foreground group, so the command has had them already.
    from_keys = (signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP)
    for number in (*from_keys, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2):
        # What is ignored, as under nohup, stays so for the command.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, forward)
    null, (told, telling) = subprocess.DEVNULL, os.pipe()
    guard = subprocess.Popen(_GUARD, stdin=told, stdout=null, stderr=null, start_new_session=True)
    child = subprocess.Popen(command, env=environment, close_fds=False)
    os.write(telling, b"%d\n" % child.pid)
    for missed in early:
        os.kill(child.pid, missed)
    while os.WIFSTOPPED(status := os.waitpid(child.pid, os.WUNTRACED)[1]):
        # The shell takes the terminal back only when we stop too.
        if os.WSTOPSIG(status) != signal.SIGSTOP or _in_foreground():
            os.kill(os.getpid(), signal.SIGSTOP)
            os.kill(child.pid, signal.SIGCONT)
    child.returncode = os.waitstatus_to_exitcode(status)
    guard.kill()
    guard.wait()
    return child.returncode


def pass_on(status: int) -> int:
    """End by the signal that ended the command, if one did. A shell's loop stops only then."""
    if status >= 0:
        return status
    with suppress(OSError):
        signal.signal(-status, signal.SIG_DFL)
    os.kill(os.getpid(), -status)
    return 128 - status


def _in_foreground() -> bool:
    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
