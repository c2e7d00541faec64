"""Remembers indexed tool lists, so that an unchanged one is neither serialised nor indexed again."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..binding import Catalog
from ..binding.documents import dumps
from ..locks import ForkSafeLock
from .view import names_of

#: A process sees a few lists at a time: the main agent's, its subagents', a scheduled job's.
_KEPT = 6


@dataclass
class Indexed:
    """A tool list and its catalog."""

    #: A deep copy, so that a schema edited in place is noticed. It shares its strings with the original, so
    #: comparing the two mostly compares addresses.
    snapshot: list[Any]
    names: list[str | None]
    catalog: Catalog

    def matches(self, tools: list[Any]) -> bool:
        try:
            return self.snapshot == tools
        except RecursionError:
            return False


class Catalogs:
    """The catalogs of one set of settings. `toolset_of` gives the toolset of a tool that states none."""

    def __init__(self, settings: str, toolset_of: Callable[[str], str | None] | None) -> None:
        self._settings, self._toolset_of = settings, toolset_of
        self._recent: list[tuple[str, Indexed]] = []
        self._lock = ForkSafeLock()

    def get(self, tools: list[Any]) -> tuple[Indexed, bool]:
        """The catalog of `tools`, and whether it was indexed just now."""
        for _, indexed in self._recent:
            if indexed.matches(tools):
                return indexed, False
        text = dumps(tools)
        with self._lock:
            # Another thread may have indexed it meanwhile, or it may hold values that a copy never equals.
            for known, indexed in self._recent:
                if known == text:
                    return indexed, False
            names = names_of(tools)
            toolsets = {name: self._toolset_of(name) for name in names if name} if self._toolset_of else {}
            catalog = Catalog(f'{{"tools":{text},"toolsets":{dumps(toolsets)}}}', self._settings)
            indexed = Indexed(_snapshot(tools), names, catalog)
            self._recent = [(text, indexed), *self._recent[: _KEPT - 1]]
            return indexed, True


def _snapshot(tools: list[Any]) -> list[Any]:
    try:
        return [_copy(tool) for tool in tools]
    except RecursionError:
        return []


def _copy(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: item if type(item) is str else _copy(item) for key, item in value.items()}
    if isinstance(value, list):
        return [item if type(item) is str else _copy(item) for item in value]
    # Any other object could change unseen, so it stands as one that equals nothing.
    return value if value is None or isinstance(value, str | int | float) else object()
