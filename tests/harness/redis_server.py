"""A real Valkey or Redis server on a socket of its own. Run as a program, this installs one if need be."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PREFIX = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tool-slimmer" / "valkey"
MISSING = (
    "The tests need valkey-server or redis-server. Install either, or micromamba, and run `make test-deps`."
)


def find() -> str | None:
    folders = os.pathsep.join([str(PREFIX / "bin"), os.environ["PATH"]])
    return shutil.which("valkey-server", path=folders) or shutil.which("redis-server", path=folders)


def _offline() -> list[str]:
    """What takes the network away from a command, where the system allows it."""
    can = (
        shutil.which("unshare")
        and subprocess.run(["unshare", "-rn", "true"], capture_output=True).returncode == 0
    )
    return ["unshare", "-rn"] if can else []


class RedisServer:
    """Listens at `url` while it is entered. It keeps nothing from one `start` to the next."""

    def __enter__(self) -> RedisServer:
        # pytest's own folders may be too long for a socket's path.
        self._folder = tempfile.TemporaryDirectory()
        self.socket = f"{self._folder.name}/socket"
        self.url = f"unix://{self.socket}"
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._folder.cleanup()

    def start(self) -> None:
        program = find()
        assert program, MISSING
        command = [*_offline(), program, "--port", "0", "--unixsocket", self.socket, "--save", ""]
        self.process = subprocess.Popen(command, cwd=self._folder.name, stdout=subprocess.PIPE, text=True)
        is_ready = any("ready to accept connections" in line.lower() for line in self.process.stdout)
        assert is_ready, f"{program} ended at its start"

    def stop(self) -> None:
        self.process.kill()
        self.process.communicate()


if __name__ == "__main__":
    if not find() and shutil.which("micromamba"):
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", PREFIX, "-c", "conda-forge", "valkey-server=9"], check=True
        )
    sys.exit(0 if find() else MISSING)
