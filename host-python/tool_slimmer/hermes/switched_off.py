"""Keeps a server that is off out of the two parts of Hermes that a plan cannot reach.

Hermes repairs an unknown name into the nearest known one, which may be another server's tool; and its own
tool search, where that stays in the list, knows nothing of our switches.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..binding.documents import dumps
from ..rewriting.call import Call
from ..rewriting.fallback import read_object
from ..rewriting.wire.base import Json, Wire, text_of
from . import runtime
from .runtime import Session

_SEARCHES = ("tool_search", "tool_describe")


def refusal(name: str, server: str) -> str:
    """What the model is told of a tool whose server is off."""
    return f"{name} is switched off with its server. Only the user can undo that: /mcp on {server}"


@dataclass
class SwitchedOff:
    """The innermost `Dialect` of every request."""

    session: Session

    def read_request(self, wire: Wire, request: Json) -> Json:
        return request

    def write_request(self, wire: Wire, request: Json) -> Json:
        if not runtime.current().configured().off:
            return request
        messages = wire.messages(request)
        entries = list(wire.entries(messages))
        searches = {call.id for entry in entries for call in entry.calls if call.name in _SEARCHES}
        for entry in entries:
            if entry.role == "tool" and entry.id in searches:
                text = text_of(entry.content)
                messages[entry.message] = _replaced(messages[entry.message], text, _without_off(text))
        return wire.with_messages(request, messages) if searches else request

    def read_call(self, call: Call) -> Call:
        # `pre_tool_call` sees only the repaired name, so it finds the refusal by the call's id.
        if call.id and (server := runtime.current().server_off(call.name)):
            self.session.refusals[call.id] = refusal(call.name, server)
        else:
            self.session.refusals.pop(call.id, None)
        return call

    def write_call(self, call: Call) -> Call:
        return call


def _without_off(text: str) -> str:
    result, server_off = read_object(text), runtime.current().server_off
    if server := server_off(name := str(result.get("name"))):
        return dumps({"error": refusal(name, server)})
    matches = result.get("matches")
    if not isinstance(matches, list):
        return text
    left = [
        match for match in matches if not (isinstance(match, dict) and server_off(str(match.get("name"))))
    ]
    return text if left == matches else dumps({**result, "matches": left})


def _replaced(value: Any, old: str, new: str) -> Any:
    """A copy of `value` with the text `old` changed to `new`, wherever the wire format keeps it."""
    if isinstance(value, dict):
        return {key: _replaced(item, old, new) for key, item in value.items()}
    if isinstance(value, list):
        return [_replaced(item, old, new) for item in value]
    return new if value == old else value
