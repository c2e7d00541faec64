"""Reads past conversations from Hermes's state.db, without Hermes and without writing to it."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..binding.documents import dumps
from ..errors import InputError
from ..rewriting.call import Call
from ..tool_lists import BRIDGE_TOOLS, USE_TOOL
from ..values import text_of
from . import HERMES_BRIDGE, TOOL_CALL

#: How Hermes marks content that is a list of blocks.
_BLOCKS = "\x00json:"

#: Newer Hermes stores each system prompt once. Sessions from before that keep their own.
_SHARED_PROMPT = (
    "COALESCE((SELECT prompt FROM system_prompts WHERE hash = system_prompt_hash), system_prompt)"
)

#: Joins the id of a batch to the place of a call in it.
_IN_BATCH = " #"

#: Calls that only looked for other tools. They belong to the settings of the day, not to the task.
_DETOURS = (*BRIDGE_TOOLS, *HERMES_BRIDGE, "request_toolset")


@dataclass(frozen=True)
class Conversation:
    """One session in OpenAI chat format, with the time of each message."""

    id: str
    platform: str
    model: str
    system: str
    messages: list[tuple[float, dict[str, Any]]]


def conversations(root: Path, limit: int, since: float = 0.0) -> list[Conversation]:
    """The latest `limit` conversations in which the model answered, oldest first."""
    path = root / "state.db"
    if not path.is_file():
        raise InputError(f"{path} does not exist, so Hermes has no conversations there; check HERMES_HOME")
    query = """SELECT id, source, model, {prompt} FROM sessions WHERE started_at >= ? AND EXISTS
        (SELECT 1 FROM messages WHERE session_id = sessions.id AND role = 'assistant')
        ORDER BY started_at DESC LIMIT ?"""
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
            tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
            if "sessions" not in tables:
                return []
            query = query.format(prompt=_SHARED_PROMPT if "system_prompts" in tables else "system_prompt")
            db.row_factory = sqlite3.Row
            db.text_factory = lambda data: data.decode(errors="replace")
            return [
                Conversation(session, source or "", model or "", system or "", list(_messages(db, session)))
                for session, source, model, system in reversed(db.execute(query, (since, limit)).fetchall())
            ]
    except sqlite3.Error as error:
        raise InputError(f"{path} cannot be read: {error}; run `hermes doctor`") from error


def _messages(db: sqlite3.Connection, session: str) -> Iterator[tuple[float, dict[str, Any]]]:
    kept: list[str] = []
    for row in map(dict, db.execute("SELECT * FROM messages WHERE session_id = ? ORDER BY id", (session,))):
        # Undone and compacted messages stay in the table, but are no longer in the conversation.
        if not row.get("active", True):
            continue
        message = {"role": row["role"], "content": _text(row["content"])}
        if row["role"] == "tool":
            # The calls of a batch have one result, which the first of them is given.
            for answered in (each for each in kept if each.partition(_IN_BATCH)[0] == row["tool_call_id"]):
                yield row["timestamp"] or 0.0, {**message, "tool_call_id": answered}
                message["content"] = ""
        elif row["role"] == "assistant" and (made := _calls(row["tool_calls"])):
            if not (calls := [call for call in made if call.name not in _DETOURS]):
                continue
            kept = [call.id for call in calls]
            message["tool_calls"] = [as_entry(call) for call in calls]
        if row["role"] in ("user", "assistant"):
            yield row["timestamp"] or 0.0, message


def as_entry(call: Call) -> dict[str, Any]:
    """A call as an assistant message lists it."""
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.text}}


def _text(content: object) -> str:
    if isinstance(content, str) and content.startswith(_BLOCKS):
        with suppress(ValueError):
            return text_of(json.loads(content.removeprefix(_BLOCKS)))
    return str(content or "")


def _calls(stored: str | None) -> list[Call]:
    calls = []
    with suppress(ValueError, TypeError, AttributeError):
        for made in json.loads(stored or "[]"):
            function = made.get("function", made)
            arguments = function.get("arguments") or "{}"
            text = arguments if isinstance(arguments, str) else dumps(arguments)
            call = Call(made.get("id") or "", str(function.get("name")), text)
            calls += _carried(call) if call.name in (TOOL_CALL, USE_TOOL) else [call]
    return calls


def _carried(wrapper: Call) -> list[Call]:
    """The calls inside `wrapper`. Newer Hermes's may hold a batch."""
    batch = wrapper.parsed().get("calls") or [wrapper.parsed()]
    ids = [wrapper.id, *(f"{wrapper.id}{_IN_BATCH}{at}" for at in range(1, len(batch)))]
    calls = (Call(id_, wrapper.name, dumps(each)) for id_, each in zip(ids, batch, strict=True))
    return [call.inner() or call for call in calls]
