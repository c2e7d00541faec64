"""A tool call, for the little that a host does with one by itself."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from ..binding.documents import dumps
from ..binding.generated_documents import Edit
from ..values import Json, read_object
from . import patch


class Call(NamedTuple):
    """`arguments` is JSON text or an object, as the wire format has it. Every method keeps that form."""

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

    def changed(self, name: str, text: str) -> Call:
        """This call with another name and the arguments in `text`."""
        return Call(self.id, name, text if isinstance(self.arguments, str) else json.loads(text))

    def inner(self) -> Call | None:
        """The call that this one carries as `{name, arguments}` and nothing else, if it does."""
        outer = self.parsed()
        name, given = outer.pop("name", None), outer.pop("arguments", None) or {}
        arguments = (
            (read_object(given) or ({} if given == "{}" else None)) if isinstance(given, str) else given
        )
        is_whole = isinstance(name, str) and isinstance(arguments, dict) and not outer
        return self.changed(name, dumps(arguments)) if is_whole else None


def edits_to_rename(value: Any, rename: Callable[[Call], Call], path: str, call_id: str = "") -> list[Edit]:
    """The edits that `rename` each call in plain `value`. In every format it is a name beside arguments."""
    if not isinstance(value, dict | list):
        return []
    if isinstance(value, dict):
        call_id = value.get("call_id") or value.get("toolUseId") or value.get("id") or call_id
        key = next((key for key in ("arguments", "input", "args") if value.get(key) is not None), None)
        if key and isinstance(value.get("name"), str):
            new = rename(old := Call(call_id, value["name"], value[key]))
            changes = {"name": new.name, key: new.arguments} if new != old else {}
            return [{"op": "add", "path": f"{path}/{key}", "value": each} for key, each in changes.items()]
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return [edit for key, item in items for edit in edits_to_rename(item, rename, f"{path}/{key}", call_id)]


def rename_in_place(response: object, rename: Callable[[Call], Call]) -> None:
    edits = edits_to_rename(patch.whole(response), rename, "/response")
    patch.apply({"response": response}, edits, in_place=True)
