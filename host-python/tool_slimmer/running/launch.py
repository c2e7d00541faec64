"""How a command is started, and which of its providers are left alone."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from .keys import Issuer

#: Gives the local base URL that leads to an upstream's, or raises `InputError`.
Route = Callable[[str, Issuer | None], str]


@dataclass
class Launch:
    name: str
    command: list[str]
    environment: dict[str, str]
    #: Why its requests may not come through though it was pointed at the proxy.
    bypass: str = ""
    #: The reason for each provider that is not reached through the proxy.
    left_alone: dict[str, str] = field(default_factory=dict)
