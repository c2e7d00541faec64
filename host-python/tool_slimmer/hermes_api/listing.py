"""Has a process of its own list the tools that a new Hermes chat would have.

A process that has been running knows the plugins, keys and servers of its start, and of its own profile.
Nor could it be kept from installing packages for the listing, without keeping its agents from it too.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from ..errors import InputError
from ..storage.inputs import Tools

_SECONDS = 180


def list_tools(root: Path, platform: str = "", *, connect: bool = False) -> Tools:
    """Those of the home at `root`. With `connect`, its MCP servers are started for it, and stopped again."""
    # Without the second, Hermes would leave out tools that a chat has, such as cronjob.
    environment = {**os.environ, "HERMES_HOME": str(root), "HERMES_INTERACTIVE": "1"}
    environment["HERMES_DISABLE_LAZY_INSTALLS"] = "1"
    # -P, since this folder's modules would otherwise shadow Hermes's.
    program = [sys.executable, "-P", str(Path(__file__).with_name("listing_process.py"))]
    with tempfile.TemporaryDirectory(prefix="tool-slimmer-") as folder:
        answer = Path(folder, "tools.json")
        command = [*program, str(answer), platform or "cli", *(["--connect"] if connect else [])]
        try:
            ended = subprocess.run(command, env=environment, input=b"", capture_output=True, timeout=_SECONDS)
        except subprocess.TimeoutExpired as error:
            raise InputError(f"Hermes listed no tools in {_SECONDS} seconds; run `hermes doctor`") from error
        if not answer.exists():
            cause = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2][:300]
            raise InputError(f"Hermes did not list its tools ({cause}); run `hermes doctor`")
        return Tools(**json.loads(answer.read_bytes()))
