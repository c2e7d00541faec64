"""Keeps a forbidden tool out of the two parts of Hermes that a plan cannot reach.

Hermes repairs an unknown name into the nearest known one, which may be another server's tool; and its own
tool search, where that stays in the list, knows nothing of our switches and exclusions.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...binding.documents import dumps
from ...live import runtime
from ...live.runtime import Session
from ...rewriting.call import Call
from ...rewriting.fallback import read_object
from ...rewriting.wire.base import Wire, text_of
from ...values import Json

_SEARCHES = ("tool_search", "tool_describe")


def _server_refusal(name: str) -> str | None:
    server = runtime.current().server_off(name)
    return server and f"{name} is switched off with its server. Only the user can undo that: /mcp on {server}"


def refusal(name: str, platform: str) -> str | None:
    """What the model is told of a tool, if it is forbidden."""
    if message := _server_refusal(name):
        return message
    is_excluded = runtime.current().is_excluded(name, platform)
    return f"{name} is switched off by the user's settings." if is_excluded else None


@dataclass
class SwitchedOff:
    """The innermost `Dialect` of every request."""

    session: Session
    #: Whether Hermes's tool search is active. It answers even a model that was not shown it.
    has_search: bool

    def read_request(self, wire: Wire, request: Json) -> Json:
        return request

    def write_request(self, wire: Wire, request: Json) -> Json:
        if not (self.has_search or runtime.current().configured().off):
            return request
        messages = wire.messages(request)
        entries = list(wire.entries(messages))
        searches = {call.id for entry in entries for call in entry.calls if call.name in _SEARCHES}
        for entry in entries:
            if entry.role == "tool" and entry.id in searches:
                text = text_of(entry.content)
                permitted = _permitted(text, self.session.profile)
                messages[entry.message] = _replaced(messages[entry.message], text, permitted)
        return wire.with_messages(request, messages) if searches else request

    def read_call(self, call: Call) -> Call:
        # `pre_tool_call` sees only the repaired name, so it finds the refusal by the call's id.
        if call.id and (message := _server_refusal(call.name)):
            self.session.refusals[call.id] = message
        else:
            self.session.refusals.pop(call.id, None)
        return call

    def write_call(self, call: Call) -> Call:
        return call


def _permitted(text: str, platform: str) -> str:
    """An answer of Hermes's tool search, less the forbidden tools."""

    def refused(entry: object) -> str | None:
        return refusal(str(entry["name"]), platform) if isinstance(entry, dict) and "name" in entry else None

    result = read_object(text)
    if message := refused(result):
        return dumps({"error": message})
    matches = result.get("matches")
    if not isinstance(matches, list):
        return text
    left = [match for match in matches if not refused(match)]
    return text if left == matches else dumps({**result, "matches": left})


def _replaced(value: Any, old: str, new: str) -> Any:
    """A copy of `value` with the text `old` changed to `new`, wherever the wire format keeps it."""
    if isinstance(value, dict):
        return {key: _replaced(item, old, new) for key, item in value.items()}
    if isinstance(value, list):
        return [_replaced(item, old, new) for item in value]
    return new if value == old else value
