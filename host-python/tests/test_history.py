"""Past conversations are read from Hermes's database as the calls that they really made."""

import json
import sqlite3
from contextlib import closing

import pytest

from tool_slimmer.hermes_api import history

READ, POST = {"name": "read", "arguments": {"page": 1}}, {"name": "post", "arguments": {}}


@pytest.mark.parametrize(
    ("arguments", "names", "results"),
    [
        (READ, ["read"], ["done"]),
        ({"calls": [READ]}, ["read"], ["done"]),
        ({"calls": [READ, POST]}, ["read", "post"], ["done", ""]),
        ({"calls": ["nonsense"]}, [], []),
    ],
)
def test_hermess_wrapper_is_opened_and_each_call_has_a_result(tmp_path, arguments, names, results):
    wrapper = {"id": "c1", "function": {"name": "tool_call", "arguments": json.dumps(arguments)}}
    with closing(sqlite3.connect(tmp_path / "state.db")) as db, db:
        db.execute("CREATE TABLE sessions (id, source, model, system_prompt, started_at)")
        db.execute("INSERT INTO sessions VALUES ('s', 'cli', 'm', '', 1)")
        db.execute(
            "CREATE TABLE messages (id, session_id, role, content, tool_calls, tool_call_id, timestamp)"
        )
        rows = [(1, "assistant", "", json.dumps([wrapper]), None), (2, "tool", "done", None, "c1")]
        db.executemany("INSERT INTO messages VALUES (?, 's', ?, ?, ?, ?, 1)", rows)

    [conversation] = history.conversations(tmp_path, 1)
    messages = [message for _, message in conversation.messages]
    calls = [call for message in messages for call in message.get("tool_calls", ())]
    assert [call["function"]["name"] for call in calls] == names
    answers = {message["tool_call_id"]: message["content"] for message in messages[1:]}
    assert [answers[call["id"]] for call in calls] == results
