"""OpenAI Responses.

Thinking is a reasoning item, if the request has `reasoning`. Its id and that of the next item end in one
sealed token, by which the rules know that they belong together.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..ids import sealed, token
from ..replies import Call, Hosted
from ..request import Block, Item, Request
from .common import as_blocks, event, openai_error, parsed, pieces, prompt_blocks, text_of

STREAM_TYPE = "text/event-stream"
error = openai_error
_EMPTY = {"message": {"content": []}, "function_call": {"arguments": ""}, "reasoning": {"summary": []}}


def input_of(body: dict[str, Any]) -> list[dict[str, Any]]:
    """A request's input as a list of items."""
    entries = body["input"]
    return [{"role": "user", "content": entries}] if isinstance(entries, str) else entries


def read(request: Request) -> None:
    """Fill in the neutral view."""
    body = request.context
    request.tools = body.get("tools") or []
    request.tool_names = [tool.get("name") or tool["type"] for tool in request.tools]
    request.system_blocks = prompt_blocks("system", body.get("instructions"))
    for entry in input_of(body):
        kind = entry.get("type", "message")
        if kind == "message":
            role, content = entry["role"], entry["content"]
            text_type = "output_text" if role == "assistant" else "input_text"
            request.blocks += prompt_blocks(role, as_blocks(content, text_type))
            if content:
                request.messages.append(Item("system" if role == "developer" else role, text_of(content)))
            continue
        request.blocks.append(Block(kind, entry))
        if kind == "function_call":
            arguments = parsed(entry["arguments"])
            request.messages.append(Item("call", "", entry["call_id"], entry["name"], arguments))
        elif kind == "reasoning":
            request.messages.append(Item("thinking", text_of(entry.get("summary"))))
        elif kind == "additional_tools":
            request.added += entry["tools"]
        elif kind == "function_call_output":
            request.messages.append(Item("result", text_of(entry["output"]), entry["call_id"]))


def whole(request: Request) -> dict[str, Any]:
    """Render the reply as one document."""
    usage = request.usage
    return {
        "id": request.id,
        "object": "response",
        "created_at": 1,
        "model": request.model,
        "status": "completed",
        "output": _output(request),
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": request.tools,
        "previous_response_id": request.body.get("previous_response_id"),
        "usage": {
            "input_tokens": usage.input,
            "input_tokens_details": {
                "cached_tokens": usage.cache_read,
                "cache_write_tokens": usage.cache_write,
            },
            "output_tokens": usage.output,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": usage.input + usage.output,
        },
    }


def stream(request: Request) -> Iterator[bytes]:
    """Render the reply as numbered events."""
    for number, (kind, fields) in enumerate(_events(whole(request))):
        yield event({"type": f"response.{kind}", "sequence_number": number, **fields})


def _output(request: Request) -> list[dict[str, Any]]:
    output: list[dict[str, Any]] = []
    for run in request.reply.hosted:
        output += _hosted_items(run, token(request.id, "hosted", len(output)))
    if request.reply.text or not request.reply.calls:
        content = [{"type": "output_text", "text": request.reply.text, "annotations": []}]
        identity = f"msg_{token(request.id)}"
        output.append({"type": "message", "id": identity, "role": "assistant", "content": content})
    output += map(_call_item, request.reply.calls)
    output = [{**item, "status": "completed"} for item in output]
    if request.reply.thinking and "reasoning" in request.body:
        pair, summary = sealed(request.id), as_blocks(request.reply.thinking, "summary_text")
        output[0]["id"] = f"{output[0]['id'].partition('_')[0]}_{pair}"
        output.insert(0, {"type": "reasoning", "id": f"rs_{pair}", "summary": summary})
        if "reasoning.encrypted_content" in request.body.get("include", ()):
            output[0]["encrypted_content"] = token(pair, size=80)
    return output


def _call_item(call: Call) -> dict[str, Any]:
    item = {"type": call.kind, "id": f"fc_{call.id}", "call_id": call.id}
    if call.kind == "tool_search_call":
        return {**item, "execution": "client", "arguments": call.arguments}
    key = "input" if call.kind == "custom_tool_call" else "arguments"
    namespace = {"namespace": call.namespace} if call.namespace else {}
    return {**item, "name": call.name, **namespace, key: call.arguments_json}


def _hosted_items(run: Hosted, name: str) -> list[dict[str, Any]]:
    if not run.is_code:
        return [
            {"type": "web_search_call", "id": f"ws_{name}", "action": {"type": "search", "query": run.text}}
        ]
    call_id = f"call_{name}"
    return [
        {"type": "shell_call", "id": f"sh_{name}", "call_id": call_id, "action": {"commands": [run.text]}},
        {"type": "shell_call_output", "id": f"sho_{name}", "call_id": call_id, "output": []},
    ]


def _events(response: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    yield "created", {"response": {**response, "status": "in_progress", "output": [], "usage": None}}
    for index, item in enumerate(response["output"]):
        where = {"output_index": index, "item_id": item["id"]}
        empty = _EMPTY.get(item["type"], {})
        yield "output_item.added", {"output_index": index, "item": {**item, **empty, "status": "in_progress"}}
        if item["type"] == "message":
            part, where = item["content"][0], {**where, "content_index": 0}
            yield "content_part.added", {**where, "part": {**part, "text": ""}}
            for piece in pieces(part["text"]):
                yield "output_text.delta", {**where, "delta": piece, "logprobs": []}
            yield "output_text.done", {**where, "text": part["text"], "logprobs": []}
            yield "content_part.done", {**where, "part": part}
        elif item["type"] == "reasoning":
            part, where = item["summary"][0], {**where, "summary_index": 0}
            yield "reasoning_summary_part.added", {**where, "part": {**part, "text": ""}}
            for piece in pieces(part["text"]):
                yield "reasoning_summary_text.delta", {**where, "delta": piece}
            yield "reasoning_summary_part.done", {**where, "part": part}
        elif item["type"] == "function_call":
            for piece in pieces(item["arguments"]):
                yield "function_call_arguments.delta", {**where, "delta": piece}
            finished = {"name": item["name"], "arguments": item["arguments"]}
            yield "function_call_arguments.done", {**where, **finished}
        yield "output_item.done", {"output_index": index, "item": item}
    yield "completed", {"response": response}
