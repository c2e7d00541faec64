"""Ids and signatures that look random, as a provider's do, and follow from a seed."""

from __future__ import annotations

import base64
import hashlib


def token(*seed: object, size: int = 24) -> str:
    """Letters and digits that differ for every seed."""
    digest = hashlib.sha512(repr(seed).encode()).digest()
    return base64.b64encode(digest, b"xZ").decode()[:size]


def sealed(*seed: object) -> str:
    """A token that `is_sealed` can tell from any other with no record of it. It is valid base64."""
    return (body := token(*seed, size=40)) + token(body, size=8)


def is_sealed(text: str) -> bool:
    """Whether `sealed` made this."""
    return text[40:] == token(text[:40], size=8)
