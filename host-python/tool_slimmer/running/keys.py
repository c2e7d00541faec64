"""Tells whose a key is, for a command whose provider is only presumed.

A program may read a base-URL variable and have a default of its own, which cannot be seen from outside.
So the provider's usual address gets only the keys that this provider issued.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import httpx

_KEY_HEADERS = ("authorization", "api-key", "x-api-key", "x-goog-api-key")


@dataclass(frozen=True)
class Issuer:
    """A provider, the patterns of its keys, and the variable with which the user can name the address."""

    name: str
    patterns: Sequence[str]
    variable: str

    def issued(self, keys: Iterable[str]) -> bool:
        return all(any(fnmatchcase(key, pattern) for pattern in self.patterns) for key in keys)

    @property
    def doubt(self) -> str:
        return f"the key is not one of {self.name}'s, so export {self.variable} to say where it goes"


def keys_of(headers: httpx.Headers, query: httpx.QueryParams) -> list[str]:
    values = [value for name in _KEY_HEADERS for value in headers.get_list(name)]
    return [value.rpartition(" ")[2] for value in (*values, *query.get_list("key"))]
