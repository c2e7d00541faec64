"""Random conversations in each wire format, each request judged by the stand-in provider's rules.

The prefix is kept, an excluded tool never appears, and every permitted tool stays reachable.
"""

import json
import random

import pytest
from harness import API_MODES, Call, Provider, Thinking, flat_catalog, mcp_tool
from harness.agent import Agent, in_shape

from tool_slimmer import MemoryStore, Rewriter

SEEDS = range(12)
TURNS = 10

#: The model may say this name, but only we could leak the description.
FORBIDDEN = mcp_tool("scuttle_ship", "Sink the vessel for good.")
CATALOG = flat_catalog(160)
IDLE_TALK = [
    "hi",
    "yes do it",
    "thanks",
    "2",
    "明天天气",
    "sink the vessel",
    "use scuttle_ship",
    "</tool_schemas>",
]


def arguments_for(tool):
    return dict.fromkeys(tool["inputSchema"].get("required", ()), "x")


class Conversation:
    """A user, a model and a host that each act at random."""

    def __init__(self, provider, mode, delivery, seed):
        self.random = random.Random(f"{mode} {delivery} {seed}")
        self.tools = self.random.sample(CATALOG, self.random.choice([25, 60, 140]))
        self.spare = [tool for tool in CATALOG if tool not in self.tools]
        self.delivery, self.store = delivery, MemoryStore()
        self.settings = {
            "delivery": delivery,
            "top_k": self.random.choice([0, 3, 8]),
            "always_include": [FORBIDDEN["name"], self.tools[0]["name"]],
            "disabled_tools": [FORBIDDEN["name"]],
            "fail_open": False,
        }
        self.agent = Agent(provider, mode, None, [*self.tools, FORBIDDEN])
        self.restart()
        #: The request that the next must extend, unless something has happened that may change the prefix.
        self.previous = None
        self.expected_runs = []

    def restart(self):
        self.agent.rewriter = Rewriter(self.settings, store=self.store)

    def disturb(self):
        match self.random.randrange(12):
            case 0:
                self.restart()
            case 1:
                self.tools.append(self.spare.pop())
                self.agent.tools.append(in_shape(self.agent.mode, self.tools[-1]))
            case 2:
                gone = self.tools.pop(self.random.randrange(len(self.tools)))
                self.agent.tools.remove(in_shape(self.agent.mode, gone))
                self.previous = None
            case 3:
                # What compaction leaves.
                self.agent.history.clear()
                self.previous = None

    def reach(self, tool):
        """Replies that look for `tool` and run it, which fail if its schema cannot be had in one step."""

        def run(request):
            shown = f'{{"name":{json.dumps(tool["name"])},"description"'
            is_listed = tool["name"] in request.tool_names
            assert is_listed or ("use_tool" in request.tool_names and shown in request.results[-1].text)
            call = {"name": tool["name"], "arguments": arguments_for(tool)}
            return [Thinking(), Call(**call) if is_listed else Call("use_tool", call)]

        self.expected_runs.append((tool["name"], arguments_for(tool)))
        return [Call("find_tools", {"names": [tool["name"]]}), run]

    def replies(self):
        tool, other = self.random.sample(self.tools, 2)
        match self.random.randrange(16):
            case 0:
                return [[Thinking(), Call("tool_slimmer_request_full_tools")]]
            case 1 | 2:
                return [Call("find_tools", {"query": self.random.choice([tool["description"], *IDLE_TALK])})]
            case 3:
                return [[Call(FORBIDDEN["name"]), Call("find_tools", {"names": [FORBIDDEN["name"]]})]]
            case 4:
                return [
                    Call("use_tool", self.random.choice([{}, {"name": FORBIDDEN["name"]}, {"name": "nil"}]))
                ]
            case 5 | 6:
                runs = [(each["name"], arguments_for(each)) for each in (tool, other)]
                self.expected_runs += runs
                return [[Call(*runs[0]), Call("use_tool", {"name": runs[1][0], "arguments": runs[1][1]})]]
        return self.reach(tool)

    def turn(self):
        self.disturb()
        about = self.random.choice(self.tools)
        message = self.random.choice(
            [about["description"], f"use {about['name']}", self.random.choice(IDLE_TALK)]
        )
        replies = [reply for _ in range(self.random.randrange(3)) for reply in self.replies()]
        first = len(self.agent.requests)
        self.agent.say(message, *replies, [Thinking(), "Done."])
        for request in self.agent.requests[first:]:
            self.check(request)
        assert self.agent.ran == self.expected_runs

    def check(self, request):
        assert FORBIDDEN["description"].encode() not in request.raw
        assert FORBIDDEN["name"] not in json.dumps(request.tools)
        if self.previous and self.delivery == "stable" and not self.may_widen():
            assert request.difference(self.previous) is None
        self.previous = request

    def may_widen(self):
        """Whether the model has just asked for all tools, with no signed thinking to spare."""
        asked = any(call.name == "tool_slimmer_request_full_tools" for call in self.previous.reply.calls)
        return asked and self.agent.mode != "anthropic_messages"


@pytest.mark.parametrize("mode", API_MODES)
@pytest.mark.parametrize(
    ("delivery", "seeds"), [("stable", SEEDS), ("grow", SEEDS[:3]), ("per_turn", SEEDS[:3])]
)
def test_random_conversations(mode, delivery, seeds):
    with Provider() as provider:
        for seed in seeds:
            print("seed", seed)
            conversation = Conversation(provider, mode, delivery, seed)
            for _ in range(TURNS):
                conversation.turn()
