"""An agent loop on the OpenAI SDK. Each argument is one user message. Needs OPENAI_API_KEY."""

import sys
from typing import Any

from catalog import TOOLS, run
from openai import OpenAI

from tool_slimmer import Rewriter

client, rewriter = OpenAI(), Rewriter({"top_k": 4})
tools = [{"type": "function", "function": tool} for tool in TOOLS]
messages: list[Any] = []

for text in sys.argv[1:]:
    messages.append({"role": "user", "content": text})
    while True:
        exchange = rewriter.rewrite({"model": "gpt-5-mini", "messages": messages, "tools": tools}, "chat-1")
        reply = exchange.unwrap(client.chat.completions.create(**exchange.request)).choices[0].message
        messages.append(reply)
        if not reply.tool_calls:
            break
        for call in reply.tool_calls:
            assert call.type == "function"
            name, arguments = call.function.name, call.function.arguments
            result = exchange.answer(name, arguments) or run(name, arguments)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    print(reply.content)
