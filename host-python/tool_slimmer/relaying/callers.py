"""Tells callers apart by a digest of their credentials."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable

#: The names of the headers and query parameters that say who is calling.
CREDENTIAL = re.compile(r"(auth(orization|entication)?|key|token|secret|password|assertion)$", re.I)

#: Those of them that change with each request.
_PASSING = re.compile(r"idempotency|[cx]srf|page|websocket", re.I)


def identify(host: str, fields: Iterable[tuple[str, str]]) -> str:
    """The name of whoever sends these headers and query parameters to `host`. It cannot be turned back."""
    given = sorted((name.lower(), value) for name, value in fields if not _PASSING.search(name))
    # Load balancers change cookies, so they count only where nothing else does.
    credentials = [each for each in given if CREDENTIAL.search(each[0])] or [
        each for each in given if each[0] == "cookie"
    ]
    return hashlib.sha256(repr((host, credentials)).encode()).hexdigest()[:32]
