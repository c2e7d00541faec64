"""Skeleton in, patch out. Nothing here knows a provider's format."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import reduce
from typing import Any

from ..binding.documents import dumps
from ..binding.generated_documents import Edit, WrapEdit
from ..values import Json, members_of

#: A longer string is cut to its first and last characters, this many of each.
_HEAD, _TAIL = 208, 48
_STUB = _HEAD + _TAIL


def skeleton(value: Any) -> Any:
    """`value` as plain JSON, with a stub for each long string. It shares the parts that need no change."""
    if type(value) is dict:
        # Much of a request's time is spent here, so the usual values take no call and no copy.
        plain = value
        for key in value:
            if type(item := value[key]) is str:
                if len(item) <= _STUB:
                    continue
                changed = item[:_HEAD] + item[-_TAIL:]
            elif item is None or (changed := skeleton(item)) is item:
                continue
            plain = value.copy() if plain is value else plain
            plain[key] = changed
        return plain
    if type(value) is list:
        items = value
        for place, item in enumerate(value):
            if (changed := skeleton(item)) is not item:
                items = value.copy() if items is value else items
                items[place] = changed
        return items
    if isinstance(value, str):
        return value if len(value) <= _STUB else value[:_HEAD] + value[-_TAIL:]
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, bytes | bytearray):
        return ""
    if isinstance(value, Sequence):
        return skeleton(list(value))
    return skeleton(members) if (members := members_of(value)) else None


def whole(value: Any, objects: int = 8) -> Any:
    """A response as plain JSON, be it made of an SDK's models or of up to so many levels of any `objects`."""
    if isinstance(value, dict):
        return {key: whole(item, objects) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [whole(item, objects) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    members = members_of(value) or getattr(value, "__dict__", {})
    return {k: whole(v, objects - 1) for k, v in members.items() if objects and not k.startswith("_")}


def at(document: Any, pointer: str) -> Any:
    """The value at `pointer`, which may go on into a string that holds JSON."""
    for step in _steps(pointer):
        document = _child(json.loads(document) if isinstance(document, str) else document, step)
    return document


def apply(document: Json, edits: Sequence[Edit], *, in_place: bool = False) -> Json:
    """`document` after `edits`. Unless `in_place`, what they touch is copied first and the rest is shared."""
    document = dict(document)
    copies: dict[int, object] = {}
    parent: Any = document
    opened = ""
    for edit in edits:
        if edit["op"] == "test":  # It guards a plan that is stored and replayed, and none is here.
            continue
        op, value = edit["op"], at(document, edit["from"]) if edit["op"] == "copy" else edit.get("value")
        if id(value) in copies:
            # It will stand in two places, so neither may be edited as it is.
            copies, parent, opened = {}, document, ""
        above, _, key = edit["path"].rpartition("/")
        if above != opened:
            opened, steps = above, _steps(above)
            parent = reduce(_child, steps, document) if in_place else _editable(document, steps, copies)
        key = _steps(f"/{key}")[0] if "~" in key else key
        if edit["op"] == "wrap":
            value = _wrapped(_child(parent, key), edit)
        if isinstance(parent, list):
            place = len(parent) if key == "-" else int(key)
            parent[place : place + (op in ("remove", "wrap"))] = [] if op == "remove" else [value]
        elif not isinstance(parent, dict):
            setattr(parent, key, None if op == "remove" else value)
        elif op == "remove":
            del parent[key]
        else:
            parent[key] = value
    return document


def _editable(parent: Any, steps: list[str], copies: dict[int, object]) -> Any:
    """The value that `steps` lead to, with a copy in place of each on the way that is not one already."""
    for step in steps:
        index = int(step) if type(parent) is list else step
        if id(child := parent[index]) not in copies:
            if type(child) is dict:
                child = child.copy()
            else:
                child = [*child] if isinstance(child, (list, tuple)) else {**members_of(child)}
            parent[index] = copies[id(child)] = child
        parent = child
    return parent


def _steps(pointer: str) -> list[str]:
    steps = pointer.split("/")[1:]
    return [step.replace("~1", "/").replace("~0", "~") for step in steps] if "~" in pointer else steps


def _child(value: Any, step: str) -> Any:
    if type(value) is dict:
        return value[step]
    if type(value) is list or isinstance(value, Sequence):
        return value[int(step)]
    return value[step] if hasattr(value, "keys") else getattr(value, step)


def _wrapped(value: Any, edit: WrapEdit) -> Any:
    if isinstance(value, (list, tuple)):
        last = max(at for at, block in enumerate(value) if "text" in members_of(block))
        block = members_of(value[last])
        return [*value[:last], {**block, "text": _wrapped(block["text"], edit)}, *value[last + 1 :]]
    text = value if isinstance(value, str) else dumps(value)
    if (keep := edit.get("keep")) is not None:
        text = "".join(text[start:end] for start, end in keep)
    return edit["before"] + (dumps(text) if edit.get("quote") else text) + edit["after"]
