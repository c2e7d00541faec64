"""Puts each `${NAME}` back into a config that was changed with the values in place."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ...errors import InputError
from ...values import Json, as_boolean
from ...variables import REFERENCE, expand
from .section import canonical, section_of

_PINS = "always_include"


def restored(written: Json, read: Json, changed: Json, values: Mapping[str, str]) -> Json:
    """`changed`, which began as `read`, with the references that were `written` for its values."""
    # A profile's pins begin as a copy of those beneath it.
    pins = list(_pins(section_of(written)))

    def visit(key: object, raw: Any, old: Any, new: Any) -> Any:
        if isinstance(new, dict):
            raw, old = (each if isinstance(each, dict) else {} for each in (raw, old))
            return {inner: visit(inner, raw.get(inner), old.get(inner), new[inner]) for inner in new}
        if repr(old) == repr(new) or (raw != old and _meaning(old) == _meaning(new)):
            return raw
        if isinstance(new, list):
            return _folded(key, new, list(_references(raw)), pins if canonical(key) == _PINS else [], values)
        return new

    return dict(visit("", written, read, changed))


def _meaning(value: object) -> object:
    """A variable's value is always text, where a change has a number or a boolean."""
    return canonical(value) if (switch := as_boolean(value)) is None else switch


def _folded(
    key: object, names: list[Any], own: list[str], others: list[str], values: Mapping[str, str]
) -> Any:
    """`names`, with each reference in place of those that it stands for."""
    result = list(names)
    for entry in dict.fromkeys((*own, *others)):
        meant = [name for part in expand(entry, values).split(",") if (name := part.strip())]
        kept = [name for name in meant if name in names]
        if kept and kept != meant:
            if entry in own or any(name in result for name in kept):
                raise InputError(f"{key} takes several names from {entry}; change that variable instead")
        elif kept or (entry in own and not meant):
            place = next((at for at, name in enumerate(result) if name in meant), len(result))
            result[place:] = [entry, *(name for name in result[place:] if name not in meant)]
    return result


def _references(value: object) -> Iterator[str]:
    entries = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
    return (entry.strip() for entry in entries if isinstance(entry, str) and REFERENCE.search(entry))


def _pins(value: object) -> Iterator[str]:
    for key, item in value.items() if isinstance(value, dict) else ():
        yield from _references(item) if canonical(key) == _PINS else _pins(item)
