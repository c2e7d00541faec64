"""`delivery: native`, judged by what the stand-in provider receives."""

import json
from types import SimpleNamespace

import pytest
from harness import NATIVE_MODELS, Call, Provider, Thinking, assert_each_extends, flat_catalog, mcp_tool
from harness.additions import BETA
from harness.agent import Agent, in_shape, naming
from harness.slimmer import schemas_in

from tool_slimmer import Rewriter, Situation

FORECAST, ISSUE, PDF = "get_forecast", "create_issue", "export_pdf"
TOOLS = [*flat_catalog(40), mcp_tool("scuttle", "Sink the ship.")]
SETTINGS = {"delivery": "native", "top_k": 0, "disabled_tools": ["scuttle"]}
ANTHROPIC, RESPONSES, KIMI = NATIVE_MODELS

every_format = pytest.mark.parametrize("mode", NATIVE_MODELS)


@pytest.fixture
def provider():
    with Provider() as running:
        yield running


def agent_on(provider, mode, name="one", **settings):
    agent = Agent(provider, mode, Rewriter({**SETTINGS, **settings}), TOOLS, name)
    agent.model, agent.situation = NATIVE_MODELS[mode], Situation(betas=["mine"])
    return agent


def find(*names):
    return Call("find_tools", {"names": names})


def definition(agent, name):
    return next(tool for tool in agent.tools if tool.get("function", tool)["name"] == name)


def refusal(message, status=400):
    error = RuntimeError(message)
    error.status_code = status
    return error


def added(request):
    """Without the tools that a look-up brings along."""
    return [name for name in request.added_names if name in (FORECAST, ISSUE, PDF)]


def thoughts(request):
    return sum(item.kind == "thinking" for item in request.messages)


@every_format
def test_revealed_and_found_tools_become_real_and_the_prefix_is_kept(provider, mode):
    agent = agent_on(provider, mode)
    agent.say("hello")
    agent.say(f"run {FORECAST}", [Thinking(), Call(FORECAST, {"city": "Oslo"})], [Thinking(), "Dry."])
    agent.say("and then", [Thinking(), find(ISSUE), Call(FORECAST), find(PDF)], Call(ISSUE))
    last = agent.say("again", find(FORECAST, "scuttle"), Call("scuttle"))

    assert [added(request) for request in agent.requests[:4]] == [[], *[[FORECAST]] * 3]
    assert added(agent.requests[4]) == added(last) == [FORECAST, ISSUE, PDF]
    assert last.added == [definition(agent, name) for name in last.added_names]
    assert [name for name, _ in agent.ran] == [FORECAST, FORECAST, ISSUE]
    assert_each_extends(agent.requests)
    assert not any(word in json.dumps(last.body) for word in ("use_tool", "tool_schemas", "Sink the"))
    assert {exchange.report["native"] for exchange in agent.exchanges} == {"engaged"}
    assert not any(exchange.report.get("missed") for exchange in agent.exchanges)
    if mode == ANTHROPIC:
        assert {request.headers["anthropic-beta"] for request in agent.requests} == {f"mine,{BETA}"}
        assert thoughts(last) == 3


@every_format
def test_until_an_addition_has_worked_a_refusal_in_any_words_counts(provider, mode):
    agent = agent_on(provider, mode)
    agent.say("hello")
    agent.history.append({"role": "user", "content": f"run {FORECAST}"})
    assert agent.rewriter.rewrite(agent.request(), "one", agent.situation).should_retry(refusal("no", 422))
    assert not agent.rewriter.rewrite(agent.request(), "one", agent.situation).should_retry(refusal("no"))


@every_format
def test_a_refusal_turns_the_additions_into_cards_for_good(provider, mode):
    agent = agent_on(provider, mode)
    agent.say(f"run {FORECAST}", [Thinking(), find(ISSUE)], [Thinking(), "Done."])
    assert not agent.exchanges[-1].should_retry(refusal("prompt is too long"))
    assert not agent.exchanges[-1].should_retry(refusal("tools are busy", 529))
    assert agent.exchanges[-1].should_retry(refusal("tools cannot be added here"))

    provider.additions = False
    sent = agent.say("go on", Call("use_tool", {"name": FORECAST, "arguments": {"region": "x", "city": "y"}}))
    assert {name for item in sent.messages for name in schemas_in(item.text)} >= {FORECAST, ISSUE}
    assert agent.ran[-1][0] == FORECAST and agent.exchanges[-1].report["native"] == "refused"

    store, agent.name = agent.rewriter.store, "another"
    assert "use_tool" in agent.say("hello").tool_names
    agent.rewriter, agent.name = Rewriter(SETTINGS, store=store), "one"
    assert agent.say("after a restart").extends(sent)


@pytest.mark.parametrize(
    ("mode", "model", "situation", "cause"),
    [
        (ANTHROPIC, "claude-sonnet-5", {}, "unsupported_model"),
        (KIMI, "kimi-k2.6", {}, "unsupported_model"),
        (KIMI, "gpt-5.6", {}, "unsupported_model"),
        (KIMI, "kimi-k3", {"base_url": "https://gateway.example/v1"}, "unsupported_endpoint"),
        (RESPONSES, "gpt-5.6", {"base_url": "https://api.openai.com.example"}, "unsupported_endpoint"),
        (RESPONSES, "gpt-5.6", {"conventions": {"checks_items": True}}, "unsupported_framework"),
        (ANTHROPIC, "claude-opus-5", {"betas": None}, "unknown_betas"),
        ("bedrock_converse", "claude-opus-5", {}, "unsupported_format"),
    ],
)
def test_elsewhere_it_sends_what_stable_does_and_says_why(provider, mode, model, situation, cause, caplog):
    bodies = []
    for delivery in ("stable", "native"):
        agent = Agent(provider, mode, Rewriter({**SETTINGS, "delivery": delivery}), TOOLS)
        agent.model, agent.situation = model, Situation(**{"betas": [], **situation})
        bodies.append(agent.say(f"run {FORECAST}").body)
    assert bodies[0] == bodies[1]
    assert agent.exchanges[0].report["native"] == cause and cause in caplog.text


