"""Small file helpers shared by the runner and the MCP handle."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

INSIDE = Path(__file__).parent / "inside"


def read_json_lines(path: Path) -> list[Any]:
    """The records of a JSON-lines file; none if it does not exist yet."""
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []


def replace_text(path: Path, text: str) -> None:
    """Write a file so that another process never reads half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f".{path.name}.staged")
    staged.write_text(text, encoding="utf-8")
    staged.replace(path)
