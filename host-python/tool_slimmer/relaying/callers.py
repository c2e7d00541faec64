"""What is kept for each caller. Callers are told apart by a digest of their key, and share nothing."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from uuid import uuid4

from ..binding.documents import dumps
from ..binding.relay import Relay
from ..binding.results import Ending
from ..rewriting import Record, Rewriter, Store
from ..rewriting.rewriter import Settings
from ..rewriting.store import LEARNED
from ..values import read_object
from .bodies import Bodies

#: The names of the headers and query parameters that say who is calling.
_CREDENTIAL = re.compile(r"(authorization|(api|subscription)[-_]?key|(access|auth)[-_]token|^key)$", re.I)


def identify(host: str, fields: Iterable[tuple[str, str]]) -> str:
    """The name of whoever sends these headers and query parameters to `host`. It cannot be turned back."""
    credentials = sorted((name.lower(), value) for name, value in fields if _CREDENTIAL.search(name))
    return hashlib.sha256(repr((host, credentials)).encode()).hexdigest()[:32]


class Caller:
    """One caller's rewriter, and the store that it works on.

    A request works on a copy of its conversation's record. Only its end is stored, under a key made of all
    that has been said, so that requests which continue the same history cannot disturb each other.
    """

    def __init__(
        self, name: str, settings: Settings, platform: str, store: Store, hidden_store: Store
    ) -> None:
        self._name, self._store, self._hidden_store = name, store, hidden_store
        self._copies: dict[str, Record] = {}
        self.bodies = Bodies()
        self.rewriter = Rewriter(settings, platform=platform, store=self)

    @contextmanager
    def copy(self) -> Iterator[str]:
        """The id under which the rewriter knows one request's conversation."""
        copy = uuid4().hex
        try:
            yield copy
        finally:
            self._copies.pop(copy, None)

    def resume(self, relay: Relay, copy: str) -> tuple[str, str]:
        """Find the conversation of `relay`. Returns its name, and the edits that restore what was hidden."""
        for key in relay.opening.keys:
            # No plan is replayed here, since without the component there is no key. The memo has its place.
            state, memo, calls = self._store.load(self._key(key))
            if state:
                known = read_object(memo)
                exchanges = [
                    self._hidden_store.load(self._key(name)).calls for name in known.get("hidden", ())
                ]
                if edits := relay.resume(memo, dumps(exchanges)):
                    self.save(copy, Record(state, "", calls))
                    return str(known.get("conversation")), edits
        return copy, relay.resume(dumps({"conversation": copy}), "[]")

    def keep(self, ending: Ending, copy: str) -> None:
        if ending.exchange:
            self._hidden_store.save(self._key(ending.name), Record(calls=ending.exchange))
        for key in ending.keys:
            self._store.save(self._key(key), self.load(copy)._replace(plan=ending.memo))

    def load(self, conversation: str) -> Record:
        return self._copies.get(conversation, Record())

    def save(self, conversation: str, record: Record) -> None:
        self._copies[conversation] = record

    def get(self, key: str) -> str:
        return self._store.get(self._key(key) if key == LEARNED else key)

    def update(self, key: str, change: Callable[[str], str]) -> None:
        self._store.update(self._key(key) if key == LEARNED else key, change)

    def _key(self, key: str) -> str:
        return f"{self._name} {key}"
