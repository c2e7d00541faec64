"""A tool call, for the little that a host does with one by itself."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..binding.documents import dumps
from ..values import Json, read_object


class Call(NamedTuple):
    """`arguments` is JSON text or an object, as the wire format has it."""

    id: str
    name: str
    arguments: Any

    @property
    def text(self) -> str:
        """The arguments as JSON text."""
        return self.arguments if isinstance(self.arguments, str) else dumps(self.arguments)

    def parsed(self) -> Json:
        """The arguments as an object; an empty one if they are not valid."""
        return read_object(self.text)

    def inner(self) -> Call | None:
        """The call that this one carries as `{name, arguments}` and nothing else, if it does."""
        outer = self.parsed()
        name, given = outer.pop("name", None), outer.pop("arguments", None) or {}
        arguments = (
            (read_object(given) or ({} if given == "{}" else None)) if isinstance(given, str) else given
        )
        is_whole = isinstance(name, str) and isinstance(arguments, dict) and not outer
        return Call(self.id, name, dumps(arguments)) if is_whole else None


def calls_in(value: Any, call_id: str = "") -> Iterator[tuple[str, str]]:
    """The id and the name of each call in plain `value`. In every format it is a name beside arguments."""
    if isinstance(value, dict):
        call_id = value.get("call_id") or value.get("toolUseId") or value.get("id") or call_id
        if isinstance(value.get("name"), str) and value.keys() & {"arguments", "input", "args"}:
            yield call_id, value["name"]
            return
    for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from calls_in(part, call_id)
