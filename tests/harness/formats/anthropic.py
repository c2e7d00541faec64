"""Anthropic messages, with signed thinking and the tools that its server runs."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from ..ids import token
from ..replies import Call, Hosted, Search, Thinking
from ..request import Block, Item, Request, unmarked
from ..signatures import sign
from .common import as_blocks, event, parsed, pieces, prompt_blocks, text_of

STREAM_TYPE = "text/event-stream"
_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
}


def error(status: int, message: str) -> dict[str, Any]:
    """The error body."""
    return {"type": "error", "error": {"type": _ERROR_TYPES.get(status, "api_error"), "message": message}}


def search_tool(request: Request) -> dict[str, Any] | None:
    """The server-side search tool that the request declares, if any."""
    return next((tool for tool in request.tools if str(tool.get("type")).startswith("tool_search_")), None)


def read(request: Request) -> None:
    """Fill in the neutral view."""
    request.tools = request.context.get("tools") or []
    request.tool_names = [tool["name"] for tool in request.tools]
    request.system_blocks = prompt_blocks("system", request.context.get("system"))
    for message in request.context["messages"]:
        for block in prompt_blocks(message["role"], message["content"]):
            if block.content["type"] == "tool_result":
                inner = as_blocks(block.content.get("content"))
                content = {**block.content, "content": [unmarked(part) for part in inner]}
                block = Block(block.role, content, block.marked or any("cache_control" in p for p in inner))
            elif block.content["type"] == "tool_addition" and "definition" in block.content["tool"]:
                request.added.append(block.content["tool"]["definition"])
            request.blocks.append(block)
            if item := _item(block):
                request.messages.append(item)


def _item(block: Block) -> Item | None:
    content = block.content
    match content["type"]:
        case "text":
            return Item(block.role, content["text"])
        case "thinking":
            return Item("thinking", content["thinking"])
        case "tool_use":
            return Item("call", id=content["id"], name=content["name"], arguments=content["input"])
        case "tool_result":
            text = text_of(content["content"])
            return Item("result", text, content["tool_use_id"], references=block.references)
        case "tool_search_tool_result":
            return Item("search", id=content["tool_use_id"], references=block.references)
    return None


def whole(request: Request) -> dict[str, Any]:
    """Render the reply as one document."""
    usage = request.usage
    has_run_code = any(part.is_code for part in request.reply.hosted)
    return {
        **({"container": {"id": f"container_{token(request.id)}"}} if has_run_code else {}),
        "id": request.id,
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": _content(request),
        "stop_reason": "tool_use" if request.reply.calls else "end_turn",
        "stop_sequence": None,
        "usage": {
            "input_tokens": usage.uncached,
            "cache_read_input_tokens": usage.cache_read,
            "cache_creation_input_tokens": usage.cache_write,
            "output_tokens": usage.output,
        },
    }


def _content(request: Request) -> list[dict[str, Any]]:
    content: list[dict[str, Any]] = []
    for part in request.reply.parts:
        if isinstance(part, str):
            content.append({"type": "text", "text": part})
        elif isinstance(part, Call):
            arguments = parsed(part.arguments_json)
            content.append({"type": "tool_use", "id": part.id, "name": part.name, "input": arguments})
        elif isinstance(part, Thinking):
            earlier = request.blocks + [Block("assistant", block) for block in content]
            signature = sign(request, earlier, part.text)
            content.append({"type": "thinking", "thinking": part.text, "signature": signature})
        elif isinstance(part, Search):
            content += _search_blocks(request, part)
        elif isinstance(part, Hosted):
            content += _hosted_blocks(part, f"srvtoolu_{token(request.id, 'hosted', len(content))}")
    return content


def _hosted_blocks(run: Hosted, call_id: str) -> list[dict[str, Any]]:
    name, key = ("code_execution", "code") if run.is_code else ("web_search", "query")
    printed = {"type": "code_execution_result", "stdout": "", "stderr": "", "return_code": 0, "content": []}
    return [
        {"type": "server_tool_use", "id": call_id, "name": name, "input": {key: run.text}},
        {"type": f"{name}_tool_result", "tool_use_id": call_id, "content": printed if run.is_code else []},
    ]


def _search_blocks(request: Request, search: Search) -> list[dict[str, Any]]:
    tool = search_tool(request)
    assert tool, f"{search} was scripted, but the request declares no search tool"
    absent = set(search.found) - set(request.tool_names)
    assert not absent, f"{search} was scripted, but the request does not declare {sorted(absent)}"
    arguments = {"pattern" if "regex" in tool["type"] else "query": search.query}
    references = [{"type": "tool_reference", "tool_name": name} for name in search.found]
    outcome = {"type": "tool_search_tool_search_result", "tool_references": references}
    return [
        {"type": "server_tool_use", "id": search.id, "name": tool["name"], "input": arguments},
        {"type": "tool_search_tool_result", "tool_use_id": search.id, "content": outcome},
    ]


def stream(request: Request) -> Iterator[bytes]:
    """Render the reply as events."""
    message = whole(request)
    generated = {call.id: call.arguments_json for call in request.reply.calls}
    yield event({"type": "message_start", "message": {**message, "content": [], "stop_reason": None}})
    for index, block in enumerate(message["content"]):
        empty, deltas = _deltas(block, generated)
        yield event({"type": "content_block_start", "index": index, "content_block": {**block, **empty}})
        for delta in deltas:
            yield event({"type": "content_block_delta", "index": index, "delta": delta})
        yield event({"type": "content_block_stop", "index": index})
    stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield event({"type": "message_delta", "delta": stop, "usage": message["usage"]})
    yield event({"type": "message_stop"})


def _deltas(block: dict[str, Any], generated: dict[str, str]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The fields that a block starts without, and the deltas that supply them."""
    match block["type"]:
        case "text":
            return {"text": ""}, [{"type": "text_delta", "text": piece} for piece in pieces(block["text"])]
        case "thinking":
            deltas = [{"type": "thinking_delta", "thinking": piece} for piece in pieces(block["thinking"])]
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
            return {"thinking": "", "signature": ""}, deltas
        case "tool_use" | "server_tool_use":
            text = generated.get(block["id"], json.dumps(block["input"]))
            return {"input": {}}, [{"type": "input_json_delta", "partial_json": p} for p in pieces(text)]
    return {}, []
