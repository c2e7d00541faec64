"""Plain values, as JSON and hand-written config have them."""

from __future__ import annotations

from typing import Any

Json = dict[str, Any]

_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)


def as_boolean(value: object) -> bool | None:
    """What a boolean, or a word for one in any letter case, stands for; `None` for anything else."""
    return _BOOLEANS.get(str(value).strip().lower())
