"""Reads Tool Slimmer's settings from Hermes's config.yaml."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..errors import InputError
from .home import Home
from .text import parse_yaml, read_text

SECTION = "tool_slimmer"


def read_config(path: Path) -> dict[str, Any]:
    """The whole config. A missing or empty file is an empty one."""
    config = parse_yaml(read_text(path), path) if path.exists() else None
    if config is not None and not isinstance(config, dict):
        raise InputError(f"{path}, line 1: the config must be a mapping of keys to values")
    return config or {}


def read_settings(home: Home) -> Any:
    """The settings as written, for the component to validate."""
    config = read_config(home.config)
    for key, section in config.items():
        if str(key).lower().replace("-", "_") == SECTION:
            return section
    # A file of our own settings alone has no section, and is told by its `mode`.
    return config if "mode" in config else {}


def stamp(home: Home) -> object:
    """A value that changes whenever `read_settings` may give something else. It costs one `stat`."""
    try:
        status = home.config.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
