"""Gemini's generateContent. Calls have no ids.

The first call of a response carries a thought signature. So does the last text of one that thinks and has no
call. The thoughts themselves are sent only with `includeThoughts`.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from typing import Any

from ..ids import sealed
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
    groups = body.get("tools") or []
    request.tools = [
        tool
        for group in groups
        for tool in group.get("functionDeclarations", [{"name": key} for key in group])
    ]
    request.tool_names = [tool["name"] for tool in request.tools]
    request.system_blocks = [
        Block("system", part) for part in body.get("systemInstruction", {}).get("parts", [])
    ]
    for content in body["contents"]:
        role = "assistant" if content["role"] == "model" else "user"
        for part in content["parts"]:
            request.blocks.append(Block(role, part))
            if not (kind := next((kind for kind in counts if kind in part), None)):
                if "executableCode" not in part and "codeExecutionResult" not in part:
                    request.messages.append(Item("thinking" if part.get("thought") else role, part["text"]))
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
    return _document(request, _parts(request, lambda text: [text] if text else []), finishReason="STOP")


def stream(request: Request) -> Iterator[bytes]:
    """Render the reply as responses of one part each."""
    *parts, last = _parts(request, pieces)
    for part in parts:
        yield event(_document(request, [part]))
    yield event(_document(request, [last], finishReason="STOP"))


def _parts(request: Request, cut: Callable[[str], list[str]]) -> list[dict[str, Any]]:
    reply, config = request.reply, request.body.get("generationConfig", {}).get("thinkingConfig", {})
    thinking = reply.thinking if config.get("includeThoughts") else ""
    parts: list[dict[str, Any]] = [{"text": piece, "thought": True} for piece in cut(thinking)]
    for run in reply.hosted:
        if run.is_code:
            parts.append({"executableCode": {"language": "PYTHON", "code": run.text}})
            parts.append({"codeExecutionResult": {"outcome": "OUTCOME_OK"}})
    parts += [{"text": piece} for piece in cut(reply.text)]
    calls = [
        {"functionCall": {"name": call.name, "args": parsed(call.arguments_json)}} for call in reply.calls
    ]
    if calls or reply.thinking:
        (calls[0] if calls else parts[-1])["thoughtSignature"] = sealed(request.id)
    return parts + calls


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
        "responseId": request.id,
    }
