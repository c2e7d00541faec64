"""Anthropic's tool search, the router and two-pass mode, on real Hermes."""

import json

import pytest
from harness import Call, Hermes, Provider, Reply, Search, Thinking, assert_each_extends, catalog
from harness.slimmer import (
    BARE_HEAD,
    BRIDGE,
    CRONJOB,
    HEAD,
    NO_SEARCH,
    PINS,
    PROCESS,
    SEARCH,
    TODO,
    decisions,
    readable,
    schemas_in,
    use,
)

ISSUE, FORECAST = "mcp__github__create_issue", "mcp__weather__get_forecast"
HYDRATE = "tool_slimmer_hydrate_tools"
BETA = "advanced-tool-use-2025-11-20"
OPTED_IN = {"agent.tool_search.enabled": True, "tool_slimmer.anthropic.tool_search_supported": True}


def betas(request):
    return request.headers["anthropic-beta"].split(",")


@pytest.mark.sample("hermes-search")
def test_server_side_searches_are_replayed_with_thinking_and_after_a_resume(make_hermes, provider, search):
    hermes = make_hermes("anthropic_messages", config={**search, **OPTED_IN})
    github = hermes.add_catalog(40)["github"]
    session = hermes.session()
    filing = [Thinking(), "Looking.\n", Search("issue", [ISSUE]), Thinking("Got it."), "Filing."]
    first, _ = session.say("hello", [*filing, Call(ISSUE, {"title": "x"})], "Filed.").requests
    session.say("will it rain?", [Thinking(), "Wait.", Search("rain", [FORECAST]), Thinking("No."), "Where?"])
    session_id = session.session_id
    session.close()
    [resumed] = hermes.chat("in Oslo", "Dry.", resume=session_id).requests

    assert first.tools[0] == {"type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25"}
    assert [tool["name"] for tool in first.visible_tools[1:]] == sorted(
        [*HEAD, PROCESS]
    ) and CRONJOB in first.system
    assert len(first.deferred_names) >= 40 and len(github.calls) == 1
    assert betas(first)[-1] == BETA and "interleaved-thinking-2025-05-14" in betas(first)
    assert [item.kind for item in provider.requests[1].messages[1:7]] == [
        *("thinking", "assistant", "search", "thinking", "assistant", "call")
    ]
    assert [item.references for item in resumed.messages if item.kind == "search"] == [(ISSUE,), (FORECAST,)]
    assert_each_extends(provider.requests)
    assert decisions(hermes)[0]["metrics"]["anthropic_deferred_tools"] == len(first.deferred_names)
    assert f"engaged, with {len(first.deferred_names)} tools deferred" in hermes.log


@pytest.mark.sample("hermes-search")
def test_the_local_variant_the_servers_keys_and_oauth(make_hermes, provider, search):
    hermes = make_hermes("anthropic_messages", config={**search, **OPTED_IN})
    github = hermes.add_catalog(40)["github"]
    overrides = {"defer_loading": False, "tool_overrides": {"create_issue": {"defer_loading": True}}}
    anthropic = {"variant": "local", "defer_native_tools": True, "beta": False}
    hermes.configure(
        {"mcp_servers.github": overrides, "tool_slimmer": {"never_defer": "memory", "anthropic": anthropic}}
    )
    session = hermes.session()
    session.eval("cli._init_agent(); cli.agent._is_anthropic_oauth = True")
    find = Call("mcp__find_tools", {"names": [TODO, "create_issue"]})
    calls = [Thinking(), Call(f"mcp__{TODO}"), Call(ISSUE, {"title": "x"})]
    first, found, last = session.say("hello", [Thinking(), find], calls, "Done.").requests

    assert [name for name in first.deferred_names if "github" in name] == [ISSUE]
    assert {FORECAST, f"mcp__{TODO}"} <= set(first.deferred_names)
    memory = (
        "context_notes" if hermes.install.mentions("agent/anthropic*.py", '"context_notes"') else "memory"
    )
    assert {f"mcp__{memory}", "mcp__terminal", "mcp__find_tools"} <= {
        tool["name"] for tool in first.visible_tools
    }
    assert BETA not in betas(first)
    assert {f"mcp__{TODO}", ISSUE} <= set(found.results[0].references)
    assert '"summary"' in last.results[1].text and len(github.calls) == 1
    assert_each_extends(provider.requests)

    hermes.configure({"tool_slimmer.anthropic.variant": "regex", "tool_slimmer.anthropic.beta": "mine"})
    last = session.say(
        "go on", [Search("cron.*", [f"mcp__{CRONJOB}"]), Thinking(), Call(f"mcp__{TODO}")]
    ).requests[-1]
    assert (last.tool_names[0], betas(last)[-1]) == ("tool_search_tool_regex", "mine")
    assert [item.references for item in last.messages if item.kind == "search"] == [(f"mcp__{CRONJOB}",)]


def test_an_unknown_or_refusing_endpoint_gets_ordinary_delivery(make_hermes, provider):
    hermes = make_hermes("anthropic_messages", config={"tool_slimmer.mode": "anthropic_tool_search"})
    github = hermes.add_catalog(40)["github"]
    provider.tool_search = False
    session = hermes.session()
    [unknown] = session.say("hello", "Hi.").requests
    assert unknown.tool_names == HEAD + BRIDGE

    hermes.configure(OPTED_IN)
    provider.expect_rejection("tool_search_unsupported")
    turn = session.another().say("hello", use(ISSUE, {"title": "x"}), "Filed.")
    assert turn.text == "Filed." and len(github.calls) == 1
    assert session.another().say("hello", "Hi.").requests[0].tools == unknown.tools
    assert [event["metrics"]["tool_search"] for event in decisions(hermes)] == [
        *("unsupported_endpoint", "engaged", "refused", "refused", "refused")
    ]


