"""Has the component compiled once, for the tests and for every Python that they start."""

from __future__ import annotations

import os
from pathlib import Path
from unittest.mock import patch

from tool_slimmer.binding import builds, engine


def warm() -> None:
    """Leave the optimised build in this process and in its cache."""
    engine.optimize()
    engine.load()


def share(python: Path, cache: str) -> None:
    """Put our build where `python` looks in `cache`. A wasmtime that refuses it replaces it with its own."""
    warm()
    wasm = engine.component_path().read_bytes()
    with patch("sys.prefix", str(python.parents[1])), patch.dict(os.environ, TOOL_SLIMMER_CACHE=cache):
        theirs = builds.path_of(wasm, False)
    if not theirs.exists():
        builds.save(theirs, builds.read(builds.path_of(wasm, False)))
