"""What the driver tells a transport to do."""

from __future__ import annotations

from collections.abc import Generator, Mapping
from typing import Any, NamedTuple


class Send(NamedTuple):
    """After `delay` seconds, send the request with these further headers, and with `body` unless that is
    empty. Reply with the response, or with the exception that came in its place."""

    body: bytes = b""
    headers: Mapping[str, str] = {}
    delay: float = 0


class Respond(NamedTuple):
    """Give the client the latest response's head, or that of our own JSON with this `status`."""

    status: int | None = None


class Write(NamedTuple):
    """Give the client `output`. If it `reads`, reply with more of the latest body, none at its end, or the
    exception that came in its place."""

    output: bytes = b""
    reads: bool = False


class Slow(NamedTuple):
    """The way to the next order may take a while, or wait for a store. All others take microseconds."""


Order = Send | Respond | Write
Orders = Generator[Order | Slow, Any, None]
