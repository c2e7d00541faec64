"""Reads request bodies. The tools are most of one and seldom change, so each list is parsed only once."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any
from uuid import uuid4

from ..lru import LruCache
from ..values import Json, read_object

_KEY = re.compile(r'"tools"\s*:\s*(?=\[)')
_KEPT_LISTS = 4


class Bodies:
    """Requests with the same tools share one list, which must not be modified."""

    def __init__(self) -> None:
        self._lists: LruCache[bytes, list[Any]] = LruCache(_KEPT_LISTS)
        self._stub = uuid4().hex

    def read(self, body: bytes) -> tuple[Json, str]:
        """The request, and its text, which may have a stub for the tools. Both are empty if it has none."""
        for known, tools in self._lists.items():
            # Searching for all of a long text takes time in proportion to its length, even to prepare.
            at = body.find(known[:200])
            if at >= 0 and body.startswith(known, at):
                text = _decoded(b'%b"%b"%b' % (body[:at], self._stub.encode(), body[at + len(known) :]))
                if (request := read_object(text)).get("tools") == self._stub:
                    return {**request, "tools": self._lists.put(known, tools)}, text
        if not (tools := (request := read_object(text := _decoded(body))).get("tools", [])):
            return {}, ""
        for key in _KEY.finditer(text):
            with suppress(ValueError):
                found, end = json.JSONDecoder().raw_decode(text, key.end())
                if found == tools:
                    self._lists.put(text[key.end() : end].encode(), tools)
                    break
        return request, text


def _decoded(body: bytes) -> str:
    return body.decode("utf-8-sig", "replace")
