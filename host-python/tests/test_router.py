"""The router's calls to an OpenAI-compatible endpoint."""

import json

import pytest
from harness import HttpError, Provider, Reply, flat_catalog, mcp_tool
from harness.agent import Agent

from tool_slimmer import Rewriter

TOOLS = [mcp_tool("tune_piano", "Tune a piano."), mcp_tool("wax_skis", "Wax skis."), *flat_catalog(30)]
TOOLSETS = {"tune_piano": "music", "wax_skis": "sport"}
MUSIC = json.dumps({"toolsets": ["music"], "confidence": 0.9})


@pytest.fixture
def route():
    with Provider() as provider, Provider() as classifier:

        def route(*replies, **router):
            classifier.script(*replies)
            settings = {"mode": "router", "router": {"base_url": f"{classifier.url}/v1", **router}}
            agent = Agent(provider, "chat_completions", Rewriter(settings, toolset_of=TOOLSETS.get), TOOLS)
            agent.say("it sounds awful")
            agent.say("thanks")
            return agent.requests[0].tool_names, agent.exchanges[0].report["reason"], classifier.requests

        yield route


def test_the_endpoint_is_asked_once_with_its_key_and_a_schema(route, monkeypatch):
    monkeypatch.setenv("ROUTER_KEY", "secret")
    names, reason, [asked] = route(MUSIC, model="small", api_key_env="ROUTER_KEY")
    assert (names[:2], reason) == (["tune_piano", "find_tools"], "routed")
    assert (asked.model, asked.headers["authorization"]) == ("small", "Bearer secret")
    assert asked.last_user_text == "it sounds awful" and "- sport: wax_skis" in asked.system
    assert '"music"' in json.dumps(asked.body["response_format"])


def test_an_endpoint_that_takes_no_schema_is_asked_without(route):
    _, reason, asked = route(HttpError(400), MUSIC)
    assert reason == "routed" and ["response_format" in each.body for each in asked] == [True, False]


@pytest.mark.parametrize(
    ("reply", "router", "cause"),
    [
        (Reply(MUSIC, delay=60), {"timeout_seconds": 0.1}, "router_timeout"),
        (HttpError(500), {}, "router_unavailable"),
        (MUSIC, {"base_url": ""}, "router_unavailable"),
        ("", {}, "router_empty_answer"),
    ],
)
def test_a_failing_classifier_loads_everything(route, reply, router, cause):
    names, reason, _ = route(reply, **router)
    assert (len(names), reason) == (len(TOOLS), cause)
