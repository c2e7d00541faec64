"""The advisor's edits of the config, their undoing, and the report of any edit."""

from __future__ import annotations

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from ..binding import resolve_settings
from ..errors import InputError, SettingsError
from ..storage.config import SECTION, changes, editing, section_of
from ..storage.config.changes import PLUGIN, is_enabled
from ..storage.home import Home
from ..values import Json
from .advisor import advisor
from .common import hermes_config, mapping
from .notices import Reach
from .platforms import known_platforms


def apply_advice(
    home: Home, recommended: object = None, limit: int = 1_000, *, dry_run: bool = False
) -> Json:
    """Enable the plugin, and merge `recommended`, or else the advisor's own changes, into the settings."""
    if recommended is None:
        advice = advisor(home, limit)["recommendations"]
        recommended = {key: value for item in advice for key, value in item["settings"].items()}
    if not isinstance(recommended, Mapping):
        raise InputError("recommended_config must be a mapping of settings")
    values = dict(mapping(recommended.get(SECTION)) or recommended)

    versions: list[object] = []

    def change(config: Json) -> None:
        versions.append(deepcopy(section_of(config)))
        # A file of our settings alone is not Hermes's config, and has no plugins.
        if section_of(config) is not config and (
            config.get("plugins") or not is_enabled(hermes_config(home))
        ):
            changes.switch_plugin(PLUGIN, True)(config)
        if values:
            changes.set_keys(values)(config)
        versions.append(section_of(config))

    done = editing.edit(home, change, dry_run)
    if not (dry_run or done.backup):
        # Scripts hand `backup_path` to a rollback without asking whether anything changed.
        done = replace(done, backup=editing.back_up(home))
    reach = reach_of(home, *versions)
    return {**edited(done), "applied": values, "platforms": reach.changed, "message": reach.sentence}


def prefer_tool(home: Home, tool: str, action: str, profile: str = "default") -> Json:
    """Pin (`always_include`) or exclude (`always_exclude`) a tool for a profile."""
    done = editing.edit(home, changes.prefer_tool(tool, action, profile))
    return {**edited(done), "tool": tool, "action": action, "profile": profile or "default"}


def rollback(home: Home, backup: str | Path) -> Json:
    """Restore one of our backups. `undo_path` is the backup of what it replaced."""
    done = edited(editing.rollback(home, backup))
    return {**done, "backup_path": str(backup), "undo_path": done["backup_path"]}


def reach_of(home: Home, before: object, after: object) -> Reach:
    """The platforms on which our section resolves differently `after` an edit."""

    def differs(platform: str) -> bool:
        try:
            old, new = (resolve_settings(mapping(each), platform).settings for each in (before, after))
        except SettingsError:
            return True
        return old != new

    known = sorted(known_platforms(home, after))
    changed = list(filter(differs, known))
    return Reach(changed, [name for name in known if name not in changed], differs(""))


def edited(done: editing.Edit) -> Json:
    """The report of an edit of the config."""
    backup = done.backup and str(done.backup)
    return {
        "ok": True,
        "path": str(done.path),
        "changed": done.changed,
        "backup_path": backup,
        "diff": done.diff,
    }
