"""Hermes loads this file on its own and mounts `router`. The routes are in `tool_slimmer.dashboard`."""

import sys
from importlib.util import find_spec
from pathlib import Path

from fastapi import APIRouter, HTTPException


def _routes() -> APIRouter:
    # After `hermes plugins install` the package is not installed: this file lies inside it.
    package = Path(__file__).resolve().parents[2]
    if find_spec("tool_slimmer") is None and package.name == "tool_slimmer":
        sys.path.append(str(package.parent))
    try:
        from tool_slimmer.dashboard import routes
    except ImportError as error:
        return _unavailable(f"{error}; install tool-slimmer in {sys.executable}, and restart the dashboard")
    return routes()


def _unavailable(message: str) -> APIRouter:
    def refuse() -> None:
        raise HTTPException(503, {"error": "tool_slimmer_unavailable", "message": message})

    refusing = APIRouter()
    refusing.add_api_route("/{path:path}", refuse, methods=["GET", "POST"], include_in_schema=False)
    return refusing


router = _routes()
