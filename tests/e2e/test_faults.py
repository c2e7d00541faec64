"""Faults of the disk and the platform, on real Hermes: the turn goes on, and nothing stored is lost."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from harness import Call, assert_each_extends
from harness.slimmer import CRONJOB, NO_SEARCH, PINS, TODO, decisions, readable, use

STORE = """
from tool_slimmer.live import runtime
from tool_slimmer.storage.state import database

database._REST_SECONDS = 0
db = runtime.current().store._connection
"""

#: Each makes SQLite fail as it does on such a disk, and is followed by its cure.
DISKS = {
    "database or disk is full": ("PRAGMA max_page_count = 1", "PRAGMA max_page_count = 100000"),
    "readonly database": ("PRAGMA query_only = 1", "PRAGMA query_only = 0"),
}


def stored(hermes):
    with closing(sqlite3.connect(hermes.home / "tool-slimmer" / "state.db")) as db:
        return dict(db.execute("SELECT id, state FROM conversations"))


def two_turns(session):
    """One reveals a tool and the other runs it, so both need what the turns before them left."""
    requests = session.say("remind me at 7 every day", "Shall I?").requests
    requests += session.say("yes", use(CRONJOB, {"action": "list"}), "Done.").requests
    assert CRONJOB not in requests[-1].tool_names and '"jobs"' in requests[-1].results[-1].text
    return requests


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_or_read_only_disk_costs_neither_a_turn_nor_the_prefix(hermes):
    session = hermes.session()
    session.say("hello", "Hi.")
    session.eval(STORE)
    log = hermes.home / "tool-slimmer" / "decisions.jsonl"
    log.unlink()
    log.symlink_to("/dev/full")
    for cause, (fault, cure) in DISKS.items():
        before = stored(hermes)
        session.eval(f"db.execute({fault!r}) and None")
        other = session.another()
        requests = other.say("hello", "Hi.").requests + two_turns(other)
        assert_each_extends(requests)
        assert cause in hermes.log and before.items() <= stored(hermes).items()

        session.eval(f"db.execute({cure!r}) and None")
        session.say("thanks", "Welcome.")
        assert f'"tools":["{CRONJOB}"' in stored(hermes)[other.session_id], "the late save was dropped"
    assert "No space left on device" in hermes.log

    log.unlink()
    # Not `hermes.chat`: to a single query, newer Hermes itself offers other tools than to a session.
    [resumed] = hermes.session(resume=other.session_id).say("thanks", "Welcome.").requests
    assert_each_extends([requests[-1], resumed], loose=True)


def test_a_torn_log_damaged_code_and_a_damaged_conversation_mend_themselves(hermes):
    first = hermes.chat("hello", "Hi.")
    log = hermes.home / "tool-slimmer" / "decisions.jsonl"
    log.write_bytes(whole := log.read_bytes() + b'{"timestamp": 17')
    cache = shutil.copytree(hermes.env["TOOL_SLIMMER_CACHE"], hermes.root / "cache")
    hermes.env["TOOL_SLIMMER_CACHE"] = str(cache)
    for build in cache.glob("compiled/*"):
        build.write_bytes(build.read_bytes()[:-4096] + b"\xcc" * 4096)
    with closing(sqlite3.connect(hermes.home / "tool-slimmer" / "state.db")) as db, db:
        db.execute("UPDATE conversations SET state = substr(state, 1, 50), plan = '[', calls = '7'")
        db.execute("UPDATE facts SET value = '{\"turns'")

    session = hermes.session(resume=first.session_id)
    assert_each_extends(session.say("thanks", "Welcome.").requests + two_turns(session))
    assert log.read_bytes().startswith(whole + b"\n")
    log.write_bytes(log.read_bytes().removeprefix(whole + b"\n"))
    assert [event["metrics"].get("error") for event in decisions(hermes)] == [None] * 4


def test_without_wasmtime_every_permitted_tool_is_sent_and_the_switches_hold(make_hermes):
    hermes = make_hermes(config={**NO_SEARCH, "tool_slimmer.disabled_tools": [TODO]})
    github = hermes.add_catalog(20)["github"]
    session, issue = hermes.session(), Call("mcp__github__create_issue", {"title": "x"})
    session.eval("import sys; sys.modules['wasmtime'] = None")

    turn = session.say("file a bug", [issue, Call(TODO, {})], "Filed.")
    assert turn.text == "Filed." and len(github.calls) == 1
    assert {CRONJOB, issue.name, *PINS} <= readable(turn.requests[0])
    assert TODO not in turn.requests[0].tool_names and "switched off" in turn.requests[1].results[1].text
    assert "wasmtime cannot be imported" in decisions(hermes)[0]["metrics"]["error"]

    assert "github is off" in session.slash("/mcp off github")
    turn = session.say("and another", issue, "I cannot.")
    assert len(github.calls) == 1 and issue.name not in turn.requests[0].tool_names
    assert "wasmtime cannot be imported" in session.slash("/tool-slimmer status")
