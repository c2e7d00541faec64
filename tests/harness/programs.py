"""Runs the programs that `make test-deps` builds, and Node."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def built(path: str) -> Path:
    """A file that `make test-deps` makes, by its path from the repository's root."""
    assert (ROOT / path).exists(), (
        f"{path} is missing; run `make test-deps`, or for tests/clients `make test-clients`"
    )
    return ROOT / path


def run(*command: object, stdin: str = "", cwd: Path = ROOT, env: dict[str, str] | None = None) -> str:
    """What `command` printed. It fails the test unless it exits with 0."""
    done = subprocess.run(
        [str(part) for part in command],
        input=stdin,
        cwd=cwd,
        env={**os.environ, **(env or {})},
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    assert done.returncode == 0, f"{command[:2]} failed:\n{done.stdout[-2000:]}\n{done.stderr[-4000:]}"
    return done.stdout


def git(repository: Path, *arguments: object) -> bytes:
    """What git printed. It commits under a made-up name."""
    identity = ("-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false")
    return subprocess.run(
        ["git", *identity, *map(str, arguments)], cwd=repository, check=True, capture_output=True
    ).stdout
