"""The advisor's edits of the config, their undoing, and the report of any edit."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..storage.config import SECTION, changes, editing, section_of
from ..storage.config.changes import PLUGIN, is_enabled
from ..storage.home import Home
from ..values import Json
from .advisor import advisor
from .common import hermes_config, mapping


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

    def change(config: Json) -> None:
        # A file of our settings alone is not Hermes's config, and has no plugins.
        if section_of(config) is not config and (
            config.get("plugins") or not is_enabled(hermes_config(home))
        ):
            changes.switch_plugin(PLUGIN, True)(config)
        if values:
            changes.set_keys(values)(config)

    done = editing.edit(home, change, dry_run)
    if not (dry_run or done.backup):
        # Scripts hand `backup_path` to a rollback without asking whether anything changed.
        done = replace(done, backup=editing.back_up(home))
    return {**edited(done), "applied": values}


def prefer_tool(home: Home, tool: str, action: str, profile: str = "default") -> Json:
    """Pin (`always_include`) or exclude (`always_exclude`) a tool for a profile."""
    done = editing.edit(home, changes.prefer_tool(tool, action, profile))
    return {**edited(done), "tool": tool, "action": action, "profile": profile or "default"}


def rollback(home: Home, backup: str | Path) -> Json:
    """Restore one of our backups. `undo_path` is the backup of what it replaced."""
    done = edited(editing.rollback(home, backup))
    return {**done, "backup_path": str(backup), "undo_path": done["backup_path"]}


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
