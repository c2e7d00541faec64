"""Turns Python values into the JSON text and UTF-8 that the component takes."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from functools import partial

#: Deeper levels are cut from a value that Python cannot serialise. The component reads fewer.
_DEEPEST = 100


def _plain(value: object) -> object:
    """What stands in JSON for a value that has no form there: an SDK's model, a set, a date."""
    if hasattr(value, "model_dump"):
        return value.model_dump(exclude_none=True, by_alias=True)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return str(value)


_encoder = partial(
    json.JSONEncoder, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain
)
_ENCODER, _TREE_ENCODER = _encoder(), _encoder(check_circular=False)


def dumps(value: object, *, is_tree: bool = False) -> str:
    """Compact JSON. A cycle, a NaN or extreme nesting in one place does not stop the rest.

    It is a sixth faster if told that `value` `is_tree`, and so has no cycle.
    """
    try:
        return (_TREE_ENCODER if is_tree else _ENCODER).encode(value)
    except (ValueError, TypeError, RecursionError):
        return _ENCODER.encode(_tame(value, [], set()))


def _tame(value: object, above: list[int], recursive: set[int]) -> object:
    """`value` without what JSON cannot hold.

    A part that contains itself is written only once, since mutual recursion would otherwise never end.
    """
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, set | frozenset):
        return [_tame(item, above, recursive) for item in sorted(value, key=str)]
    if not isinstance(value, Mapping | list | tuple):
        return value
    if id(value) in above:
        recursive.add(id(value))
    if len(above) >= _DEEPEST or id(value) in recursive:
        return None
    above = [*above, id(value)]
    if isinstance(value, Mapping):
        return {str(key): _tame(item, above, recursive) for key, item in value.items()}
    return [_tame(item, above, recursive) for item in value]


def encode(text: str) -> bytes:
    """UTF-8, with U+FFFD for each lone surrogate, as JavaScript hosts pass it."""
    try:
        return text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()


def ends(text: str, limit: int = 8_000) -> str:
    """The first and last `limit` characters, which are all that the component reads of a long text."""
    return text if len(text) <= 2 * limit + 1 else f"{text[:limit]}\n{text[-limit:]}"
