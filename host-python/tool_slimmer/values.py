"""Plain values, as JSON and hand-written config have them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any

Json = dict[str, Any]

_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)


def as_boolean(value: object) -> bool | None:
    """What a boolean, or a word for one in any letter case, stands for; `None` for anything else."""
    return _BOOLEANS.get(str(value).strip().lower())


def read_object(text: str) -> Json:
    """The object in stored `text`; an empty one if it is damaged."""
    try:
        value = json.loads(text or "{}")
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def members_of(value: object) -> Json:
    """The keys of a mapping, or the fields that are set in one of an SDK's models. Anything else has none."""
    if isinstance(value, dict):
        return value
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and hasattr(value, "model_dump"):
        return {key: item for key, item in value if item is not None}
    return {}


def text_of(content: object) -> str:
    """The text of a string or a list of content blocks."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    texts = (block.get("text") if isinstance(block, dict) else block for block in content)
    return "\n".join(text for text in texts if isinstance(text, str))