def test_a_gateway_can_be_vouched_for(provider):
    agent = agent_on(provider, KIMI, native_hosts=["*.example"])
    agent.situation = Situation(base_url="https://gateway.example:8443/v1")
    assert agent.say(f"run {FORECAST}").added_names == [FORECAST]


def test_a_change_to_a_model_without_additions_keeps_the_tools_within_reach(provider):
    agent = agent_on(provider, ANTHROPIC)
    agent.say(f"run {FORECAST}", [Thinking(), "Done."])
    agent.model = "claude-sonnet-4-6"
    sent = agent.say("go on")
    assert FORECAST in schemas_in(sent.messages[0].text) and "use_tool" in sent.tool_names
    agent.model = NATIVE_MODELS[ANTHROPIC]
    assert agent.say("and back").tools == sent.tools


@every_format
def test_a_tool_that_is_forced_forbidden_or_redefined_later(provider, mode):
    agent = agent_on(provider, mode)
    agent.say(f"run {FORECAST}, {ISSUE} and {PDF}", [Thinking(), "Done."])
    agent.tool_choice = naming(mode, FORECAST)
    sent = agent.say("now", [Thinking(), "Done."])
    assert FORECAST in sent.tool_names and set(sent.added_names) == {ISSUE, PDF}

    agent.rewriter = Rewriter({**SETTINGS, "disabled_tools": [ISSUE]}, store=agent.rewriter.store)
    assert agent.say("next", [Thinking(), "Done."]).added_names == [PDF]

    changed = in_shape(mode, mcp_tool(PDF, "Print it."))
    agent.tools[agent.tools.index(definition(agent, PDF))] = changed
    assert agent.say("last").added == [changed]


@every_format
def test_a_message_that_went_unanswered_keeps_its_tools(provider, mode):
    agent = agent_on(provider, mode)
    agent.say(f"run {FORECAST}")
    del agent.history[1:]
    assert agent.say(f"no, {ISSUE}").added_names == [FORECAST, ISSUE]


@every_format
def test_all_tools_can_be_asked_for(provider, mode):
    agent = agent_on(provider, mode)
    sent = agent.say(f"run {FORECAST}", [Thinking(), Call("tool_slimmer_request_full_tools")])
    assert {tool["name"] for tool in TOOLS} - {*sent.tool_names, *sent.added_names} == {"scuttle"}


def test_a_cache_marker_stays_in_the_list(provider):
    agent = agent_on(provider, ANTHROPIC)
    agent.tools.append(
        {**in_shape(ANTHROPIC, mcp_tool("fax", "Fax.")), "cache_control": {"type": "ephemeral"}}
    )
    sent = agent.say("run fax and " + FORECAST, find("fax"))
    assert "fax" in sent.added_names and "cache_control" in sent.tools[-1]
    assert json.dumps(sent.body).count("cache_control") == 1


def test_the_callers_own_additions_are_filtered_beside_ours(provider):
    agent = agent_on(provider, KIMI)
    agent.say("hello")
    agent.history.append({"role": "system", "tools": [definition(agent, "scuttle")]})
    sent = agent.say(f"run {FORECAST}")
    assert sent.added_names == [FORECAST]
    assert [message["role"] for message in sent.body["messages"]] == ["user", "assistant", "user", "system"]


def test_a_history_that_the_provider_keeps_gets_each_tool_once():
    rewriter, tools = Rewriter(SETTINGS), [in_shape(RESPONSES, tool) for tool in TOOLS]
    request = {"model": "gpt-5.6", "input": f"run {FORECAST}", "tools": tools}
    message, addition = rewriter.rewrite(request, "one").request["input"]
    assert message == {"role": "user", "content": request["input"]}
    assert [tool["name"] for tool in addition["tools"]] == [FORECAST]
    assert (
        rewriter.rewrite({**request, "previous_response_id": "r1"}, "one").request["input"]
        == request["input"]
    )


def test_a_strict_tool_is_added_before_unchecked_arguments_can_run(provider):
    agent = agent_on(provider, RESPONSES)
    definition(agent, FORECAST)["strict"] = True
    sent = agent.say("hello", Call(FORECAST, {"city": 7}))
    assert (agent.ran, sent.added_names) == ([], [FORECAST]) and "use_tool" not in json.dumps(sent.body)


@every_format
def test_without_the_component_the_additions_give_way_to_the_whole_list(provider, mode):
    agent = agent_on(provider, mode)
    before = agent.say(f"run {FORECAST}", [Thinking(), "Soon."])
    rewriter = agent.rewriter
    agent.rewriter = SimpleNamespace(rewrite=lambda *given: rewriter.fall_back(*given, RuntimeError()))
    request = agent.say("go on", [Thinking(), Call(FORECAST)])
    assert (request.tools, request.added_names, agent.ran) == (agent.tools[:-1], [], [(FORECAST, {})])
    agent.rewriter = rewriter
    assert agent.say("thanks").extends(before)
