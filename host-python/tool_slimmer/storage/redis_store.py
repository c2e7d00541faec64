"""Keeps conversations on a Redis or Valkey server, so that replicas on several machines share them."""

from __future__ import annotations

import json
import logging
import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from ..binding.documents import encode
from ..errors import InputError, ToolSlimmerError
from ..lru import LruCache
from ..rewriting.store import MemoryStore, Record, bytes_of

logger = logging.getLogger("tool_slimmer")

#: How long a failing server is left alone, so that one request waits for it and not all.
REST_SECONDS = 5.0
#: How long a value that belongs to no conversation outlives its last update.
_VALUE_SECONDS = 90 * 86_400
#: How much of the latest records memory keeps too, in case the server fails.
_STAND_IN_BYTES = 16 << 20

_SWAP = """
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2], 'EX', ARGV[3])
return 1
"""


class _Version(NamedTuple):
    record: Record
    time: float
    is_on_server: bool


class _UnavailableError(Exception):
    """The server has failed, and that is logged."""


class RedisStore:
    """A `Store` on the server at `url`. While that is down, slow or full, memory stands in for it.

    Every key begins with `prefix`. A conversation expires `expiry` seconds after its last request, and no
    connection or answer is awaited for more than `timeout` seconds.
    """

    def __init__(
        self, url: str, *, prefix: str = "tool-slimmer:", expiry: float = 86_400, timeout: float = 0.25
    ) -> None:
        try:
            from redis import Redis
        except ImportError as error:
            raise ToolSlimmerError("RedisStore needs redis-py; install tool-slimmer[redis]") from error
        if not (0 < expiry < math.inf and 0 < timeout < math.inf):
            raise InputError("RedisStore's expiry and timeout must be numbers of seconds above 0")
        try:
            client = Redis.from_url(url, socket_timeout=timeout, socket_connect_timeout=timeout)
        except ValueError:
            # The cause may quote a password.
            raise InputError("RedisStore needs a URL such as redis://HOST:6379/0 or unix:///PATH") from None
        #: Why the server last failed, until it next works.
        self.fault: str | None = None
        self._client: Any = client
        self._prefix, self._milliseconds = prefix, math.ceil(expiry * 1000)
        self._versions: LruCache[str, _Version] = LruCache(
            _STAND_IN_BYTES, lambda each: bytes_of(*each.record)
        )
        self._values = MemoryStore(most_bytes=_STAND_IN_BYTES)
        self._resting_until = 0.0

    def load(self, conversation: str) -> Record:
        own = self._versions.get(conversation)
        try:
            stored = _parse(self._send("GET", self._key("conversation", conversation)))
        except _UnavailableError:
            stored = None
        # Clocks differ between machines, so they only decide about what was saved during an outage.
        if stored and not (own and not own.is_on_server and own.time > stored.time):
            self._versions.put(conversation, stored)
            return stored.record
        return own.record if own else Record()

    def save(self, conversation: str, record: Record) -> None:
        now, key = time.time(), self._key("conversation", conversation)
        try:
            if any(record):
                self._send("SET", key, json.dumps([now, *record]), "PX", self._milliseconds)
                self._versions.put(conversation, _Version(record, now, True))
            else:
                self._send("DEL", key)
                self._versions.pop(conversation)
        except _UnavailableError:
            self._versions.put(conversation, _Version(record, now, False))

    def get(self, key: str) -> str:
        try:
            stored = self._send("GET", self._key("value", key))
        except _UnavailableError:
            stored = None
        if stored is not None:
            self._values.update(key, lambda _: str(stored.decode(errors="replace")))
        return self._values.get(key)

    def update(self, key: str, change: Callable[[str], str]) -> None:
        name = self._key("value", key)
        try:
            while True:  # `change` runs again only if another replica's update went through meanwhile.
                before = self._send("GET", name)
                value = change(self._values.get(key) if before is None else before.decode(errors="replace"))
                if self._send("EVAL", _SWAP, 1, name, before or b"", encode(value), _VALUE_SECONDS):
                    break
            self._values.update(key, lambda _: value)
        except _UnavailableError:
            self._values.update(key, change)

    def close(self) -> None:
        """Close the connections. The next call opens one again."""
        self._client.close()

    def _key(self, kind: str, name: str) -> bytes:
        return encode(f"{self._prefix}{kind}:{name}")

    def _send(self, *command: object) -> Any:
        if time.monotonic() < self._resting_until:
            raise _UnavailableError
        try:
            answer = self._client.execute_command(*command)
        except Exception as error:
            self._resting_until = time.monotonic() + REST_SECONDS
            self.fault = f"{type(error).__name__}: {error}"
            logger.warning("tool-slimmer: Redis failed, so state stays in memory for now: %s", self.fault)
            raise _UnavailableError from error
        self.fault = None
        return answer


def _parse(stored: bytes | None) -> _Version | None:
    if stored is None:
        return None
    try:
        saved, state, plan, calls, *_ = json.loads(stored)
        return _Version(Record(str(state), str(plan), str(calls)), float(saved), True)
    except (TypeError, ValueError):
        logger.warning("tool-slimmer: a conversation in Redis is damaged; going on without that copy")
        return None
