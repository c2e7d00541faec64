"""Puts a stream together as a strict SDK would, and fails if it is not one well-formed response."""

from __future__ import annotations

import json
from typing import Any

from .clients import events_in
from .formats.common import as_blocks

Json = dict[str, Any]


def error_in(mode: str, text: str) -> str | None:
    """The event on which the format's SDK would raise, if there is one."""
    for event in text.split("\n\n"):
        data = event.partition("data: ")[2]
        if mode == "anthropic_messages":
            is_raised = "event: error" in event.splitlines()
        elif mode == "gemini":
            is_raised = data.startswith('{"error":')
        else:
            is_raised = data.startswith("{") and json.loads(data).get("error")
        if is_raised:
            return data
    return None


def assemble(mode: str, text: str) -> Json:
    """The whole response that a stream amounts to."""
    if mode == "chat_completions":
        assert text.count("data: [DONE]") == 1 and text.endswith("data: [DONE]\n\n")
    return _ASSEMBLERS[mode](events_in(text))


def _chat(events: list[Json]) -> Json:
    choices = [choice for event in events for choice in event["choices"]]
    assert [choice for choice in choices if choice.get("finish_reason")] == choices[-1:]
    blocks: list[Json] = []
    calls: dict[int, Json] = {}
    for delta in (choice["delta"] for choice in choices):
        for block in as_blocks(delta.get("content")):
            if blocks and blocks[-1]["type"] == block["type"]:
                blocks[-1][block["type"]] += block[block["type"]]
            else:
                blocks.append(block)
        for piece in delta.get("tool_calls", ()):
            if (index := piece.pop("index")) in calls:
                calls[index]["function"]["arguments"] += piece["function"]["arguments"]
            else:
                calls[index] = piece
    assert list(calls) == list(range(len(calls)))
    has_thinking = any("thinking" in block for block in blocks)
    content = blocks if has_thinking else "".join(block["text"] for block in blocks) or None
    reasoning = "".join(choice["delta"].get("reasoning", "") for choice in choices)
    extras = {
        key: value for key, value in (("reasoning", reasoning), ("tool_calls", [*calls.values()])) if value
    }
    message = {"role": "assistant", "content": content, **extras}
    (usage,) = [event["usage"] for event in events if event.get("usage")]
    return {**events[-1], "choices": [{**choices[-1], "message": message}], "usage": usage}


def _anthropic(events: list[Json]) -> Json:
    start, *middle, end, stop = events
    assert [event["type"] for event in (start, end, stop)] == [
        "message_start",
        "message_delta",
        "message_stop",
    ]
    content: list[Json] = []
    block: Json | None = None
    for event in middle:
        assert event["index"] == len(content) and (block is None) == ("content_block" in event), event
        if event["type"] == "content_block_start":
            block = event["content_block"]
        elif event["type"] == "content_block_delta":
            ((key, piece),) = [pair for pair in event["delta"].items() if pair[0] != "type"]
            block[key] = block.get(key, "") + piece
        else:
            if arguments := block.pop("partial_json", None):
                block["input"] = json.loads(arguments)
            content.append(block)
            block = None
    assert block is None
    message = start["message"]
    return {**message, **end["delta"], "content": content, "usage": {**message["usage"], **end["usage"]}}


def _responses(events: list[Json]) -> Json:
    first, *middle, last = events
    assert (first["type"], last["type"]) == ("response.created", "response.completed")
    assert [event["sequence_number"] for event in events] == list(range(len(events)))
    output, said = [], ""
    for event in middle:
        assert event["output_index"] == len(output), event
        said += event.get("delta", "")
        if event["type"] == "response.output_item.done":
            output.append(item := event["item"])
            parts = item.get("content") or item.get("summary") or ()
            assert said == item.get("arguments", "".join(part["text"] for part in parts)), event
            said = ""
    assert output == last["response"]["output"]
    return last["response"]


def _gemini(events: list[Json]) -> Json:
    candidates = [event["candidates"][0] for event in events]
    assert [each for each in candidates if "finishReason" in each] == candidates[-1:]
    parts = [part for each in candidates for part in each.get("content", {}).get("parts", ())]
    return {**events[-1], "candidates": [{**candidates[-1], "content": {"role": "model", "parts": parts}}]}


_ASSEMBLERS = {
    "chat_completions": _chat,
    "anthropic_messages": _anthropic,
    "codex_responses": _responses,
    "gemini": _gemini,
}
