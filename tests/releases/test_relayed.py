"""Today's `Transport` goes on with the conversations that release 1.1.0 stored."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from harness import Provider, Thinking, assert_each_extends
from harness.clients import PATHS
from harness.redis_server import RedisServer
from harness.request import compact
from harness.slimmer import schemas_in
from redis import Redis

from tool_slimmer import RedisStore, SqliteStore

from .relayed import CASES, FOLDER, LATER, LOOKED_UP, NAMED, Application, call_to

#: By default `hidden_store` was in memory, so most stores have no look-ups.
WITHOUT_LOOK_UPS = "sqlite without the look-ups"


@pytest.fixture
def store(kind, tmp_path):
    if kind == "redis":
        with RedisServer() as server, closing(RedisStore(server.url, timeout=10)) as opened:
            with Redis.from_url(server.url) as redis:
                redis.mset(json.loads((FOLDER / "redis.json").read_bytes()))
            yield opened
        return
    path = shutil.copyfile(FOLDER / "store.db", tmp_path / "store.db")
    if kind == WITHOUT_LOOK_UPS:
        with closing(sqlite3.connect(path)) as db, db:
            assert db.execute("DELETE FROM conversations WHERE state = ''").rowcount
    with closing(SqliteStore(path)) as opened:
        yield opened


def cards_in(request):
    """Each card that the model can read, with the place of its message."""
    return [(at, *card) for at, item in enumerate(request.messages) for card in schemas_in(item.text).items()]


@pytest.mark.parametrize("kind", ["sqlite", WITHOUT_LOOK_UPS, "redis"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_it_keeps_its_tools_and_cards_and_its_look_up_becomes_a_reveal(case, kind, store):
    frozen = json.loads((FOLDER / "conversations.json").read_bytes())[case.name]
    with Provider(port=None, seed=case.name if case.is_kept else None) as provider:
        # With the same seed, the provider keeps these histories under the same ids as it did then.
        provider.script(*case.replies if case.is_kept else ["Done."])
        for body in frozen["sent"]:
            provider.handle("POST", PATHS[case.mode], {}, json.dumps(body).encode())
        old, begun = provider.last, len(provider.requests)
        application = Application(case, provider, store=store)
        application.history, application.keys = frozen["history"], frozen["keys"]

        provider.script([Thinking(), call_to(LOOKED_UP)], [Thinking(), "Done."])
        response = application.ask(*[] if case.is_beside else ["thanks"])
        application.ask()
        application.ask(f"use {LATER['name']}")

    first, _, last = requests = provider.requests[begun:]
    assert compact(first.tools) == compact(old.tools)
    revealed = [card for card in cards_in(old) if old.messages[card[0]].kind == "user"]
    assert NAMED["name"] in [name for _, name, _ in revealed]
    assert cards_in(first)[: len(revealed)] == revealed
    # Until its answer has been sent, a look-up beside a call is in `hidden_store` alone.
    looked_up = [] if case.is_beside and kind == WITHOUT_LOOK_UPS else [LOOKED_UP["name"]]
    assert [name for _, name, _ in cards_in(first)[len(revealed) :]] == looked_up
    assert LATER["name"] in schemas_in(last.last_user_text)
    assert case.is_kept or {call.name for call in last.calls} == {"use_tool"}
    assert LOOKED_UP["name"] in json.dumps(response) and "use_tool" not in json.dumps(response)
    assert_each_extends(requests)
    assert store.fault is None
