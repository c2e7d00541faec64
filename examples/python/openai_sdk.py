"""An agent loop on the OpenAI SDK. Needs OPENAI_API_KEY."""

from typing import Any

from catalog import MESSAGES, STREAM, TOOLS, run, show
from openai import DefaultHttpxClient, OpenAI

from tool_slimmer import Transport

client = OpenAI(http_client=DefaultHttpxClient(transport=Transport()))
tools: Any = [{"type": "function", "function": tool} for tool in TOOLS]
messages: list[Any] = []


def ask() -> Any:
    if not STREAM:
        reply = client.chat.completions.create(model="gpt-5-mini", messages=messages, tools=tools)
        show(reply.choices[0].message.content)
        return reply.choices[0].message
    with client.chat.completions.stream(model="gpt-5-mini", messages=messages, tools=tools) as stream:
        for event in stream:
            if event.type == "content.delta":
                show(event.delta)
        return stream.get_final_completion().choices[0].message


for text in MESSAGES:
    messages.append({"role": "user", "content": text})
    while True:
        messages.append(reply := ask())
        if not reply.tool_calls:
            break
        for call in reply.tool_calls:
            result = run(call.function.name, call.function.arguments)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    print()
