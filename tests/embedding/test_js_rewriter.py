"""The JavaScript rewriter against the Python one, on conversations that the stand-in provider accepts."""

import json
import random
from collections import defaultdict

import pytest
from embedding.tape import Tape
from harness import Call, Search, Thinking, catalog, mcp_tool
from harness.agent import Agent, in_shape

TOOLSETS, TOOLS = {}, []
for server, served in catalog(49).items():
    for each in served:
        TOOLS.append({**each, "name": f"mcp__{server}__{each['name']}"})
        TOOLSETS[TOOLS[-1]["name"]] = f"mcp-{server}"
TERMINAL, FORBIDDEN = mcp_tool("terminal", "Run a shell command."), mcp_tool("scuttle", "Sink the ship.")
FORECAST, ISSUE, CHAT = "mcp__weather__get_forecast", "mcp__github__create_issue", "mcp__slack__send_message"
BASE = {"disabled_tools": ["scuttle"], "top_k": 3}
BROKEN = {**BASE, "top_k": -1}
MARKER = {"cache_control": {"type": "ephemeral"}}
SERVERS = {"servers": [{"name": "github", "state": "active"}, {"name": "jira", "state": "off"}]}


@pytest.fixture
def tape():
    return Tape()


def agent_on(provider, mode, tape, name="one", kind=Agent):
    return kind(provider, mode, tape, [TERMINAL, *TOOLS, FORBIDDEN], name)


def use(name, as_text=False):
    arguments = {"city": "東京 😀", "title": "x", "channel": "y"}
    return Call("use_tool", {"name": name, "arguments": json.dumps(arguments) if as_text else arguments})


def forcing(mode, name):
    return {
        "chat_completions": {"type": "function", "function": {"name": name}},
        "anthropic_messages": {"type": "tool", "name": name},
        "codex_responses": {"type": "function", "name": name},
        "bedrock_converse": {"tool": {"name": name}},
    }[mode]


def random_turn(pick, agent):
    tool, other = pick.sample(TOOLS, 2)
    replies = [
        [Thinking(), "One moment.", use(tool["name"])],
        [use(FORECAST, as_text=True), Call(other["name"], {"id": "1"})],
        Call("find_tools", {"query": other["description"]}),
        Call("find_tools", {"names": [tool["name"], "scuttle"]}),
        Call("tool_slimmer_hydrate_tools", {"tools": [other["name"]]}),
        [Call("scuttle"), Call("no_such_tool"), use("scuttle"), Call("use_tool")],
    ]
    message = pick.choice([tool["description"], f"use {other['name']}", "yes do it", "明天天气 😀" * 3_000])
    agent.say(message, *pick.sample(replies, pick.randrange(3)), [Thinking(), "Done."])


def test_random_conversations(provider, api_mode, tape):
    for at, varied in enumerate(
        [{}, {}, {"delivery": "grow"}, {"delivery": "per_turn"}, {"mode": "two_pass"}, {"mode": "router"}]
    ):
        pick, settings = random.Random(f"{api_mode} {at}"), {**BASE, **varied, "fail_open": False}
        agent = agent_on(provider, api_mode, tape, f"chat {at}")
        agent.situation = {"classifier": '{"toolsets": ["mcp-github"], "confidence": 0.9}'}
        for _ in range(2):
            tape.start(settings, TOOLSETS)
            for _ in range(3):
                random_turn(pick, agent)
            agent.tools.remove(pick.choice(agent.tools))
            agent.tools.append(in_shape(api_mode, mcp_tool(f"late_{pick.random()}", "A newcomer.")))
        agent.say("thanks", Call("tool_slimmer_request_full_tools"))
    tape.replay()


def test_what_a_framework_can_say(provider, api_mode, tape):
    tape.start(BASE, TOOLSETS)
    situations = [
        {"servers": SERVERS, "message": "file a bug", "baseline_bytes": 9_000, "longest_result": 700},
        {"keep": [ISSUE], "needs": [CHAT], "learn": False},
        {"can_recover": False},
        {"can_bridge": False},
    ]
    for at, situation in enumerate(situations):
        agent = agent_on(provider, api_mode, tape, f"chat {at}")
        agent.situation = situation
        agent.say("will it rain?", Call("find_tools", {"query": "list rows"}))
        tape.fork(agent.name, "child")
        agent.name = "child"
        for name in (CHAT, "scuttle"):
            agent.tool_choice = forcing(api_mode, name)
            agent.say("tell the team")
    for settings in ({"dry_run": True}, {"enabled": False}):
        tape.start(settings)
        agent_on(provider, api_mode, tape, str(settings)).say("will it rain?", Call(ISSUE))
    tape.replay()


