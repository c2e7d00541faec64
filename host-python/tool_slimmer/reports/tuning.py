"""Edits that take effect on one platform: each is written where that platform gets the setting from."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import deepcopy

from ..binding import excluded, profile_applies, resolve_settings
from ..errors import InputError, SettingsError
from ..storage.config import editing, key_in, read_aliases
from ..storage.config.changes import (
    PIN,
    mapping_at,
    names_in,
    one_tool,
    place_tool,
    set_in_force,
    set_pin,
    to_settings,
)
from ..storage.home import Home
from ..values import Json
from . import notices
from .common import mapping
from .edits import edited, reach_of
from .index import find_tools
from .learned import record
from .platforms import idleness, in_force
from .standings import Standings

TUNABLE = ("mode", "top_k", PIN, "pin", "unpin", "aliases")
STANDINGS = ("pinned", "ranked", "excluded")

#: Of the tools that a pattern means, a notice speaks of this many.
_MOST_NAMED = 3


def tune(home: Home, values: Mapping[str, object], platform: str = "", *, dry_run: bool = False) -> Json:
    """Set some of `TUNABLE`. `pin` and `unpin` change the pins that are in force, and lift no exclusion.

    `aliases` holds only the words that change; one with no others is removed.
    """
    if unknown := sorted(set(values).difference(TUNABLE)):
        raise InputError(f"{unknown[0]} cannot be set here; choose from {', '.join(TUNABLE)}")
    wanted = dict.fromkeys(names_in(values.get("unpin")), "ranked")
    wanted.update(dict.fromkeys(names_in(values.get("pin")), "pinned"))

    def change(section: Json) -> None:
        layers = _layers(section, platform)
        for key, value in values.items():
            if key == "aliases":
                _set_aliases(home, layers, value)
            elif key in ("mode", "top_k", PIN):
                set_in_force(layers, key, value)
        for tool, standing in wanted.items():
            pins = resolve_settings(section, platform).settings[PIN]
            set_pin(layers, pins, tool, standing == "pinned")

    return _edit(home, change, platform, wanted, values.get("mode"), dry_run)


def set_standing(home: Home, tool: str, standing: str, platform: str = "") -> Json:
    """Have a tool sent always (`pinned`), when its score says so (`ranked`) or never (`excluded`)."""
    if standing not in STANDINGS:
        raise InputError(f"standing must be one of {', '.join(STANDINGS)}, not {standing!r}")
    toolsets = {one_tool(tool): None, **find_tools(home, platform, ask_hermes=False).toolset_map}

    def is_its_own(entry: str) -> bool:
        """An entry that means other tools too is left alone."""
        return entry == tool or (
            "*" not in entry and excluded({"disabled_tools": [entry]}, toolsets) == [tool]
        )

    def change(section: Json) -> None:
        pins = resolve_settings(section, platform).settings[PIN]
        place_tool(tool, standing, _layers(section, platform), pins, "disabled_tools", is_its_own)

    return _edit(home, change, platform, {tool: standing})


def _edit(
    home: Home,
    change: Callable[[Json], None],
    platform: str,
    wanted: dict[str, str],
    mode: object = None,
    dry_run: bool = False,
) -> Json:
    """Make `change`, and report how the `wanted` standings and `mode` have turned out on `platform`."""
    versions: list[Json] = []

    def watched(section: Json) -> None:
        versions.append(deepcopy(section))
        change(section)
        versions.append(section)

    done = edited(editing.edit(home, to_settings(watched), dry_run))
    reach = reach_of(home, *versions)
    if dry_run:
        return {**done, "platforms": reach.changed, "message": reach.sentence}

    settings, place = in_force(home, platform), platform or "a platform without a profile"
    said = _standings(home, platform, place, wanted, versions[0], settings) if wanted else []
    if mode and settings["mode"] != (chosen := resolve_settings({"mode": mode}).settings["mode"]):
        cause = "Hermes's `agent.tool_search.enabled` sets it"
        said.append((f"The mode is still {settings['mode']} and not {chosen}, since {cause}.", False))
    if cause := idleness(home, settings):
        said.append((notices.of_idleness(cause), False))
    return {
        **done,
        "platforms": reach.changed,
        "message": " ".join([*(sentence for sentence, _ in said), reach.sentence]),
        "as_asked": all(is_met for _, is_met in said),
    }


def _standings(
    home: Home, platform: str, place: str, wanted: dict[str, str], earlier: Json, settings: Json
) -> list[tuple[str, bool]]:
    tools = find_tools(home, platform, ask_hermes=False)
    now = Standings(tools, settings, record(home), list(wanted))
    try:
        was = excluded({**resolve_settings(earlier, platform).settings, "enabled": True}, tools.toolset_map)
    except SettingsError:
        was = []  # The edit has mended the settings.
    return [
        notices.of_standing(tool, standing, tool in was, now.of(tool), place)
        for entry, standing in wanted.items()
        for tool in now.named[entry][:_MOST_NAMED] or [entry]
    ]


def _layers(section: Json, platform: str) -> list[Json]:
    """`section` and its profiles that apply to `platform`, the weakest first."""
    profiles = mapping(section.get(key_in(section, "profiles")))
    own = sorted(
        (name for name in profiles if profile_applies(name, platform)),
        key=lambda name: not profile_applies(name, ""),
    )
    return [section, *(profiles[name] for name in own if isinstance(profiles[name], dict))]


def _set_aliases(home: Home, layers: list[Json], changes: object) -> None:
    if not isinstance(changes, Mapping):
        raise InputError("aliases must map each word to a list of words")
    tables = [mapping(layer.get(key_in(layer, "aliases"))) for layer in layers]
    for word, given in changes.items():
        others, from_file = names_in(given), read_aliases(home.aliases).get(word, [])
        if not set(others).issuperset(from_file):
            raise InputError(f"the alias for {word} comes from {home.aliases}; change it there")
        holders = [table for table in tables if word in table]
        if own := [other for other in others if other not in from_file]:
            (holders[-1] if holders else mapping_at(layers[0], "aliases"))[word] = own
        else:
            for table in holders:
                del table[word]
