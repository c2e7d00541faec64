"""The test's side of a long-lived Hermes process."""

from __future__ import annotations

import contextlib
import json
import os
import re
import signal
import socket
import subprocess
import textwrap
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .forks import start_driver
from .provider import Provider
from .request import Request

TIMEOUT = 120.0
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\r")


class HermesError(AssertionError):
    """Hermes failed, hung or exited. The message includes what it printed."""


@dataclass
class Turn:
    """One user turn: the answer, all that was printed, and the requests that the provider got meanwhile.

    `approvals` lists the commands that Hermes asked about; only a session fills it in.
    """

    text: str
    session_id: str
    output: str
    requests: list[Request]
    approvals: list[str] = field(default_factory=list)


def plain(output: bytes) -> str:
    """Decode terminal output, without its escape codes."""
    return _ESCAPES.sub("", output.decode(errors="replace"))


def _kill(group: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def kill_group(process: subprocess.Popen[bytes]) -> None:
    """End a process that was started in a session of its own, along with its children."""
    _kill(process.pid)
    process.wait()


class DriverProcess:
    """The process behind one or more conversations."""

    def __init__(self, python: Path, options: list[str], env: dict[str, str], cwd: Path, log: Path) -> None:
        self._channel, theirs = socket.socketpair()
        self._channel.settimeout(TIMEOUT)
        self._answers = self._channel.makefile("rb")
        self._log = log
        with theirs, log.open("wb") as output:
            self._group = start_driver(python, options, env, cwd, theirs.fileno(), output.fileno())

    def send(self, command: str, conversation: int, /, **arguments: Any) -> tuple[Any, str]:
        """Run a command; return its value and what was printed meanwhile."""
        start = self._log.stat().st_size
        try:
            self._channel.sendall(json.dumps([command, conversation, arguments]).encode() + b"\n")
            answer = json.loads(self._answers.readline() or '{"error": "Hermes exited"}')
        except OSError as error:
            answer = {"error": repr(error)}
        printed = self._log.read_bytes()
        if "error" in answer:
            raise HermesError(f"{command} {arguments}: {answer['error']}\n{plain(printed[-4000:])}")
        return answer["value"], plain(printed[start:])

    def close(self, *, gracefully: bool) -> None:
        """End the process, first letting Hermes run its exit hooks if asked to."""
        if self._answers.closed:
            return
        with self._channel, self._answers:
            try:
                if gracefully:
                    self._channel.shutdown(socket.SHUT_WR)
                    self._answers.read()
            finally:
                _kill(self._group)


class Session:
    """One conversation in a running Hermes."""

    def __init__(self, process: DriverProcess, provider: Provider, number: int = 0) -> None:
        self._process = process
        self._provider = provider
        self._number = number

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()

    @property
    def session_id(self) -> str:
        """Hermes's current id for the conversation."""
        return self.eval("cli.session_id")

    def say(self, text: str, *replies: Any, approve: str = "deny") -> Turn:
        """Queue `replies` and run a turn. Approval prompts are answered once, session, always or deny."""
        self._provider.script(*replies)
        start = len(self._provider.requests)
        value, output = self._process.send("say", self._number, text=text, approve=approve)
        return Turn(output=output, requests=self._provider.requests[start:], **value)

    def slash(self, command: str) -> str:
        """Run a slash command, including any turn that it starts, and return what it printed."""
        return self._process.send("slash", self._number, command=command)[1]

    def another(self, *, toolsets: str | None = None, resume: str | None = None) -> Session:
        """Open a further conversation in the same process."""
        names = toolsets.split(",") if toolsets else None
        number, _ = self._process.send("open", self._number, toolsets=names, resume=resume)
        return Session(self._process, self._provider, number)

    def cron(self, prompt: str, *replies: Any, **options: Any) -> Turn:
        """Run a cron job now. `options` go to Hermes's `create_job`. The turn has no session id."""
        self._provider.script(*replies)
        start = len(self._provider.requests)
        text, output = self._process.send("cron", self._number, prompt=prompt, options=options)
        return Turn(text, "", output, self._provider.requests[start:])

    def eval(self, source: str) -> Any:
        """Run Python inside Hermes and return its last expression, through JSON.

        `cli` is the HermesCLI and `agent` its agent, which is None before the first turn. Names persist.
        """
        return self._process.send("eval", self._number, source=textwrap.dedent(source))[0]

    def wait_until(self, source: str, timeout: float = 20.0) -> Any:
        """Evaluate `source` until it is true."""
        deadline = time.monotonic() + timeout
        while not (value := self.eval(source)):
            if time.monotonic() > deadline:
                raise HermesError(f"still false after {timeout} s: {source}")
            time.sleep(0.02)
        return value

    def close(self) -> None:
        """Let Hermes exit normally, which ends every conversation in the process."""
        self._process.close(gracefully=True)
