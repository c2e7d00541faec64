"""Bedrock Converse, and the binary event stream of ConverseStream."""

from __future__ import annotations

import json
import struct
import zlib
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from ..request import Block, Item, Request
from .common import parsed, pieces

STREAM_TYPE = "application/vnd.amazon.eventstream"
_STRING_HEADER = 7


def error(status: int, message: str) -> dict[str, Any]:
    """The error body."""
    kinds = {400: "ValidationException", 403: "AccessDeniedException", 429: "ThrottlingException"}
    return {"__type": kinds.get(status, "InternalServerException"), "message": message}


def read(request: Request) -> None:
    """Fill in the neutral view."""
    body = request.body
    request.model = unquote(request.path.split("/")[-2])
    request.stream = request.path.endswith("-stream")
    request.tools = [tool for tool in body.get("toolConfig", {}).get("tools", []) if "cachePoint" not in tool]
    request.tool_names = [tool["toolSpec"]["name"] for tool in request.tools]
    request.system_blocks = [Block("system", block) for block in body.get("system", []) if "text" in block]
    for message in body["messages"]:
        for block in message["content"]:
            if "cachePoint" not in block:
                request.blocks.append(Block(message["role"], block))
            if "text" in block:
                request.messages.append(Item(message["role"], block["text"]))
            elif call := block.get("toolUse"):
                request.messages.append(Item("call", "", call["toolUseId"], call["name"], call["input"]))
            elif result := block.get("toolResult"):
                texts = [part["text"] if "text" in part else json.dumps(part) for part in result["content"]]
                request.messages.append(Item("result", "\n".join(texts), result["toolUseId"]))


def whole(request: Request) -> dict[str, Any]:
    """Render the reply as one document."""
    reply, usage = request.reply, request.usage
    content: list[dict[str, Any]] = [{"text": reply.text}] if reply.text else []
    for call in reply.calls:
        arguments = parsed(call.arguments_json)
        content.append({"toolUse": {"toolUseId": call.id, "name": call.name, "input": arguments}})
    return {
        "output": {"message": {"role": "assistant", "content": content}},
        "stopReason": "tool_use" if reply.calls else "end_turn",
        "usage": {
            "inputTokens": usage.uncached,
            "cacheReadInputTokens": usage.cache_read,
            "cacheWriteInputTokens": usage.cache_write,
            "outputTokens": usage.output,
            "totalTokens": usage.input + usage.output,
        },
        "metrics": {"latencyMs": 1},
    }


def stream(request: Request) -> Iterator[bytes]:
    """Render the reply as binary frames."""
    reply, document = request.reply, whole(request)
    yield _frame("messageStart", role="assistant")
    if reply.text:
        for piece in pieces(reply.text):
            yield _frame("contentBlockDelta", contentBlockIndex=0, delta={"text": piece})
        yield _frame("contentBlockStop", contentBlockIndex=0)
    for index, call in enumerate(reply.calls, start=1 if reply.text else 0):
        start = {"toolUse": {"toolUseId": call.id, "name": call.name}}
        yield _frame("contentBlockStart", contentBlockIndex=index, start=start)
        for piece in pieces(call.arguments_json):
            yield _frame("contentBlockDelta", contentBlockIndex=index, delta={"toolUse": {"input": piece}})
        yield _frame("contentBlockStop", contentBlockIndex=index)
    yield _frame("messageStop", stopReason=document["stopReason"])
    yield _frame("metadata", usage=document["usage"], metrics=document["metrics"])


def _frame(kind: str, **fields: Any) -> bytes:
    """Lay out two lengths and their CRC, the headers, the payload, and a CRC of all that."""
    named = {":event-type": kind, ":content-type": "application/json", ":message-type": "event"}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", _STRING_HEADER, len(value)) + value.encode()
        for name, value in named.items()
    )
    payload = json.dumps(fields).encode()
    lengths = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame = lengths + struct.pack(">I", zlib.crc32(lengths)) + headers + payload
    return frame + struct.pack(">I", zlib.crc32(frame))
