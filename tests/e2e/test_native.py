"""`delivery: native` on real Hermes."""

import json

import pytest
from harness import NATIVE_MODELS, Call, Thinking, assert_each_extends
from harness.slimmer import SEARCH, decisions, schemas_in, use

FORECAST, ISSUE = "mcp__weather__get_forecast", "mcp__github__create_issue"
WHERE = {"region": "north", "city": "Oslo"}


def start(make_hermes, mode):
    settings = {"delivery": "native", "native_hosts": ["127.0.0.1"], "top_k": 0}
    hermes = make_hermes(
        mode, config={**SEARCH, "model.default": NATIVE_MODELS[mode], "tool_slimmer": settings}
    )
    return hermes, hermes.add_catalog(14), hermes.session()


@pytest.mark.parametrize("mode", ["anthropic_messages", "chat_completions"])
def test_tools_are_added_and_run_until_the_provider_refuses(make_hermes, provider, mode):
    hermes, servers, session = start(make_hermes, mode)
    session.say(f"run {FORECAST}", [Thinking(), Call(FORECAST, WHERE)], "Dry.")
    filing = Call(ISSUE, {"repository": "ours", "title": "x"})
    session.say("hmm", [Thinking(), Call("find_tools", {"names": [ISSUE]})], filing, "Filed.")

    added = [{FORECAST, ISSUE}.intersection(request.added_names) for request in provider.requests]
    assert added == [{FORECAST}] * 3 + [{FORECAST, ISSUE}] * 2
    assert [call.name for call in provider.last.calls] == [FORECAST, "find_tools", ISSUE]
    assert "use_tool" not in json.dumps(provider.last.body)
    assert_each_extends(provider.requests)
    assert provider.last.usage.cache_read > 0.9 * provider.last.usage.input

    provider.additions = False
    provider.expect_rejection("additions_unsupported")
    turn = session.say("once more", use(FORECAST, WHERE), "Still dry.")
    assert turn.text == "Still dry."
    assert {name for item in provider.last.messages for name in schemas_in(item.text)} >= {FORECAST, ISSUE}
    assert [len(servers[name].calls) for name in ("weather", "github")] == [2, 1]
    assert [event["metrics"]["native"] for event in decisions(hermes)] == ["engaged"] * 6 + ["refused"] * 2


def test_responses_stay_stable_since_hermes_rejects_the_item(make_hermes):
    hermes, servers, session = start(make_hermes, "codex_responses")
    session.say(f"run {FORECAST}", use(FORECAST, WHERE), "Dry.")
    assert servers["weather"].calls and decisions(hermes)[0]["metrics"]["native"] == "unsupported_framework"
