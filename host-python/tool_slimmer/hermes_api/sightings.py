"""How old this process's knowledge of its tools and servers is.

A chat keeps what it found at its start, so the process that wrote last need not be the one that knows best.
"""

from __future__ import annotations

import time
from collections.abc import Hashable

from . import LOADED_AT

_known: dict[Hashable, tuple[object, float]] = {}


def known_since(subject: Hashable, value: object) -> float:
    """When this process found `subject` to be `value`: at its start, unless it has seen it change since."""
    last, when = _known.setdefault(subject, (value, LOADED_AT))
    if last != value:
        _known[subject] = (value, when := time.time())
    return when
