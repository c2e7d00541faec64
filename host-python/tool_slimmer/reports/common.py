"""What several reports need."""

from __future__ import annotations

import math
from collections.abc import Callable

from ..binding import resolve_settings
from ..storage.config import key_in, read_config, read_settings
from ..storage.home import Home
from ..values import Json

#: Is told what is being done, and how many of how many are.
Progress = Callable[[str, int, int], None]


def silent(task: str, done: int, total: int) -> None:
    """The `Progress` of a caller that shows none."""


def settings_of(home: Home, platform: str = "") -> Json:
    """Every setting as it applies on `platform`."""
    return resolve_settings(read_settings(home), platform).settings


def number(value: object) -> float:
    """A figure from a log, where anything may stand."""
    return value if isinstance(value, int | float) and abs(value) < 1e15 and not math.isnan(value) else 0


def names(value: object) -> list[str]:
    """A list of names from a log."""
    return [name for name in value if isinstance(name, str)] if isinstance(value, list) else []


def mapping(value: object) -> Json:
    """A mapping from a log or a config."""
    return value if isinstance(value, dict) else {}


def percent(part: float, whole: float) -> float:
    return round(100 * part / whole, 1) if whole else 0.0


def every_profile(home: Home) -> dict[str, Json]:
    """The resolved settings of `default` and of each profile that is written."""
    written = read_settings(home)
    profiles = mapping(mapping(written).get(key_in(mapping(written), "profiles")))
    return {name: resolve_settings(written, name).settings for name in ("default", *map(str, profiles))}


def hermes_config(home: Home) -> Json:
    """The config that Hermes reads, which a file given for our settings alone does not replace."""
    config = read_config(home.config)
    return config if "plugins" in config else read_config(home.root / "config.yaml")
