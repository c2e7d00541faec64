"""A prompt cache over prefixes of (tools, system, messages), counting four bytes to a token."""

from __future__ import annotations

import hashlib
import re

from .request import Request, Usage, compact, unmarked

BYTES_PER_TOKEN = 4
#: The fewest tokens that are cached, by the first pattern that is found in the model's name.
_SMALLEST = {
    r"haiku-4-5|opus-4-[56]|gemini-3": 4096,
    r"opus-4-7|gemini-2\.5": 2048,
    r"(opus|fable)-5": 512,
    r"claude|gpt-": 1024,
}


class PrefixCache:
    """Anthropic requests store a prefix at each cache marker; the other formats store every prefix.

    Each model has its own entries. Nothing expires, and a prefix under the model's minimum is not stored.
    """

    def __init__(self) -> None:
        self._stored: set[bytes] = set()

    def clear(self) -> None:
        """Forget everything, as if the entries had expired."""
        self._stored.clear()

    def charge(self, request: Request) -> Usage:
        """Count the prompt's tokens, and store its prefixes for later requests."""
        automatic = request.mode != "anthropic_messages"
        units = _units(request)
        if automatic or "cache_control" in request.body:
            units[-1] = (units[-1][0], True)
        digest = hashlib.sha256(compact([request.mode, request.model]))
        smallest = next((n for name, n in _SMALLEST.items() if re.search(name, request.model)), 0)
        size = longest_hit = read = cached = 0
        for content, marked in units:
            digest.update(content)
            size += len(content)
            if (key := digest.digest()) in self._stored:
                longest_hit = size
            if (marked or automatic) and size >= smallest * BYTES_PER_TOKEN:
                self._stored.add(key)
                read, cached = longest_hit, size
        total, read, cached = (count // BYTES_PER_TOKEN for count in (size, read, cached))
        return Usage(input=total, cache_read=read, cache_write=cached - read)


def _units(request: Request) -> list[tuple[bytes, bool]]:
    """The prompt in cache order. A deferred tool costs nothing until a block refers to it."""
    visible = request.visible_tools
    units = [(compact([unmarked(tool) for tool in visible]), any("cache_control" in t for t in visible))]
    for block in request.system_blocks + request.blocks:
        if not block.is_thinking:
            loaded = b"".join(compact(request.tool(name)) for name in block.references)
            units.append((block.key() + loaded, block.marked))
    return units
