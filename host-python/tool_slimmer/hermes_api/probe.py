"""Has a real Hermes agent greet a stand-in for a provider, and returns the tools that arrived.

Only a whole turn shows that Hermes calls the plugin, and that nothing undoes its work. The turn runs in a
process and a home of its own, so the user's log, state and conversations stay true.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..binding.documents import dumps, encode
from ..errors import InputError
from ..storage.config import SECTION
from ..storage.home import Home
from ..storage.state import log

_SECONDS = 120

#: The parts of the user's config that decide which plugins and tools an agent has. MCP servers stay down.
_KEPT = ("plugins", "toolsets", "platform_toolsets", "known_plugin_toolsets", "tools", "agent")

_OFFLINE = {
    "model": {"provider": "custom", "default": "doctor", "context_length": 200_000},
    "security": {"tirith_enabled": False, "allow_lazy_installs": False},
    "model_catalog": {"enabled": False},
    "compression": {"enabled": False},
    "auxiliary": {"title_generation": {"enabled": False}},
}


@dataclass(frozen=True)
class Probe:
    """What became of the request."""

    #: What Hermes made of each plugin, by name: `enabled` and `error`.
    plugins: dict[str, dict[str, Any]]
    offered: list[Any]
    sent: list[Any]
    #: What the plugin logged of it; `None` if it never got there.
    metrics: dict[str, Any] | None
    #: The private parts that this Hermes lacks, each with what it serves.
    missing: dict[str, str]


def send(home: Home, config: dict[str, Any], settings: dict[str, Any]) -> Probe:
    """Run the turn with the plugins of `home`, Hermes's `config` and our resolved `settings`."""
    # These two would reach for a model, and rank as `hybrid` whenever they cannot.
    mode = "hybrid" if settings["mode"] in ("semantic", "router") else settings["mode"]
    written = {key: config[key] for key in _KEPT if key in config} | _OFFLINE
    agent = config["agent"] if isinstance(config.get("agent"), dict) else {}
    written["agent"] = {**agent, "environment_probe": False}
    written[SECTION] = {**settings, "mode": mode, "log_decisions": True}
    with tempfile.TemporaryDirectory(prefix="tool-slimmer-", ignore_cleanup_errors=True) as folder:
        scratch = Home(Path(folder), Path(folder, "config.yaml"))
        scratch.config.write_bytes(encode(dumps(written)))
        if home.plugins.is_dir():
            _share(home.plugins.resolve(), scratch.plugins)
        seen = _turn(home, scratch)
        events = log.read(scratch.decisions)
    return Probe(**seen, metrics=events[0]["metrics"] if events else None)


def _share(folder: Path, place: Path) -> None:
    try:
        place.symlink_to(folder, target_is_directory=True)
    except OSError:  # Windows keeps links for administrators.
        shutil.copytree(folder, place, ignore=shutil.ignore_patterns(".git"))


def _turn(home: Home, scratch: Home) -> dict[str, Any]:
    answer = scratch.root / "probe.json"
    # The process moves to the scratch home once Hermes has found its packages in the real one.
    environment = {**os.environ, "HERMES_HOME": str(home.root), "HERMES_DISABLE_LAZY_INSTALLS": "1"}
    environment.update(NO_PROXY="127.0.0.1", no_proxy="127.0.0.1")
    # -P, since this folder's modules would otherwise shadow Hermes's.
    command = [sys.executable, "-P", str(Path(__file__).with_name("probe_turn.py")), str(answer)]
    try:
        ended = subprocess.run(
            command, cwd=scratch.root, env=environment, input=b"", capture_output=True, timeout=_SECONDS
        )
    except subprocess.TimeoutExpired as error:
        raise InputError(f"Hermes did not finish a turn in {_SECONDS} seconds") from error
    if not answer.exists():
        last_words = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2][:300]
        raise InputError(last_words or f"Hermes ended with status {ended.returncode}")
    return dict(json.loads(answer.read_bytes()))
