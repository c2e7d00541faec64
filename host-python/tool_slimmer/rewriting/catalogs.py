"""Remembers indexed tool lists, so that an unchanged one is neither serialised nor indexed again."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from ..binding import Catalog
from ..binding.documents import dumps
from ..locks import ForkSafeLock
from ..tool_lists import functions_in, names_of
from ..values import Json

#: The lists used longest ago are forgotten once all of them take about this much memory.
MOST_BYTES = 256 << 20

#: What an instance of the component takes when empty, and for each byte of tools with the copy kept here.
_INSTANCE_BYTES, _BYTES_A_BYTE = 3 << 20, 16


@dataclass(eq=False)
class _Indexed:
    #: A deep copy, so that a schema edited in place is noticed. It shares its strings with the original, so
    #: comparing the two mostly compares addresses.
    snapshot: object
    names: list[str | None]
    text: str
    catalog: Catalog

    def matches(self, given: object) -> bool:
        try:
            return self.snapshot == given
        except RecursionError:
            return False


class Catalogs:
    """The catalogs of one set of settings. `toolset_of` gives the toolset of a tool that states none."""

    def __init__(self, settings: str, toolset_of: Callable[[str], str | None]) -> None:
        self._settings, self._toolset_of = settings, toolset_of
        self._recent: list[_Indexed] = []
        self._lock = ForkSafeLock()

    def get(self, tools: list[Any], conventions: Json) -> Catalog:
        given, recent = [conventions, tools], self._recent
        if recent and recent[0].matches(given):
            return recent[0].catalog
        names = names_of(tools)
        with self._lock:
            alike = [each for each in self._recent if each.names == names]
            found = next((each for each in alike if each.matches(given)), None)
            if found is None:
                # A list may hold values that a copy never equals.
                text = f'"tools":{dumps(tools)},"conventions":{dumps(conventions)}'
                found = next((each for each in alike if each.text == text), None)
                found = found or _Indexed(
                    _snapshot(given), names, text, self._index(text, tools, conventions)
                )
            others = [each for each in self._recent if each is not found]
            sizes = accumulate(_INSTANCE_BYTES + _BYTES_A_BYTE * len(each.text) for each in others)
            self._recent = [
                found,
                *(each for each, size in zip(others, sizes, strict=True) if size <= MOST_BYTES),
            ]
            return found.catalog

    def _index(self, text: str, tools: list[Any], conventions: Json) -> Catalog:
        names = (conventions.get("names", {}).get(name, name) for name, _, _ in functions_in(tools))
        toolsets = {name: self._toolset_of(name) for name in names}
        return Catalog(f'{{{text},"toolsets":{dumps(toolsets)}}}', self._settings)


def _snapshot(given: list[Any]) -> object:
    try:
        return _copy(given)
    except RecursionError:
        return None


def _copy(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: item if type(item) is str else _copy(item) for key, item in value.items()}
    if isinstance(value, list):
        return [item if type(item) is str else _copy(item) for item in value]
    # Any other object could change unseen, so it stands as one that equals nothing.
    return value if value is None or isinstance(value, str | int | float) else object()
