"""Reads Tool Slimmer's settings from Hermes's config.yaml and the alias file."""

from __future__ import annotations

import logging
import os
from contextlib import suppress
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...values import Json, as_boolean
from ...variables import REFERENCE
from ..home import Home
from ..text import parse_yaml, read_text
from . import environment
from .hermes_keys import with_hermes_keys
from .section import EXCLUSION_LISTS, EXCLUSIONS, KEYS, SECTION, canonical, key_in, misplaced, section_of

__all__ = ["SECTION", "canonical", "key_in", "section_of"]

logger = logging.getLogger("tool_slimmer")

#: A report asks for the config a dozen times.
_parsed = lru_cache(maxsize=8)(parse_yaml)


def parse_config(text: str, path: Path) -> dict[str, Any]:
    """The whole config in `text`, which came from `path`."""
    config = deepcopy(_parsed(text, path))
    if config is not None and not isinstance(config, dict):
        raise InputError(f"{path}, line 1: the config must be a mapping of keys to values")
    return config or {}


def read_written(path: Path) -> Json:
    """The whole file as it is written. A missing or empty one has no keys."""
    return parse_config(read_text(path), path) if os.path.exists(path) else {}


def read_config(path: Path, root: Path | None = None) -> Json:
    """The whole config as Hermes reads it in the profile at `root`, which by default is the file's folder.

    Variables have their values, and an administrator's keys lie over the user's.
    """
    config, managed = read_written(path), {}
    try:
        managed = read_written(environment.managed_folder() / "config.yaml")
    except InputError as error:
        _warn_once(f"the managed config is ignored, as Hermes ignores it: {error}")
    if managed and section_of(config) is config:
        own = {key: config.pop(key) for key in list(config) if canonical(key) in KEYS}
        config[SECTION] = own
    config = dict(_overlaid(config, managed))
    if "${" not in repr(config):
        return config
    try:
        return environment.with_values(config, environment.usable(root or path.parent))
    except RecursionError as error:
        raise InputError(f"{path} has an anchor that refers to itself; correct it") from error


def _overlaid(base: Any, over: Any, is_ours: bool = False) -> Any:
    """`over` merged into `base`. In our section, lists of exclusions add up."""
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return base if over is None and isinstance(base, dict) else over
    merged = dict(base)
    for written, value in over.items():
        old = base.get(key := key_in(base, written))
        if is_ours and canonical(key) in EXCLUSION_LISTS:
            merged[key] = [*_listed(old), *_listed(value)]
        else:
            merged[key] = _overlaid(old, value, is_ours or canonical(key) == SECTION)
    return merged


def _listed(value: Any) -> list[Any]:
    if isinstance(value, str):
        return list(value.split(","))
    return value if isinstance(value, list) else [] if value is None else [value]


@lru_cache(maxsize=64)
def _warn_once(message: str) -> None:
    logger.warning("tool-slimmer: %s", message)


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
    """The settings, with Hermes's keys and the alias file added, for the component to check."""
    config = read_config(home.config, home.root)
    for problem in misplaced(config):
        _warn_once(f"{home.config}: {problem}")
    section = section_of(config)
    beside = {key: value for key, value in config.items() if canonical(key) in EXCLUSIONS}
    if beside and section is not config:
        # An exclusion that has lost its indentation still holds, and a permission does not.
        beside = {key: value for key, value in beside.items() if as_boolean(value) is not True}
        section = _overlaid(section or {}, beside, is_ours=True)
    section = with_hermes_keys(section, config)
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
    configs, others = _sources(home, os.environ.get(environment.MANAGED, ""))
    stamps = [(path, _stamp(path)) for path in configs]
    values = [os.environ.get(name) for each in stamps for name in _variables_in(*each)]
    return (*stamps, *values, *map(_stamp, others))


@lru_cache(maxsize=64)
def _sources(home: Home, _managed: str) -> tuple[list[str], list[str]]:
    """The configs, and the other files that settings come from. Every request asks, and `Path` is slow."""
    managed = environment.managed_folder()
    others = [home.root / ".env", managed / ".env", *filter(None, [home.aliases])]
    return [str(home.config), str(managed / "config.yaml")], [*map(str, others)]


@lru_cache(maxsize=64)
def _variables_in(path: str, _stamp: object) -> list[str]:
    with suppress(InputError):
        return REFERENCE.findall(read_text(Path(path)))
    return []


def _stamp(path: str) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
