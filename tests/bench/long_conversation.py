"""Times the last 40 requests of a conversation of 400 messages, which has an image early on."""

import json
from statistics import median
from time import thread_time
from typing import Any

from tool_slimmer import Rewriter

TURNS, TIMED_TURNS = 100, 20


def milliseconds(tools: list[Any], image_bytes: int) -> float:
    rewriter, times = Rewriter({"fail_open": False}), []
    image = {"type": "image_url", "image_url": {"url": "x" * image_bytes}}
    messages: list[Any] = [{"role": "user", "content": [{"type": "text", "text": "Look."}, image]}]

    def send(answer: dict[str, Any]) -> Any:
        started = thread_time()
        exchange = rewriter.rewrite({"messages": messages, "tools": tools}, "one")
        times.append(thread_time() - started)
        messages.append(exchange.unwrap({"choices": [{"message": answer}]})["choices"][0]["message"])
        return exchange

    for turn in range(TURNS):
        tool = tools[turn % 7]["function"]
        arguments = dict.fromkeys(tool["parameters"].get("required", ()), "x")
        # One turn in ten has a look-up, and every other one a bridged call.
        name, given = (
            ("use_tool", {"name": tool["name"], "arguments": arguments})
            if turn % 2
            else (tool["name"], arguments)
        )
        name, given = (name, given) if turn % 10 else ("find_tools", {"names": [tool["name"]]})
        function = {"name": name, "arguments": json.dumps(given)}
        exchange = send({"role": "assistant", "tool_calls": [{"id": f"c{turn}", "function": function}]})
        result = exchange.answer(function["name"], function["arguments"]) or "A line of output.\n" * 450
        messages.append({"role": "tool", "tool_call_id": f"c{turn}", "content": result})
        send({"role": "assistant", "content": "That is done. " * 40})
        messages.append({"role": "user", "content": f"Now look up item {turn}, and tell the team."})
    return median(times[-2 * TIMED_TURNS :]) * 1000
