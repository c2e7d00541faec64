"""Slims any client's requests at the level of HTTP, so that the client never sees the bridge."""

from .transports import AsyncTransport, Transport

__all__ = ["AsyncTransport", "Transport"]
