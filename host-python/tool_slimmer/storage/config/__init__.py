"""Reads Tool Slimmer's settings from Hermes's config.yaml and the alias file."""

from __future__ import annotations

import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...errors import InputError
from ..home import Home
from ..text import parse_yaml, read_text
from .hermes_keys import with_hermes_keys

logger = logging.getLogger("tool_slimmer")

SECTION = "tool_slimmer"


def canonical(key: object) -> str:
    """A key as the component spells it."""
    return str(key).strip().lower().replace("-", "_").replace(" ", "_")


def key_in(mapping: Mapping[str, Any], key: str) -> str:
    """`key` as `mapping` spells it."""
    return key if key in mapping else next((k for k in mapping if canonical(k) == canonical(key)), key)


def parse_config(text: str, path: Path) -> dict[str, Any]:
    """The whole config in `text`, which came from `path`."""
    config = parse_yaml(text, path)
    if config is not None and not isinstance(config, dict):
        raise InputError(f"{path}, line 1: the config must be a mapping of keys to values")
    return config or {}


def read_config(path: Path) -> dict[str, Any]:
    """The whole config. A missing or empty file is an empty one."""
    return parse_config(read_text(path), path) if os.path.exists(path) else {}


def section_of(config: dict[str, Any]) -> Any:
    """Our part of `config`. A file of our settings alone has no section, and is told by its `mode`."""
    if (key := key_in(config, SECTION)) in config:
        return config[key]
    return config if key_in(config, "mode") in config else {}


def read_aliases(path: Path | None) -> dict[str, list[str]]:
    """The alias file: each word with others, in a list or between spaces or commas."""
    if path is None or not os.path.exists(path):
        return {}
    # As text throughout, since `no` and `on` are words in other languages.
    entries = parse_yaml(read_text(path), path, as_text=True) or {}
    if isinstance(entries, dict) and isinstance(section := entries.get(key_in(entries, "aliases")), dict):
        entries = section
    if not isinstance(entries, dict):
        raise InputError(f"{path}, line 1: write each alias on a line of its own, as `word: other words`")
    aliases = {}
    for word, others in entries.items():
        others = others.replace(",", " ").split() if isinstance(others, str) else others
        if not isinstance(others, list) or not all(isinstance(other, str) for other in others):
            raise InputError(f"{path}: the entry for {word} must be words or a list of words")
        aliases[word] = others
    return aliases


def read_settings(home: Home) -> Any:
    """The settings as written, with Hermes's keys and the alias file added, for the component to check."""
    config = read_config(home.config)
    section = with_hermes_keys(section_of(config), config)
    try:
        aliases = read_aliases(home.aliases)
    except InputError as error:
        logger.warning("tool-slimmer: ranking without the alias file: %s", error)
        return section
    if not aliases or not isinstance(section := section or {}, dict):
        return section
    own = section.get(key := key_in(section, "aliases")) or {}
    if not isinstance(own, dict):
        return section
    for word, others in own.items():
        aliases[word] = aliases.get(word, []) + (others if isinstance(others, list) else [others])
    return {**section, key: aliases}


def stamp(home: Home) -> object:
    """A value that changes whenever `read_settings` may give something else. It costs one `stat` a file."""
    return _stamp(home.config), home.aliases and _stamp(home.aliases)


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
