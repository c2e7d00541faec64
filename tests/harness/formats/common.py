"""Pieces shared by the wire formats."""

from __future__ import annotations

import json
from typing import Any

from ..request import Block, unmarked


def as_blocks(content: Any, text_type: str = "text") -> list[dict[str, Any]]:
    """Spell content as a list of blocks."""
    if isinstance(content, str):
        return [{"type": text_type, "text": content}] if content else []
    return content or []


def prompt_blocks(role: str, content: Any) -> list[Block]:
    """Split content into comparable blocks, noting and removing cache markers."""
    return [Block(role, unmarked(block), "cache_control" in block) for block in as_blocks(content)]


def text_of(content: Any) -> str:
    """The text in a string or a list of blocks."""
    return "\n".join(block["text"] for block in as_blocks(content) if "text" in block)


def parsed(arguments: str) -> Any:
    """Decode arguments, keeping the text when it is not JSON."""
    try:
        return json.loads(arguments)
    except ValueError:
        return arguments


def pieces(text: str) -> list[str]:
    """Cut text into three or so deltas, without regard for JSON syntax."""
    size = max(1, -(-len(text) // 3))
    return [text[start : start + size] for start in range(0, len(text), size)]


def event(data: dict[str, Any]) -> bytes:
    """Frame a server-sent event, named after its `type` when it has one."""
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n".encode()


def openai_error(status: int, message: str) -> dict[str, Any]:
    """The error body of both OpenAI formats."""
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {"error": {"message": message, "type": kind, "param": None, "code": None}}
