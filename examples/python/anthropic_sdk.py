"""An agent loop on the Anthropic SDK. Each argument is one user message. Needs ANTHROPIC_API_KEY."""

import json
import sys
from typing import Any

from anthropic import Anthropic
from catalog import TOOLS, run

from tool_slimmer import Rewriter

client, rewriter = Anthropic(), Rewriter({"top_k": 4})
tools = [{"name": t["name"], "description": t["description"], "input_schema": t["parameters"]} for t in TOOLS]
messages: list[Any] = []
request = {"model": "claude-sonnet-4-6", "max_tokens": 2048, "messages": messages, "tools": tools}

for text in sys.argv[1:]:
    messages.append({"role": "user", "content": text})
    while True:
        exchange = rewriter.rewrite(request, "chat-1")
        reply = exchange.unwrap(client.messages.create(**exchange.request))
        messages.append({"role": "assistant", "content": reply.content})
        results = [
            {
                "type": "tool_result",
                "tool_use_id": call.id,
                "content": exchange.answer(call.name, call.input) or run(call.name, json.dumps(call.input)),
            }
            for call in reply.content
            if call.type == "tool_use"
        ]
        if not results:
            break
        messages.append({"role": "user", "content": results})
    print("".join(block.text for block in reply.content if block.type == "text"))
