"""Today's `Transport` goes on with the conversations that each release's stored."""

import json
import shutil
import sqlite3
from contextlib import closing
from itertools import product
from pathlib import Path

import pytest
from harness import Provider, Thinking, assert_each_extends
from harness.clients import PATHS
from harness.redis_server import RedisServer
from harness.request import compact
from harness.slimmer import schemas_in
from redis import Redis

from tool_slimmer import RedisStore, SqliteStore

from .relayed import CASES, LATER, LOOKED_UP, NAMED, Application, call_to

RELEASES = {path.parent.name: path for path in sorted(Path(__file__).parent.glob("*/relayed"))}

#: In 1.1.0 the `hidden_store` was in memory by default, so most stores have no look-ups.
WITHOUT_LOOK_UPS = "sqlite without the look-ups"


@pytest.fixture
def store(release, kind, tmp_path):
    if kind == "redis":
        with RedisServer() as server, closing(RedisStore(server.url, timeout=10)) as opened:
            with Redis.from_url(server.url) as redis:
                redis.mset(json.loads((RELEASES[release] / "redis.json").read_bytes()))
            yield opened
        return
    path = shutil.copyfile(RELEASES[release] / "store.db", tmp_path / "store.db")
    if kind == WITHOUT_LOOK_UPS:
        with closing(sqlite3.connect(path)) as db, db:
            assert db.execute("DELETE FROM conversations WHERE state = ''").rowcount
    with closing(SqliteStore(path)) as opened:
        yield opened


def cards_in(request):
    """Each card that the model can read, with the place of its message."""
    return [(at, *card) for at, item in enumerate(request.messages) for card in schemas_in(item.text).items()]


@pytest.mark.parametrize(
    ("release", "kind"), [*product(RELEASES, ["sqlite", "redis"]), ("1.1.0", WITHOUT_LOOK_UPS)]
)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_it_keeps_its_tools_and_cards_and_its_look_up_becomes_a_reveal(release, case, kind, store):
    frozen = json.loads((RELEASES[release] / "conversations.json").read_bytes())[case.name]
    with Provider(port=None, seed=case.name if case.is_kept else None) as provider:
        # With the same seed, the provider keeps these histories under the same ids as it did then.
        provider.script(*case.replies if case.is_kept else ["Done."])
        for body in frozen["sent"]:
            provider.handle("POST", PATHS[case.mode], {}, json.dumps(body).encode())
        old, begun = provider.last, len(provider.requests)
        application = Application(case, provider, store)
        application.history, application.keys = frozen["history"], frozen["keys"]

        provider.script([Thinking(), call_to(LOOKED_UP)], [Thinking(), "Done."])
        response = application.ask(*[] if case.is_beside else ["thanks"])
        application.ask()
        application.ask(f"use {LATER['name']}")

    first, _, last = requests = provider.requests[begun:]
    assert compact(first.tools) == compact(old.tools)
    revealed = [card for card in cards_in(old) if old.messages[card[0]].kind == "user"]
    if release != "1.1.0":
        assert_each_extends([old, first])
    assert NAMED["name"] in [name for _, name, _ in revealed]
    assert cards_in(first)[: len(revealed)] == revealed
    # Until its answer has been sent, a look-up beside a call is in `hidden_store` alone.
    looked_up = [] if case.is_beside and kind == WITHOUT_LOOK_UPS else [LOOKED_UP["name"]]
    unchanged = [name for _, name, _ in revealed if name not in looked_up]
    assert sorted(name for _, name, _ in cards_in(first)) == sorted(unchanged + looked_up)
    assert LATER["name"] in schemas_in(last.last_user_text)
    assert case.is_kept or {call.name for call in last.calls} == {"use_tool"}
    assert LOOKED_UP["name"] in json.dumps(response) and "use_tool" not in json.dumps(response)
    assert_each_extends(requests)
    assert store.fault is None
