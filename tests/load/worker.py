"""One Hermes process under load. Each line that it reads is a batch of turns, and it answers with a line.

The plugin is loaded and called by Hermes's own code. Only the agent's loop and the provider are played here.
"""

from __future__ import annotations

import hashlib
import json
import logging
import random
import resource
import string
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from harness import flat_catalog, mcp_tool
from harness.agent import in_shape
from hermes_cli.middleware import run_llm_execution_middleware
from hermes_cli.plugins import discover_plugins, get_pre_tool_call_block_message, invoke_hook
from tools.registry import registry

Json = dict[str, Any]

WORK = flat_catalog(40)

#: Tools that nothing but their names can call for, so that each marks the conversations that name it.
MARKS = [
    "_".join("".join(random.Random(2 * n + i).choices(string.ascii_lowercase, k=7)) for i in (0, 1))
    for n in range(60)
]


class Complaints(logging.Handler):
    """Collects what the plugin, or Hermes on its behalf, logs as a warning or worse."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


class Conversation:
    """Everything in it follows from its number, so that any process can take it up at any turn."""

    def __init__(self, number: int, tools: list[Json], previous: list[Any] | None) -> None:
        self.number, self.tools, self.previous = number, tools, previous
        self.id = f"conversation-{number}"
        self.marks = random.Random(number).sample(MARKS, 2)

    def messages(self, turn: int) -> list[Json]:
        """A turn as Hermes records it. All conversations use the same call ids."""
        tool = WORK[(self.number + 7 * turn) % len(WORK)]
        arguments = json.dumps(dict.fromkeys(tool["inputSchema"]["required"], "x"), separators=(",", ":"))
        call = {"id": f"call_{turn}", "function": {"name": tool["name"], "arguments": arguments}}
        mark = f" with `{self.marks[turn]}`" if turn < len(self.marks) else ""
        return [
            {"role": "user", "content": f"Please use `{tool['name']}`{mark}."},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": call["id"], "content": "done"},
            {"role": "assistant", "content": "Done."},
        ]

    def is_bridged(self, turn: int) -> bool:
        return bool(self.number >> turn % 8 & 1)

    def run(self, turn: int) -> None:
        """Two requests: the model calls a tool, and then it answers."""
        history = [message for earlier in range(turn) for message in self.messages(earlier)]
        asked, calling, result, answer = self.messages(turn)
        context = {"session_id": self.id, "turn_id": f"{self.id}:{turn}", "platform": "cli"}
        invoke_hook("pre_llm_call", user_message=asked["content"], **context)

        [call] = calling["tool_calls"]
        made = dict(call["function"])
        if self.is_bridged(turn):
            inner = {"name": made["name"], "arguments": json.loads(made["arguments"])}
            made = {"name": "use_tool", "arguments": json.dumps(inner)}
        reply = self.send([*history, asked], {"tool_calls": [{**call, "function": made}]}, turn, context)
        assert reply["tool_calls"] == [call], "the call was not unwrapped"
        assert not get_pre_tool_call_block_message(call["function"]["name"], {}, session_id=self.id)
        self.send([*history, asked, calling, result], answer, turn, context)

    def send(self, messages: list[Json], reply: Json, turn: int, context: Json) -> Json:
        sent: list[Json] = []

        def provider(request: Json) -> Json:
            sent.append(request)
            return {"choices": [{"message": reply}], "usage": {"prompt_tokens": 900, "completion_tokens": 9}}

        request = {"messages": messages, "tools": self.tools}
        response = run_llm_execution_middleware(request, provider, api_mode="chat_completions", **context)
        self.check(sent[0], turn)
        return response["choices"][0]["message"]

    def check(self, request: Json, turn: int) -> None:
        tools, messages = request["tools"], request["messages"]
        assert len(tools) < len(self.tools) / 2, "the request was not slimmed"
        listed = {tool["function"]["name"] for tool in tools}
        assert listed.isdisjoint(MARKS), "the tool list is not the shared one"
        text = "".join(message.get("content") or "" for message in messages)
        revealed = {mark for mark in MARKS if f"\n{mark}\n" in text}
        assert revealed == set(self.marks[: turn + 1]), "the reveals are another conversation's"
        calls = [call["function"]["name"] for message in messages for call in message.get("tool_calls", ())]
        bridged = [name == "use_tool" for name in calls]
        assert bridged == [self.is_bridged(n) for n in range(len(calls))], (
            "a call is not shown as it was made"
        )
        if self.previous:
            assert digest(tools, messages[: self.previous[0]]) == self.previous[1], "the prefix changed"
        self.previous = [len(messages), digest(tools, messages)]


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def resident_megabytes() -> float:
    """The memory in use, or where there is no /proc, the most that ever was."""
    if (status := Path("/proc/self/statm")).exists():
        return int(status.read_text().split()[1]) * resource.getpagesize() / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def main(threads: int) -> None:
    discover_plugins()
    tools = [in_shape("chat_completions", tool) for tool in (*WORK, *(mcp_tool(name, "") for name in MARKS))]
    tools += registry.get_definitions(set(registry.get_tool_names_for_toolset("tool-slimmer")))
    logging.getLogger().addHandler(complaints := Complaints())

    def run(job: list[Any]) -> Conversation:
        number, turn, previous = job
        conversation = Conversation(number, tools, previous)
        try:
            conversation.run(turn)
        except Exception as error:
            complaints.messages.append(repr(error))
        return conversation

    print("ready", flush=True)
    with ThreadPoolExecutor(threads) as pool:
        for line in sys.stdin:
            started = time.process_time()
            done = list(pool.map(run, json.loads(line)))
            answer = {
                "previous": {each.number: each.previous for each in done},
                "seconds": time.process_time() - started,
                "errors": complaints.messages,
                "megabytes": resident_megabytes(),
            }
            print(json.dumps(answer), flush=True)
            complaints.messages = []


if __name__ == "__main__":
    main(int(sys.argv[1]))
