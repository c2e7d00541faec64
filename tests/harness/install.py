"""Finds the Python environments that have Hermes installed."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass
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

    def at_least(self, *version: int) -> bool:
        """Compare with a version such as `0, 17`."""
        return tuple(int(part) for part in self.version.split(".")[: len(version)]) >= version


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
        sites = [str(site) for site in python.parents[1].glob("lib/python*/site-packages")]
        for distribution in metadata.distributions(name="hermes-agent", path=sites):
            if wanted in (None, distribution.version):
                return Install(python, distribution.version)
    raise HermesNotInstalledError(f"Hermes {choice} is not installed in {candidates[-1]}")
