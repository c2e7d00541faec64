"""Anthropic's tool search through `Rewriter`, judged by the stand-in provider's rules."""

import pytest
from anthropic import Anthropic, BadRequestError
from harness import Call, HttpError, Provider, Search, Thinking, assert_each_extends, flat_catalog, mcp_tool
from harness.agent import Agent, Forgetful

from tool_slimmer import Rewriter
from tool_slimmer.binding import calls
from tool_slimmer.rewriting import Situation

LLAMA = "mcp__farm__feed_llama"
TOOLS = [
    mcp_tool("tune_piano", "Tune a piano."),
    *({**tool, "name": f"mcp__work__{tool['name']}"} for tool in flat_catalog(20)),
    mcp_tool(LLAMA, "Feed the llama."),
]
SEARCH = Search("llama", [LLAMA])


@pytest.fixture
def provider():
    with Provider() as running:
        yield running


def start(provider, kind=Forgetful, **anthropic):
    settings = {"mode": "anthropic_tool_search", "always_include": ["tune_piano"], "anthropic": anthropic}
    agent = kind(provider, "anthropic_messages", Rewriter(settings), TOOLS)
    agent.model = "claude-sonnet-4-6"
    return agent


@pytest.mark.parametrize("kind", [Forgetful, Agent])
@pytest.mark.parametrize("variant", ["bm25", "regex"])
def test_searches_go_back_exactly_where_the_server_put_them(provider, kind, variant):
    agent = start(provider, kind, variant=variant)
    agent.say(
        "hi", [Thinking(), " Looking.\n\n", SEARCH, Thinking("Found."), "Feeding.", Call(LLAMA)], "Fed."
    )
    agent.say("more?", ["One moment.", Search("fax"), Thinking(), "Nothing."])
    last = agent.say("thanks")

    assert last.tool_names[:2] == [f"tool_search_tool_{variant}", "tune_piano"]
    assert last.deferred_names == last.tool_names[2:] and len(last.deferred_names) == 21
    first_answer = [block["type"] for block in last.body["messages"][1]["content"]]
    assert first_answer == [
        *("thinking", "text", "server_tool_use", "tool_search_tool_result", "thinking", "text", "tool_use")
    ]
    assert [item.text or item.kind for item in last.messages[-5:-1]] == [
        *("One moment.", "search", "Let me think.", "Nothing.")
    ]
    assert agent.ran == [(LLAMA, {})]
    assert_each_extends(agent.requests)


def test_a_search_goes_with_the_answer_that_the_user_took_back(provider):
    agent = start(provider)
    agent.say("hi", [SEARCH, "Found."])
    agent.history.clear()
    agent.say("hi", "Hello.")
    assert [item.kind for item in agent.say("thanks").messages] == ["user", "assistant", "user"]


def test_thinking_is_left_out_once_the_framework_rewords_the_text_before_it(provider):
    agent = start(provider)
    agent.say("hi", ["The key is hunter2.", SEARCH, Thinking(), "Found."])
    agent.history[-1]["content"][-1]["text"] = "The key is ***.\nFound."
    assert [item.kind for item in agent.say("thanks").messages] == ["user", "assistant", "search", "user"]


@pytest.mark.parametrize("kind", [Forgetful, Agent])
@pytest.mark.parametrize("variant", ["bm25", "local"])
def test_a_withdrawn_tool_or_feature_leaves_nothing_dangling(provider, kind, variant):
    agent = start(provider, kind, variant=variant)
    finding = [Call("find_tools", {"query": "feed a llama"})] if variant == "local" else [SEARCH, "Found."]
    agent.say("hi", [Thinking(), *finding])
    assert [item.references for item in agent.say("so?").messages if item.references] == [(LLAMA,)]

    agent.tools.pop()
    assert not any(item.references for item in agent.say("continue", [Thinking(), "Gone."]).messages)
    agent.model = "claude-opus-4-1"
    provider.tool_search = False
    assert "use_tool" in agent.say("continue").tool_names


