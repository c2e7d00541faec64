"""What tokens cost, as multiples of an input token that no cache touches."""

from __future__ import annotations

from dataclasses import dataclass

#: How long providers keep a prefix that is not read again.
CACHE_SECONDS = 300


@dataclass(frozen=True)
class Prices:
    """The defaults are the ratios of Anthropic's prices."""

    cache_read: float = 0.1
    cache_write: float = 1.25
    output: float = 5.0
