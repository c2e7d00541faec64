"""Edits that take effect on one platform: each is written where that platform gets the setting from."""

from __future__ import annotations

from collections.abc import Mapping

from ..binding import profile_applies, resolve_settings
from ..errors import InputError
from ..storage.config import editing, key_in, read_aliases
from ..storage.config.changes import (
    PIN,
    mapping_at,
    names_in,
    one_tool,
    place_tool,
    set_in_force,
    to_settings,
)
from ..storage.home import Home
from ..values import Json
from .common import mapping
from .edits import edited

TUNABLE = ("mode", "top_k", PIN, "aliases")
STANDINGS = ("pinned", "ranked", "excluded")


def tune(home: Home, values: Mapping[str, object], platform: str = "", *, dry_run: bool = False) -> Json:
    """Set some of `TUNABLE`. `aliases` holds only the words that change; one with no others is removed."""
    if unknown := sorted(set(values).difference(TUNABLE)):
        raise InputError(f"{unknown[0]} cannot be set here; choose from {', '.join(TUNABLE)}")

    def change(section: Json) -> None:
        layers = _layers(section, platform)
        for key, value in values.items():
            if key != "aliases":
                set_in_force(layers, key, value)
            elif isinstance(value, Mapping):
                for word, others in value.items():
                    _set_alias(home, layers, word, names_in(others))
            else:
                raise InputError("aliases must map each word to a list of words")

    return edited(editing.edit(home, to_settings(change), dry_run))


def set_standing(home: Home, tool: str, standing: str, platform: str = "") -> Json:
    """Have a tool sent always (`pinned`), when its score says so (`ranked`) or never (`excluded`)."""
    if standing not in STANDINGS:
        raise InputError(f"standing must be one of {', '.join(STANDINGS)}, not {standing!r}")
    one_tool(tool)

    def change(section: Json) -> None:
        pins = resolve_settings(section, platform).settings[PIN]
        place_tool(tool, standing, _layers(section, platform), pins, "disabled_tools")

    return edited(editing.edit(home, to_settings(change)))


def _layers(section: Json, platform: str) -> list[Json]:
    """`section` and its profiles that apply to `platform`, the weakest first."""
    profiles = mapping(section.get(key_in(section, "profiles")))
    own = sorted(
        (name for name in profiles if profile_applies(name, platform)),
        key=lambda name: not profile_applies(name, ""),
    )
    return [section, *(profiles[name] for name in own if isinstance(profiles[name], dict))]


def _set_alias(home: Home, layers: list[Json], word: str, others: list[str]) -> None:
    from_file = read_aliases(home.aliases).get(word, [])
    if not set(others).issuperset(from_file):
        raise InputError(f"the alias for {word} comes from {home.aliases}; change it there")
    tables = [mapping(layer.get(key_in(layer, "aliases"))) for layer in layers]
    holders = [table for table in tables if word in table]
    if own := [other for other in others if other not in from_file]:
        (holders[-1] if holders else mapping_at(layers[0], "aliases"))[word] = own
    else:
        for table in holders:
            del table[word]
