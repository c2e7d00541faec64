"""The routes that write. An edit of the config is answered with the `revision` that its undo can name."""

from __future__ import annotations

import hashlib
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body

from ..live import servers
from ..reports import edits, index, tuning
from ..storage.home import Home
from ..storage.text import read_bytes
from ..values import Json
from .routing import CurrentHome, Route, refusal

router = APIRouter(route_class=Route)

Text = Annotated[str, Body()]
Flag = Annotated[bool, Body()]
Values = Annotated[dict[str, Any] | None, Body()]


def _revision(path: Path) -> str:
    return hashlib.sha256(read_bytes(path) if path.exists() else b"").hexdigest()


def _with_revision(home: Home, edit: Json) -> Json:
    earlier = Path(edit["backup_path"] or home.config)
    return {**edit, "revision": _revision(home.config), "earlier_revision": _revision(earlier)}


@router.post("/settings")
def tune(home: CurrentHome, values: Values = None, platform: Text = "", dry_run: Flag = False) -> Json:
    return _with_revision(home, tuning.tune(home, values or {}, platform, dry_run=dry_run))


@router.post("/tools/standing")
def set_standing(home: CurrentHome, tool: Text, standing: Text, platform: Text = "") -> Json:
    return _with_revision(home, tuning.set_standing(home, tool, standing, platform))


@router.post("/servers/switch")
def switch_server(home: CurrentHome, name: Text, on: Flag, platform: Text = "") -> Json:
    done = servers.switch(home, name, on, platform)
    return _with_revision(home, {"ok": True, **asdict(done), "as_asked": done.saved})


@router.post("/index/rebuild")
def rebuild_index(home: CurrentHome, payload: Values = None) -> Json:
    body = payload or {}
    is_given = any(body.get(key) is not None for key in ("schemas", "tools"))
    return index.rebuild_index(home, body if is_given else None, connect=body.get("connect") is True)


@router.post("/advisor/apply")
def apply_advice(home: CurrentHome, recommended_config: Values = None, dry_run: Flag = False) -> Json:
    return _with_revision(home, edits.apply_advice(home, recommended_config, dry_run=dry_run))


@router.post("/advisor/tool-preference")
def prefer_tool(home: CurrentHome, tool: Text, action: Text, profile: Text = "default") -> Json:
    return _with_revision(home, edits.prefer_tool(home, tool, action, profile))


@router.post("/advisor/rollback")
def rollback(home: CurrentHome, backup_path: Text, revision: Text = "") -> Json:
    """With `revision`, it is refused if the config has been edited since, as that edit would be lost."""
    if revision and revision != _revision(home.config):
        message = f"{home.config} was edited again since, so nothing was undone; the copy is {backup_path}"
        raise refusal(409, "edited_since", message)
    return edits.rollback(home, backup_path)
