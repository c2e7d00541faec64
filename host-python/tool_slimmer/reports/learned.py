"""What has been learned from the tools that were really called."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from ..errors import InputError
from ..rewriting.store import LEARNED
from ..storage.home import Home
from ..storage.state.database import SqliteStore
from ..values import Json
from .common import mapping, number, percent, settings_of

#: The key of the conversations that `replay --learn` has counted, so that it counts none twice.
_SEEDED = "learned from"
_KEPT_IDS = 5_000


@contextmanager
def _store(home: Home) -> Iterator[SqliteStore]:
    """The database, for a change that must not end up in memory alone."""
    with closing(SqliteStore(home.database)) as store:
        yield store
        if store.fault:
            raise InputError(f"{store.fault}; run `tool-slimmer doctor`")


def record(home: Home) -> str:
    """The component's record; empty if there is none, or if the database cannot be read."""
    if not home.database.exists():
        return ""
    with closing(SqliteStore(home.database)) as store:
        return store.get(LEARNED)


def learned(home: Home) -> Json:
    """How often each tool was called, with which others, and after which words if the user opted in."""
    try:
        known = mapping(json.loads(record(home) or "{}"))
    except ValueError as error:
        raise InputError("what was learned is damaged; run `tool-slimmer learned reset`") from error
    turns, learning = number(known.get("turns")), settings_of(home)["learning"]

    def leaders(counts: object) -> list[str]:
        return sorted(mapping(counts), key=lambda name: (-number(mapping(counts)[name]), name))

    words = mapping(known.get("words"))
    return {
        "ok": True,
        "enabled": learning["enabled"],
        "words_enabled": learning["words"],
        "turns": turns,
        "stored_words": len(words),
        "tools": [
            {
                "name": name,
                "turns": known["uses"][name],
                "percent": percent(known["uses"][name], turns),
                "used_with": leaders(mapping(known.get("pairs")).get(name))[:3],
                "words": leaders({word: tools[name] for word, tools in words.items() if name in tools})[:8],
            }
            for name in leaders(known.get("uses"))
        ],
    }


def reset_learned(home: Home) -> Json:
    """Forget it all. Running processes notice at their next request."""
    had = bool(record(home))
    if home.database.exists():
        with _store(home) as store:
            for key in (LEARNED, _SEEDED):
                store.update(key, lambda _: "")
    return {"ok": True, "reset": had}


def seed(home: Home, lessons: dict[str, Callable[[str], str]]) -> list[str]:
    """Apply the lesson of each conversation not yet learned from, live or here; return their ids."""
    with _store(home) as store:
        counted: list[str] = json.loads(store.get(_SEEDED) or "[]")
        live = store.get(LEARNED) != ""
        new = [key for key in lessons if key not in counted and not (live and store.load(key).state)]
        for key in new:
            store.update(LEARNED, lessons[key])
        store.update(_SEEDED, lambda _: json.dumps([*counted, *new][-_KEPT_IDS:]))
    return new