def test_the_local_variant_answers_with_references_and_keeps_what_the_framework_added(provider):
    agent = start(provider, variant="local")
    agent.say("hi", Call("find_tools", {"query": "feed a llama"}), Call(LLAMA))
    assert agent.requests[0].tool_names[:2] == ["tune_piano", "find_tools"]
    assert agent.requests[1].results[0].references == (LLAMA,)
    assert_each_extends(agent.requests)

    agent.history[2]["content"][0]["content"] += "\n\nThe user adds: use hay."
    assert "The user adds: use hay." in [item.text for item in agent.say("thanks").messages]


def test_the_cache_marker_moves_to_the_last_visible_tool_and_one_tool_stays_visible(provider):
    agent, marker = start(provider), {"type": "ephemeral", "ttl": "1h"}
    del agent.tools[0]
    agent.tools[-1]["cache_control"] = marker
    _, visible = agent.say("hi").visible_tools
    assert visible["cache_control"] == marker


@pytest.mark.parametrize("kind", [Forgetful, Agent])
def test_while_the_component_fails_nothing_is_deferred_and_no_search_is_sent(provider, kind, monkeypatch):
    agent = start(provider, kind)
    first = agent.say("hi", [Thinking(), SEARCH, "Found."])
    with monkeypatch.context() as patch:
        patch.setattr(calls, "FUEL", 100)
        patch.setattr(calls, "FUEL_A_BYTE", 0)
        request = agent.say("go on", [Thinking(), Call(LLAMA)], [Thinking(), "Fed."])
    assert request.tools == agent.tools and agent.ran == [(LLAMA, {})]
    assert not any(item.kind == "search" for item in request.messages)
    assert agent.say("thanks").tools == first.tools


@pytest.mark.parametrize(
    ("given", "defaults", "sent"),
    [
        ({}, None, {}),
        ({}, ["a"], {"extra_headers": {"anthropic-beta": "a,advanced-tool-use-2025-11-20"}}),
        ({"betas": ["b"]}, ["a"], {"betas": ["b", "advanced-tool-use-2025-11-20"]}),
        (
            {"extra_headers": {"Anthropic-Beta": "b, c", "x": "y"}},
            ["a"],
            {"extra_headers": {"x": "y", "anthropic-beta": "b,c,advanced-tool-use-2025-11-20"}},
        ),
    ],
)
def test_the_beta_is_merged_with_those_that_would_be_sent(provider, given, defaults, sent):
    agent = start(provider)
    request = agent.rewriter.rewrite({**agent.request(), **given}, "one", Situation(betas=defaults)).request
    assert {key: request[key] for key in request.keys() - {"model", "system", "messages", "tools"}} == sent


def test_only_a_refusal_of_the_feature_switches_it_off(provider):
    agent, client = start(provider), Anthropic(base_url=provider.url, api_key="none")
    request = {**agent.request(), "max_tokens": 9, "messages": [{"role": "user", "content": "hi"}]}

    def attempt(conversation, reply="ok"):
        provider.script(reply)
        exchange = agent.rewriter.rewrite(request, conversation)
        try:
            exchange.unwrap(client.messages.create(**exchange.request))
        except BadRequestError as error:
            return exchange.report["tool_search"], exchange.should_retry(error)
        return exchange.report["tool_search"], None

    broke = HttpError(400, "your credit balance is too low")
    assert [attempt("a", broke), attempt("a", broke)] == [("engaged", True), ("refused", False)]
    assert attempt("b") == ("engaged", None)
    assert attempt("b", HttpError(400, "prompt is too long")) == ("engaged", False)
    assert attempt("b", HttpError(400, "defer_loading: not permitted")) == ("engaged", True)
    assert [attempt("b"), attempt("c")] == [("refused", None)] * 2
