"""Random and awkward conversations, each request judged by the stand-in provider's rules.

The prefix is kept, an excluded tool never appears, and every permitted tool stays reachable.
"""

import json
import random

import pytest
from harness import (
    API_MODES,
    NATIVE_MODELS,
    Call,
    Provider,
    Thinking,
    assert_each_extends,
    flat_catalog,
    mcp_tool,
)
from harness.agent import Agent, in_shape
from harness.slimmer import schemas_in

from tool_slimmer import MemoryStore, Rewriter, Situation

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
        self.agent.model = "capped" if mode == "chat_completions" else self.agent.model
        self.settings["max_chat_tools"] = 128
        if delivery == "native":
            self.agent.model, self.agent.situation = NATIVE_MODELS.get(mode, ""), Situation(betas=[])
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
            shown = schemas_in(request.results[-1].text)
            is_listed = tool["name"] in request.tool_names + request.added_names
            assert is_listed or ("use_tool" in request.tool_names and tool["name"] in shown)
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
        if self.previous and self.delivery in ("stable", "native") and not self.may_widen():
            assert request.difference(self.previous) is None
        self.previous = request

    def may_widen(self):
        """Whether the model has just asked for all tools, with no signed thinking to spare."""
        asked = any(call.name == "tool_slimmer_request_full_tools" for call in self.previous.reply.calls)
        return asked and self.agent.mode != "anthropic_messages"


@pytest.fixture
def provider():
    with Provider() as running:
        yield running


@pytest.mark.parametrize("mode", API_MODES)
@pytest.mark.parametrize(
    ("delivery", "seeds"),
    [("stable", SEEDS), ("native", SEEDS[:3]), ("grow", SEEDS[:3]), ("per_turn", SEEDS[:3])],
)
def test_random_conversations(provider, mode, delivery, seeds):
    for seed in seeds:
        print("seed", seed)
        conversation = Conversation(provider, mode, delivery, seed)
        for _ in range(TURNS):
            conversation.turn()


def beginning(provider, mode, settings=None):
    """An agent whose head was picked for a greeting, and so hides every tool."""
    agent = Agent(provider, mode, Rewriter(settings), [FORBIDDEN, *CATALOG[:60]])
    agent.say("hi", [Thinking(), "Hello."])
    return agent


def bridged(tool, **options):
    return Call("use_tool", {"name": tool["name"], "arguments": arguments_for(tool)}, **options)


@pytest.mark.parametrize("settings", [{"dry_run": True}, {"enabled": False}], ids=str)
def test_switching_off_midway_leaves_out_only_the_thinking_signed_under_the_slim_list(provider, settings):
    agent = beginning(provider, "anthropic_messages")
    agent.rewriter = Rewriter(settings, store=agent.rewriter.store)
    for tool in CATALOG[:3]:
        request = agent.say(tool["description"], [Thinking(), "Done."])
    assert request.tools == agent.tools
    assert [item.kind for item in request.messages].count("thinking") == 2
    assert_each_extends(agent.requests[1:])


@pytest.mark.parametrize("settings", [{"dry_run": True}, {"enabled": False}], ids=str)
def test_with_slimming_off_only_an_excluded_call_is_answered(provider, settings):
    agent = beginning(provider, "chat_completions", {**settings, "disabled_tools": [FORBIDDEN["name"]]})
    request = agent.say("go on", Call(FORBIDDEN["name"]), Call("find_tools"))
    assert [name for name, _ in agent.ran] == ["find_tools"] and "switched off" in request.results[0].text
    assert request.tools == agent.tools


def test_a_call_id_that_is_used_again_changes_no_earlier_call(provider):
    agent, tool = beginning(provider, "chat_completions"), CATALOG[0]
    direct = Call(tool["name"], arguments_for(tool), "call_0")
    request = agent.say("go on", direct, bridged(tool, id="call_0"), direct)
    assert [call.name for call in request.calls] == [tool["name"], "use_tool", tool["name"]]
    assert_each_extends(agent.requests)


@pytest.mark.parametrize("kept", [0, 2], ids=["compaction", "undo"])
def test_a_tool_that_joined_is_announced_again_once_its_announcement_is_gone(provider, kept):
    agent = beginning(provider, "chat_completions")
    agent.tools.append(in_shape(agent.mode, mcp_tool("mcp__house__ring_bell", "Ring the bell.")))
    assert "ring_bell" in agent.say("thanks").last_user_text
    del agent.history[kept:]
    assert "ring_bell" in agent.say("good evening").last_user_text
    assert "ring_bell" not in agent.say("thanks").last_user_text


def test_a_message_that_was_never_answered_keeps_its_reveal_when_the_next_is_joined_to_it(provider):
    agent, name = beginning(provider, "chat_completions"), CATALOG[0]["name"]
    agent.say(f"use {name}")
    del agent.history[2:]
    agent.situation = Situation(message="hello?")
    assert name in schemas_in(agent.say(f"use {name}\n\nhello?").last_user_text)


@pytest.mark.parametrize("settings", [{"mode": "eager"}, {"delivery": "grow"}], ids=str)
def test_reveals_go_when_use_tool_does(provider, settings):
    agent = beginning(provider, "chat_completions")
    assert b"<tool_schemas>" in agent.say(f"use {CATALOG[0]['name']}").raw
    agent.rewriter = Rewriter(settings, store=agent.rewriter.store)
    assert b"<tool_schemas>" not in agent.say("thanks").raw


def test_a_history_that_cannot_be_read_still_keeps_an_excluded_tool_out():
    tools = [in_shape("chat_completions", tool) for tool in (FORBIDDEN, *CATALOG[:3])]
    request = {"tools": tools, "messages": 7}
    exchange = Rewriter({"disabled_tools": [FORBIDDEN["name"]]}).rewrite(request, "one")
    assert exchange.request == {**request, "tools": tools[1:]}
    assert "switched off" in exchange.answer(FORBIDDEN["name"], {})
