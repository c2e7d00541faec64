"""Runs `tool-slimmer proxy` as a user would."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path


class Proxy:
    """A proxy on a free port, with its files in `home`. Once stopped, `printed` is all that it wrote."""

    def __init__(self, home: Path, upstream: str, *options: object, **env: str) -> None:
        command = [sys.executable, "-m", "tool_slimmer", "proxy", "--upstream", upstream, "--port", "0"]
        inherited = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        self._errors = home / "proxy-errors.txt"
        home.mkdir(exist_ok=True)
        with self._errors.open("w") as errors:
            self.process = subprocess.Popen(
                [*command, *map(str, options)],
                env={**inherited, **env, "HERMES_HOME": str(home)},
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
        self.printed = self.process.stdout.readline() + self.process.stdout.readline()
        assert "=" in self.printed, self._errors.read_text()
        self.url = self.printed.rpartition("=")[2].strip()

    def __enter__(self) -> Proxy:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.printed += self.process.communicate(timeout=30)[0] + self._errors.read_text()
