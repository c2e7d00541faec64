"""Conversations with a look-up through a `Transport`, as each release stores them in SQLite and Redis.

`1.1.0/relayed/` was written by that release's code, with the store as its `hidden_store` too.
"""

from __future__ import annotations

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from harness import Call, Provider, Thinking, flat_catalog
from harness.clients import PATHS, Client, in_process, said_in
from harness.redis_server import RedisServer
from harness.slimmer import use
from redis import Redis

from tool_slimmer import RedisStore, SqliteStore, Transport

#: The user names the first tool, the model looks up the second, and the third is needed after the upgrade.
NAMED, LOOKED_UP, LATER = (flat_catalog(40)[at] for at in (3, 17, 31))


def call_to(tool: dict[str, Any]) -> Call:
    return use(tool["name"], dict.fromkeys(tool["inputSchema"].get("required", ()), "x"))


class Case(NamedTuple):
    mode: str
    #: Whether the look-up is beside a real call, whose result is still to be sent.
    is_beside: bool = False
    #: Whether the client goes on by `previous_response_id`.
    is_kept: bool = False

    @property
    def name(self) -> str:
        return self.mode + " beside a call" * self.is_beside + " by id" * self.is_kept

    @property
    def replies(self) -> list[Any]:
        look_up = Call("find_tools", {"names": [LOOKED_UP["name"]]})
        if self.is_beside:
            return ["Ready.", [Thinking(), look_up, call_to(NAMED)]]
        return ["Ready.", [Thinking(), look_up], [Thinking(), call_to(LOOKED_UP)], [Thinking(), "Done."]]


CASES = [
    *(Case(mode, is_beside) for mode in PATHS for is_beside in (False, True)),
    *(Case("codex_responses", is_beside, is_kept=True) for is_beside in (False, True)),
]


class Application:
    """A client with its history, or with what the provider does not keep of it yet."""

    def __init__(self, case: Case, provider: Provider, store: Any) -> None:
        transport = Transport({"fail_open": False}, transport=in_process(provider), store=store)
        key = {"authorization": f"Bearer {case.name}"}
        self._client = Client("http://127.0.0.1", case.mode, transport=transport, headers=key)
        self._case = case
        self.history: list[Any] = []
        self.keys: dict[str, Any] = {}

    def ask(self, *messages: str) -> dict[str, Any]:
        """Send the history and `messages`, and add the response with a result for each of its calls."""
        self.history += messages
        response = self._client.ask(self.history, **self.keys).raise_for_status().json()
        said = said_in(self._case.mode, response)
        if self._case.is_kept:
            self.history, self.keys = (
                said[len(response["output"]) :],
                {"previous_response_id": response["id"]},
            )
        else:
            self.history += said
        return response


def converse(case: Case, store: Any) -> dict[str, Any]:
    """What the client has at the end, and what the provider was sent: all of it if it keeps the history."""
    with Provider(port=None, seed=case.name) as provider:
        provider.script(*case.replies)
        application = Application(case, provider, store)
        application.ask(f"use {NAMED['name']}")
        application.ask("carry on")
        while provider.pending:
            application.ask()
    sent = [request.body for request in provider.requests[0 if case.is_kept else -1 :]]
    return {"history": application.history, "keys": application.keys, "sent": sent}


def freeze(folder: Path) -> None:
    folder.mkdir()
    with tempfile.TemporaryDirectory() as root:
        with closing(SqliteStore(Path(root, "store.db"))) as store:
            conversations = {case.name: converse(case, store) for case in CASES}
        with closing(sqlite3.connect(Path(root, "store.db"))) as db:
            db.execute("VACUUM INTO ?", (str(folder / "store.db"),))
    with RedisServer() as server, closing(RedisStore(server.url)) as store:
        assert conversations == {case.name: converse(case, store) for case in CASES}
        with Redis.from_url(server.url, decode_responses=True) as redis:
            values = {key: redis.get(key) for key in sorted(redis.keys())}
    (folder / "conversations.json").write_text(json.dumps(conversations) + "\n")
    (folder / "redis.json").write_text(json.dumps(values) + "\n")
