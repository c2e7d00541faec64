"""Gemini's generateContent. Calls have no ids, and the first of a response carries a thought signature."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from ..request import Block, Item, Request
from .common import event, parsed, pieces

STREAM_TYPE = "text/event-stream"


def error(status: int, message: str) -> dict[str, Any]:
    """The error body."""
    return {"error": {"code": status, "message": message, "status": "INVALID_ARGUMENT"}}


def read(request: Request) -> None:
    """Fill in the neutral view. Calls and results are matched by their names and their order."""
    body, counts = request.body, {"functionCall": 0, "functionResponse": 0}
    request.model, _, method = request.path.rpartition("/")[2].partition(":")
    request.stream = method == "streamGenerateContent"
    request.tools = [tool for group in body.get("tools") or [] for tool in group["functionDeclarations"]]
    request.tool_names = [tool["name"] for tool in request.tools]
    request.system_blocks = [
        Block("system", part) for part in body.get("systemInstruction", {}).get("parts", [])
    ]
    for content in body["contents"]:
        role = "assistant" if content["role"] == "model" else "user"
        for part in content["parts"]:
            request.blocks.append(Block(role, part))
            if not (kind := next((kind for kind in counts if kind in part), None)):
                request.messages.append(Item(role, part["text"]))
                continue
            counts[kind] += 1
            name = part[kind]["name"]
            if kind == "functionCall":
                item = Item("call", "", f"{name} {counts[kind]}", name, part[kind].get("args", {}))
            else:
                values = part[kind]["response"].values()
                text = "".join(value if isinstance(value, str) else json.dumps(value) for value in values)
                item = Item("result", text, f"{name} {counts[kind]}")
            request.messages.append(item)


def whole(request: Request) -> dict[str, Any]:
    """Render the reply as one document."""
    text = [{"text": request.reply.text}] if request.reply.text else []
    return _document(request, text + _calls(request), finishReason="STOP")


def stream(request: Request) -> Iterator[bytes]:
    """Render the reply as responses of one part each."""
    *parts, last = [{"text": piece} for piece in pieces(request.reply.text)] + _calls(request)
    for part in parts:
        yield event(_document(request, [part]))
    yield event(_document(request, [last], finishReason="STOP"))


def _calls(request: Request) -> list[dict[str, Any]]:
    calls = request.reply.calls
    parts = [{"functionCall": {"name": call.name, "args": parsed(call.arguments_json)}} for call in calls]
    return [{**part, "thoughtSignature": "c2lnbmVk"} if at == 0 else part for at, part in enumerate(parts)]


def _document(request: Request, parts: list[dict[str, Any]], **fields: Any) -> dict[str, Any]:
    usage = request.usage
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "index": 0, **fields}],
        "usageMetadata": {
            "promptTokenCount": usage.input,
            "cachedContentTokenCount": usage.cache_read,
            "candidatesTokenCount": usage.output,
            "totalTokenCount": usage.input + usage.output,
        },
        "modelVersion": request.model,
    }
