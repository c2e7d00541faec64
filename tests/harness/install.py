"""Finds the Python environments that have Hermes installed."""

from __future__ import annotations

import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]


class HermesNotInstalledError(LookupError):
    """The requested environment does not exist or has no Hermes."""


@dataclass(frozen=True)
class Install:
    """An interpreter and the version of Hermes beside it."""

    python: Path
    version: str

    @property
    def source(self) -> Path:
        """The folder of Hermes's modules: site-packages, or a checkout."""
        return _source(self.python)

    def mentions(self, files: str, text: str) -> bool:
        """Whether `text` is in a source file that matches `files`. A checkout's version is a placeholder."""
        return any(text.encode() in path.read_bytes() for path in self.source.glob(files))

    def tool_name(self, old: str, new: str) -> str:
        """Which of its two names a renamed tool has here."""
        return new if self.mentions("toolsets.py", f'"{new}"') else old


@cache
def _source(python: Path) -> Path:
    ask = "import importlib.util; print(importlib.util.find_spec('hermes_cli').origin)"
    return Path(subprocess.check_output([python, "-I", "-c", ask], text=True).strip()).parents[1]


def find_install(choice: str | Path | None = None) -> Install:
    """Resolve a version, a virtual environment or an interpreter.

    The default is `$HARNESS_HERMES`, else the running interpreter. A version that the latter does not have is
    looked for in `.venv-hermes-VERSION` at the top of the repository.
    """
    choice = str(choice or os.environ.get("HARNESS_HERMES") or sys.executable)
    if os.sep in choice or Path(choice).is_dir():
        candidates, wanted = [Path(choice).absolute()], None
    else:
        candidates, wanted = [Path(sys.executable), REPOSITORY / f".venv-hermes-{choice}"], choice
    for path in candidates:
        python = path / "bin" / "python" if path.is_dir() else path
        # A fork has another name after the same beginning.
        for record in python.parents[1].glob("lib/python*/site-packages/hermes_agent*.dist-info"):
            distribution = metadata.Distribution.at(record)
            if wanted in (None, distribution.version):
                return Install(python, distribution.version)
    raise HermesNotInstalledError(f"Hermes {choice} is not installed in {candidates[-1]}")