def test_cache_markers_blocks_and_nameless_tools(provider, tape):
    tape.start(BASE)
    agent = agent_on(provider, "anthropic_messages", tape)
    agent.tools.append({**agent.tools.pop(0), **MARKER})
    agent.say("hi")
    agent.say([{"type": "text", "text": "file a bug"}, {"type": "text", "text": "on GitHub", **MARKER}])
    tools = [in_shape("codex_responses", tool) for tool in TOOLS]
    allowed = {
        "type": "allowed_tools",
        "tools": [forcing("codex_responses", name) for name in (CHAT, "scuttle")],
    }
    tools = [{"type": "web_search"}, *tools, in_shape("codex_responses", FORBIDDEN), {"type": "file_search"}]
    tape.rewrite({"input": "will it rain?", "tools": tools, "tool_choice": allowed}, "two")
    tape.rewrite({"messages": []}, "three")
    tape.replay()


def test_failing_open(provider, api_mode, tape):
    tape.start(BASE)
    agent = agent_on(provider, api_mode, tape)
    agent.say("will it rain?", [Thinking(), use(ISSUE)])
    agent.say("tell the team on Slack")
    tape.start(BROKEN)
    agent.say("again", Call("find_tools", {"names": [CHAT]}), use(CHAT), Call("scuttle"), use("nil"))
    assert tape.report["fallback"] == "stored_plan"
    agent.say("more", Call("tool_slimmer_request_full_tools"))
    assert tape.report["fallback"] == "original"
    agent_on(provider, api_mode, tape, "new").say("hi")
    Agent(provider, api_mode, tape, [FORBIDDEN], "nothing permitted").say("hi")
    tape.replay()


class Forgetful(Agent):
    """It drops the server's searches from its history and joins the texts, as some frameworks do."""

    def request(self):
        def kept(message):
            if message["role"] != "assistant":
                return message
            blocks = defaultdict(list)
            for block in message["content"]:
                blocks[block["type"]].append(block)
            text = "\n".join(block["text"] for block in blocks["text"])
            joined = [{"type": "text", "text": text}] if text else []
            return {**message, "content": [*blocks["thinking"], *joined, *blocks["tool_use"]]}

        return {**super().request(), "messages": [*map(kept, self.history)]}


@pytest.mark.parametrize("kind", [Agent, Forgetful])
def test_anthropics_tool_search(provider, tape, kind):
    settings = {**BASE, "mode": "anthropic_tool_search"}
    tape.start(settings, TOOLSETS)
    agent = agent_on(provider, "anthropic_messages", tape, kind=kind)
    agent.model, agent.situation = "claude-sonnet-4-6", {"betas": ["other-beta"]}
    agent.tools[-1].update(MARKER)
    search = ["Looking 😀 ", Search("bug", [ISSUE]), Thinking(), " Found it.", Call(ISSUE, {"title": "x"})]
    assert agent.say("hello", search, [Search("rain", [FORECAST]), Thinking(), "Done."]).deferred_names
    agent.say("tell the team on Slack", Call("find_tools", {"names": [CHAT]}))
    assert b"tool_search_tool_result" in provider.last.raw
    tape.start(BROKEN)
    assert agent.say("go on", [Search("chat", [CHAT]), Call(CHAT)]).deferred_names
    tape.start(settings, TOOLSETS)
    agent.tools = [tool for tool in agent.tools if tool["name"] != ISSUE]
    agent.say("go on")

    tape.rewrite({**agent.request(), "betas": ["other-beta"]}, agent.name)
    assert not tape.should_retry(500, "tool search") and not tape.should_retry(400, "too long")
    assert tape.should_retry(400, "defer_loading is not permitted")
    assert not agent.say("once more").deferred_names
    tape.replay()