def prediction(*toolsets, confidence=0.9):
    return json.dumps({"toolsets": toolsets, "confidence": confidence})


@pytest.mark.sample("hermes-search")
def test_the_router_asks_hermess_auxiliary_model_and_recovers_from_a_wrong_guess(
    make_hermes, provider, search
):
    hermes = make_hermes(config={**search, "tool_slimmer.mode": "router"})
    github = hermes.add_catalog(40)["github"]
    hermes.configure({"auxiliary.tool_slimmer_router": {**hermes.config["model"], "model": "tiny"}})
    provider.auxiliary = prediction("weather")
    session = hermes.session()
    asked, first, second = session.say("sort it out", Call(ISSUE, {"title": "x"}), "Done.").requests
    [later] = session.say("thanks", "Welcome.").requests

    assert (asked.model, asked.last_user_text) == ("tiny", "sort it out")
    assert {name.split("__")[1] for name in first.tool_names if "__" in name} == {"weather"}
    assert {*PINS, PROCESS} <= set(first.tool_names) and TODO not in first.tool_names
    assert len(github.calls) == 1
    assert {f"mcp__github__{tool['name']}" for tool in catalog(40)["github"]} <= readable(second)
    assert_each_extends([first, second, later])


def test_the_router_loads_everything_permitted_when_in_doubt(make_hermes):
    with Provider() as classifier:
        router = {"base_url": f"{classifier.url}/v1"}
        settings = {"mode": "router", "router": router, "disabled_tools": [TODO]}
        hermes = make_hermes(config={**NO_SEARCH, "tool_slimmer": settings})
        session = hermes.session()

        def tools_for(message, *answers):
            classifier.script(*answers)
            return set(session.another().say(message, "Fine.").requests[0].tool_names)

        assert CRONJOB not in tools_for("hello", prediction("memory", "todo"))
        doubts = [tools_for("hello", answer) for answer in (prediction("file", confidence=0.3), "", "Hi!")]
        doubts.append(tools_for("hello " * 101))
        assert len(classifier.requests) == 4
        hermes.configure({"tool_slimmer.router.timeout_seconds": 0.1})
        doubts.append(tools_for("hello", Reply(prediction("file"), delay=60)))

    assert all({CRONJOB, "memory"} <= names and TODO not in names for names in doubts)
    assert [event["metrics"]["reason"].removeprefix("router_") for event in decisions(hermes)] == [
        *("routed", "low_confidence", "empty_answer", "malformed_answer", "long_message", "timeout")
    ]


def test_the_router_never_sends_more_than_hermes_alone(make_hermes, provider, tmp_path):
    with Provider() as other, Hermes(tmp_path, other, config=SEARCH, plugins=[]) as plain:
        plain.add_catalog(400)
        [alone] = plain.session().say("hello " * 101, "Hi.").requests
    hermes = make_hermes(config={**SEARCH, "tool_slimmer.mode": "router"})
    hermes.add_catalog(400)
    session = hermes.session()
    doubt, found = session.say("hello " * 101, Call("find_tools", {"names": [ISSUE]}), "Hi.").requests
    assert doubt.tool_names == [*alone.tool_names[:-3], "find_tools", "use_tool"]
    assert doubt.tool_bytes <= alone.tool_bytes and "MCP servers" not in doubt.system
    assert ISSUE in readable(found)

    provider.auxiliary = prediction("github")
    routed = session.another().say("open a github issue", "Done.").requests[-1]
    assert ISSUE in readable(routed) and not any("github" in name for name in routed.tool_names)


@pytest.mark.sample("hermes-search-anthropic_messages-stable", "plain-chat_completions-grow")
@pytest.mark.parametrize(
    ("mode", "delivery"), [("anthropic_messages", "stable"), ("chat_completions", "grow")]
)
def test_two_pass_sends_a_catalogue_and_then_the_schemas_asked_for(
    make_hermes, provider, mode, delivery, search
):
    settings = {"mode": "two_pass", "delivery": delivery, "two_pass": {"hydrate_limit": 2}}
    hermes = make_hermes(mode, config={**search, "tool_slimmer": settings})
    github = hermes.add_catalog(40)["github"]
    session = hermes.session()
    run = use(ISSUE, {"title": "x"}) if delivery == "stable" else Call(ISSUE, {"title": "x"})
    ask = Call(HYDRATE, {"tools": [ISSUE, TODO, CRONJOB]})
    first, second, _ = session.say("open a github issue", ask, run, "Opened.").requests
    [later] = session.say("what's the weather forecast?", "Sunny.").requests

    assert first.tool_names[: len(BARE_HEAD) + 1] == [*BARE_HEAD, HYDRATE]
    assert "create_issue" in first.description(HYDRATE)
    assert '"tool_slimmer_hydrate_tools_requested":true' in second.results[0].text
    assert readable(later) - readable(first) == {ISSUE, TODO} and len(github.calls) == 1
    assert_each_extends(provider.requests[delivery == "grow" :])


def test_an_agent_without_the_hydrate_tool_is_ranked_for(hermes):
    session = hermes.session()
    session.say("hello", "Hi.")
    hermes.configure({"tool_slimmer.mode": "two_pass"})
    found = session.say("hm", Call("find_tools", {"names": [TODO]}), "Done.").requests[-1]
    assert found.tool_names[-3:] == BRIDGE and TODO in schemas_in(found.results[0].text)
    assert decisions(hermes)[-1]["metrics"]["two_pass_fallback"] == "keyword"
