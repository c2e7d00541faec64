"""OpenAI chat completions, with thinking as vLLM sends it for Qwen, and as Mistral does."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..request import Block, Item, Request
from .common import as_blocks, event, openai_error, parsed, pieces, prompt_blocks, text_of

STREAM_TYPE = "text/event-stream"
error = openai_error
_NOT_ENVELOPE = ("content", "cache_control", "reasoning")


def read(request: Request) -> None:
    """Fill in the neutral view."""
    request.tools = request.body.get("tools") or []
    request.tool_names = [tool.get("function", tool).get("name") or tool["type"] for tool in request.tools]
    for message in request.body["messages"]:
        role, content = message["role"], message.get("content")
        if "tools" in message:
            request.added += message["tools"]
            request.messages.append(Item("system"))
        elif role in ("system", "developer") and not request.blocks:
            request.system_blocks += prompt_blocks(role, content)
            continue
        envelope = {key: value for key, value in message.items() if key not in _NOT_ENVELOPE}
        request.blocks += [Block(role, envelope, "cache_control" in message), *prompt_blocks(role, content)]
        thoughts = [text_of(block["thinking"]) for block in as_blocks(content) if "thinking" in block]
        if thinking := message.get("reasoning") or "".join(thoughts):
            request.messages.append(Item("thinking", thinking))
        if role == "tool":
            request.messages.append(Item("result", text_of(content), message["tool_call_id"]))
        elif content:
            request.messages.append(Item("system" if role == "developer" else role, text_of(content)))
        for call in message.get("tool_calls") or []:
            name, arguments = call["function"]["name"], parsed(call["function"]["arguments"])
            request.messages.append(Item("call", id=call["id"], name=name, arguments=arguments))


def whole(request: Request) -> dict[str, Any]:
    """Render the reply as one document."""
    message: dict[str, Any] = {"role": "assistant", "content": request.reply.text or None}
    message.update(_thinking(request, request.reply.thinking))
    if isinstance(message["content"], list):
        message["content"] += as_blocks(request.reply.text)
    if request.reply.calls:
        message["tool_calls"] = [_call(call, call.arguments_json) for call in request.reply.calls]
    choice = {"index": 0, "message": message, "finish_reason": _finish_reason(request)}
    return _document(request, "chat.completion", choices=[choice], usage=_usage(request))


def stream(request: Request) -> Iterator[bytes]:
    """Render the reply as chunks."""

    def chunk(delta: dict[str, Any], finish_reason: str | None = None) -> bytes:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return event(_document(request, "chat.completion.chunk", choices=[choice]))

    yield chunk({"role": "assistant"})
    for piece in pieces(request.reply.thinking):
        if delta := _thinking(request, piece):
            yield chunk(delta)
    for piece in pieces(request.reply.text):
        yield chunk({"content": piece})
    for index, call in enumerate(request.reply.calls):
        yield chunk({"tool_calls": [{"index": index, **_call(call, "")}]})
        for piece in pieces(call.arguments_json):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    yield chunk({}, _finish_reason(request))
    if (request.body.get("stream_options") or {}).get("include_usage"):
        yield event(_document(request, "chat.completion.chunk", choices=[], usage=_usage(request)))
    yield b"data: [DONE]\n\n"


def _thinking(request: Request, text: str) -> dict[str, Any]:
    if text and "magistral" in request.model:
        return {"content": [{"type": "thinking", "thinking": as_blocks(text)}]}
    return {"reasoning": text} if text and "qwen" in request.model else {}


def _call(call: Any, arguments: str) -> dict[str, Any]:
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}


def _document(request: Request, kind: str, **fields: Any) -> dict[str, Any]:
    return {"id": request.id, "object": kind, "created": 1, "model": request.model, **fields}


def _finish_reason(request: Request) -> str:
    return "tool_calls" if request.reply.calls else "stop"


def _usage(request: Request) -> dict[str, Any]:
    usage = request.usage
    return {
        "prompt_tokens": usage.input,
        "completion_tokens": usage.output,
        "total_tokens": usage.input + usage.output,
        "prompt_tokens_details": {"cached_tokens": usage.cache_read, "cache_write_tokens": usage.cache_write},
    }
