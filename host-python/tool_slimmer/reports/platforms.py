"""The platforms that a home knows of, and the settings that are in force on each."""

from __future__ import annotations

from ..binding import profile_applies, resolve_settings
from ..errors import InputError
from ..live import runtime
from ..storage.config import read_settings
from ..storage.config.changes import is_enabled
from ..storage.config.switches import value_at
from ..storage.home import Home
from ..storage.state import snapshots
from ..values import Json
from .common import hermes_config, mapping


def in_force(home: Home, platform: str) -> Json:
    """The settings that an agent has on `platform`: those written, with the owner's switches over them."""
    configured = runtime.at(home).configured()
    if configured.error:
        raise InputError(*configured.error.args)
    return resolve_settings(configured.settings, platform).settings


def idleness(home: Home, settings: Json) -> str:
    """Why requests go out unchanged under `settings`, as a clause; empty if they do not."""
    if not is_enabled(hermes_config(home)):
        return "Hermes does not load Tool Slimmer in this profile"
    if not settings["enabled"]:
        return "Tool Slimmer is switched off (`enabled: false`)"
    return "this is a dry run (`dry_run: true`)" if settings["dry_run"] else ""


def known_platforms(home: Home, section: object = None) -> list[str]:
    """Those that have made a request or have a profile in `section`. That of the latest request is first."""
    used = [str(found["platform"]) for found in snapshots.summaries(home) if found["platform"]]
    names = sorted(dict.fromkeys([*used, "cli"]), key=lambda name: name == "subagent")
    for profile in map(str, mapping(value_at(section or read_settings(home), "profiles"))):
        if not any(profile_applies(profile, name) for name in names):
            names.append(profile)
    return names


def platforms(home: Home) -> list[Json]:
    """How Tool Slimmer runs on each of `known_platforms`."""
    keys = ("enabled", "dry_run", "mode", "delivery", "log_decisions")
    resolved = {name: in_force(home, name) for name in known_platforms(home)}
    facts = {"is_loaded": is_enabled(hermes_config(home))}
    return [
        {"name": name, "idle": idleness(home, settings), **facts, **{key: settings[key] for key in keys}}
        for name, settings in resolved.items()
    ]
