"""Changes for `editing.edit`. The component checks those to our settings before they are written."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ...binding import resolve_settings
from ...errors import InputError, SettingsError
from ...values import Json
from . import SECTION, canonical, key_in, section_of
from .editing import Change

PLUGIN = "tool-slimmer"
PIN, EXCLUDE = "always_include", "always_exclude"


def mapping_at(parent: Json, *keys: str) -> Json:
    """The mapping under `keys`, however they are spelt there. It is made if it is missing or blank."""
    for key in keys:
        key = key_in(parent, key)
        if parent.get(key) is None:
            parent[key] = {}
        if not isinstance(parent[key], dict):
            raise InputError(f"{key} in the config must be a mapping of keys to values; correct it first")
        parent = parent[key]
    return parent


def names_in(value: object) -> list[str]:
    """A list of names, as people write one: a list, a string with commas, or nothing."""
    items = value if isinstance(value, list) else str(value or "").split(",")
    return [name for item in items if item is not None and (name := str(item).strip())]


def own_section(config: Json) -> Json:
    """Our part of `config`, to be changed. It is made if it is missing."""
    return config if section_of(config) is config else mapping_at(config, SECTION)


def set_in_force(layers: list[Json], key: str, value: object) -> None:
    """Set `key` in the last of `layers` that has it, which is the one that counts; else in the first."""
    layer = next((layer for layer in reversed(layers) if key_in(layer, key) in layer), layers[0])
    layer[key_in(layer, key)] = value


def one_tool(tool: str) -> str:
    """`tool`, if it is the name of one tool."""
    if names_in(tool) != [tool]:
        raise InputError("tool must be the name of one tool")
    return tool


def set_pin(
    layers: list[Json], pins: list[str], tool: str, on: bool, is_its_own: Callable[[str], bool] | None = None
) -> None:
    """Add `tool` to the `pins` that are in force under `layers`, or take out the entries that are its own."""
    others = [entry for entry in pins if not (is_its_own or tool.__eq__)(entry)]
    # A profile's pins replace those beneath it, so the list starts from the ones in force.
    if on == (others == pins):
        set_in_force(layers, PIN, [*pins, tool] if on else others)


def place_tool(
    tool: str,
    standing: str,
    layers: list[Json],
    pins: list[str],
    new_list: str,
    is_its_own: Callable[[str], bool] | None = None,
) -> None:
    """Make `tool` `pinned`, `ranked` or `excluded` in `layers`, under which `pins` are in force.

    An excluded tool joins the list of such tools in the last layer, or starts one under the key `new_list`.
    """
    is_its_own = is_its_own or tool.__eq__
    lists = [(on, key) for on in layers for key in on if canonical(key) in ("disabled_tools", EXCLUDE)]
    holders = [(layer, key) for layer, key in lists if any(map(is_its_own, names_in(layer[key])))]
    if standing != "excluded":
        for layer, key in holders:
            layer[key] = [entry for entry in names_in(layer[key]) if not is_its_own(entry)]
        set_pin(layers, pins, tool, standing == "pinned", is_its_own)
        return
    last = layers[-1]
    if not holders:
        key = next((key for layer, key in lists if layer is last), new_list)
        last[key] = [*names_in(last.get(key)), tool]
    # A pin in a weaker layer is other platforms' too.
    if key_in(last, PIN) in last:
        set_pin(layers, pins, tool, False, is_its_own)


def to_settings(change: Callable[[Json], object]) -> Change:
    """`change` to our own section, refused if it leaves a bad value or brings an unknown key."""

    def checked(config: Json) -> None:
        section = own_section(config)
        try:
            known = resolve_settings(section).warnings
        except SettingsError:
            known = None  # The change may be the one that mends it.
        change(section)
        warnings = resolve_settings(section).warnings
        if unknown := [warning for warning in warnings if known is not None and warning not in known]:
            raise SettingsError(unknown[0].replace(" is ignored", " was not written"))

    return checked


def set_keys(values: Mapping[str, Any]) -> Change:
    """Set settings, such as `{"dry_run": True, "learning.words": False}`. Mappings merge with those there."""

    def change(section: Json) -> None:
        for path, value in values.items():
            *parents, key = str(path).split(".")
            _merge(mapping_at(section, *parents), key, value)

    return to_settings(change)


def _merge(target: Json, key: str, value: Any) -> None:
    if isinstance(value, Mapping):
        for inner, item in value.items():
            _merge(mapping_at(target, key), inner, item)
    else:
        target[key_in(target, key)] = value


def prefer_tool(tool: str, action: str, profile: str = "default") -> Change:
    """Pin (`always_include`) or exclude (`always_exclude`) a tool, keeping the pins that apply already."""
    tool = one_tool(tool.strip() if isinstance(tool, str) else tool)
    if action not in (PIN, EXCLUDE):
        raise InputError(f"action must be {PIN} or {EXCLUDE}, not {action!r}")
    profile = str(profile or "").strip() or "default"

    def change(section: Json) -> None:
        target = mapping_at(section, "profiles", profile)
        pins = resolve_settings(section, profile).settings[PIN]
        place_tool(tool, "pinned" if action == PIN else "excluded", [target], pins, EXCLUDE)
        if action == PIN and tool in resolve_settings(section, profile).settings["disabled_tools"]:
            raise InputError(f"{tool} is excluded beyond this profile; take it out of disabled_tools first")
        if not target:
            del section[key_in(section, "profiles")][key_in(mapping_at(section, "profiles"), profile)]

    return to_settings(change)


def is_enabled(config: Json, name: str = PLUGIN) -> bool:
    """Whether Hermes's `config` lets it load a plugin."""
    plugins = config["plugins"] if isinstance(config.get("plugins"), dict) else {}
    # Hermes passes over anything but a list.
    lists = [each if isinstance(each := plugins.get(key), list) else [] for key in ("enabled", "disabled")]
    return name in lists[0] and name not in lists[1]


def switch_plugin(name: str, enabled: bool) -> Change:
    """Add a plugin to Hermes's `plugins.enabled`, or take it out."""

    def change(config: Json) -> None:
        if not enabled and not config.get("plugins"):
            return
        plugins = mapping_at(config, "plugins")
        if name in names_in(plugins.get(leaves := "disabled" if enabled else "enabled")):
            plugins[leaves] = [other for other in names_in(plugins[leaves]) if other != name]
        if enabled:
            plugins["enabled"] = list(dict.fromkeys([*names_in(plugins.get("enabled")), name]))

    return change


def combined(*changes: Change) -> Change:
    """Several changes as one edit, with one backup."""
    return lambda config: [change(config) for change in changes]
