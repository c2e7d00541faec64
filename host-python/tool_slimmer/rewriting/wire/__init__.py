"""The request formats of providers, one module each. They read and copy, and never edit in place."""

from __future__ import annotations

from ...errors import InputError
from ...values import Json
from .anthropic import Anthropic
from .base import Wire
from .bedrock import Bedrock
from .chat import Chat
from .responses import Responses

WIRES: dict[str, Wire] = {wire.name: wire for wire in (Chat(), Anthropic(), Responses(), Bedrock())}


def wire_for(request: Json, name: str | None = None) -> Wire:
    """The format called `name`, or the one that `request` is in."""
    if name is not None and name not in WIRES:
        raise InputError(f"format must be one of {', '.join(WIRES)}, not {name!r}")
    if name:
        return WIRES[name]
    if "toolConfig" in request:
        return WIRES["bedrock"]
    if "input" in request and "messages" not in request:
        return WIRES["responses"]
    is_anthropic = any(
        isinstance(tool, dict) and "input_schema" in tool for tool in request.get("tools") or ()
    )
    return WIRES["anthropic" if is_anthropic else "chat"]
