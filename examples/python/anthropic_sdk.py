"""An agent loop on the Anthropic SDK, with thinking. Needs ANTHROPIC_API_KEY."""

from typing import Any

from anthropic import Anthropic, DefaultHttpxClient
from catalog import MESSAGES, STREAM, TOOLS, run, show

from tool_slimmer import Transport

client = Anthropic(http_client=DefaultHttpxClient(transport=Transport()))
messages: list[Any] = []
request: dict[str, Any] = {
    "model": "claude-sonnet-4-6",
    "max_tokens": 4096,
    "thinking": {"type": "adaptive"},
    "cache_control": {"type": "ephemeral"},
    "tools": [
        {"name": t["name"], "description": t["description"], "input_schema": t["parameters"]} for t in TOOLS
    ],
    "messages": messages,
}


def ask() -> Any:
    if not STREAM:
        content = client.messages.create(**request).content
        show("".join(block.text for block in content if block.type == "text"))
        return content
    with client.messages.stream(**request) as stream:
        for text in stream.text_stream:
            show(text)
        return stream.get_final_message().content


for text in MESSAGES:
    messages.append({"role": "user", "content": text})
    while True:
        messages.append({"role": "assistant", "content": (content := ask())})
        if not (calls := [block for block in content if block.type == "tool_use"]):
            break
        results = [
            {"type": "tool_result", "tool_use_id": c.id, "content": run(c.name, c.input)} for c in calls
        ]
        messages.append({"role": "user", "content": results})
    print()
