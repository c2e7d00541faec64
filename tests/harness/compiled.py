"""Has the component compiled once, for the tests and for every Python that they start."""

from __future__ import annotations

import functools
import os
from pathlib import Path
from unittest.mock import patch

from tool_slimmer.binding import builds, engine


@functools.cache
def warm() -> tuple[bytes, bytes]:
    """The component and its optimised code, which this process and its cache then have too."""
    engine.optimize()
    return engine.component_path().read_bytes(), bytes(engine.load().component.serialize())


def share(python: Path, cache: str) -> None:
    """Put that code where `python` looks in `cache`. A wasmtime that refuses it replaces it with its own."""
    wasm, code = warm()
    with patch("sys.prefix", str(python.parents[1])), patch.dict(os.environ, TOOL_SLIMMER_CACHE=cache):
        theirs = builds.path_of(wasm, False)
    if not theirs.exists():
        builds.save(theirs, code)
