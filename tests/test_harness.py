"""The harness can be trusted: each rejection fires, and Hermes without the plugin passes them all."""

import json
import os
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from harness import (
    Call,
    HttpError,
    Provider,
    Search,
    Thinking,
    assert_each_extends,
    catalog,
    flat_catalog,
    mcp_tool,
)
from harness.ids import sealed
from harness.rules import RULE_NAMES

CHAT, CLAUDE, RESPONSES, BEDROCK = (
    "/v1/chat/completions",
    "/v1/messages",
    "/v1/responses",
    "/model/m/converse",
)
MARK = {"cache_control": {"type": "ephemeral"}}
HELLO = {"role": "user", "content": "hello"}
SEARCH = {"type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25"}
USE = {"type": "tool_use", "id": "t1", "name": "a", "input": {}}
CHAT_CALL = {"role": "assistant", "tool_calls": [{"id": "t1", "function": {"name": "a", "arguments": "{}"}}]}
BEDROCK_CALL = {"role": "assistant", "content": [{"toolUse": {"toolUseId": "t1", "name": "a", "input": {}}}]}
BEDROCK_RESULT = {"role": "user", "content": [{"toolResult": {"toolUseId": "t1", "content": []}}]}
BEDROCK_TOOLS = {"tools": [{"toolSpec": {"name": "a"}}]}
ADDITION = {"role": "system", "tools": [{"type": "function", "function": {"name": "a"}}]}
DEFINITION = {"type": "tool_definition", "definition": {"name": "a", "input_schema": {}}}
INLINE = {"role": "system", "content": [{"type": "tool_addition", "tool": DEFINITION}]}


def kimi(message):
    return {"model": "kimi-k3", "messages": [HELLO, message]}


def post(url, body):
    request = urllib.request.Request(url, json.dumps(body).encode())
    try:
        response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.status, json.load(response)


def function(name):
    return {"type": "function", "function": {"name": name}}


def tool(name, **extra):
    return {"name": name, "input_schema": {"type": "object"}, **extra}


def assistant(*blocks):
    return {"role": "assistant", "content": list(blocks)}


def result(call_id="t1", content="done"):
    return {"role": "user", "content": [{"type": "tool_result", "tool_use_id": call_id, "content": content}]}


def marked(count):
    return [{"type": "text", "text": "x", **MARK}] * count


DANGLING = result(content=[{"type": "tool_reference", "tool_name": "b"}])
MIXED = result(content=[{"type": "tool_reference", "tool_name": "a"}, {"type": "text", "text": "x"}])
SEARCHED = assistant({"type": "server_tool_use", "id": "srvtoolu_1", "name": SEARCH["name"], "input": {}})
FORGED = assistant({"type": "thinking", "thinking": "hm", "signature": "forged"})
BARE = {"type": "function", "function": {"name": "a", "parameters": {"type": "object"}}}
GEMINI = "/v1beta/models/gemini-3:generateContent"
UNSIGNED = [
    {"role": "model", "parts": [{"functionCall": {"name": "a"}}]},
    {"role": "user", "parts": [{"functionResponse": {"name": "a", "response": {}}}]},
]
REFUSED = [
    ("thought_signature", GEMINI, {"contents": UNSIGNED}),
    ("reasoning_without_its_item", RESPONSES, {"input": [{"type": "reasoning", "id": "rs_1"}, HELLO]}),
    ("item_without_its_reasoning", RESPONSES, {"input": [{**assistant(), "id": f"msg_{sealed(1)}"}]}),
    ("previous_response_not_found", RESPONSES, {"input": "hi", "previous_response_id": "resp_1"}),
    ("object_without_required", CHAT, {"model": "kimi-k3", "tools": [BARE]}),
    ("object_without_properties", CHAT, {"model": "gemini-3-pro", "tools": [BARE]}),
    ("too_many_tools", CHAT, {"model": "gpt-5", "tools": [function(f"t{number}") for number in range(129)]}),
    ("empty_tools", CHAT, {"tools": []}),
    ("empty_tools", BEDROCK, {"messages": [], "toolConfig": {"tools": []}}),
    ("duplicate_tools", CLAUDE, {"tools": [tool("a"), tool("a")]}),
    ("tool_choice_without_tools", CHAT, {"tool_choice": "auto"}),
    ("tool_choice_absent", CHAT, {"tools": [function("a")], "tool_choice": function("b")}),
    ("tool_choice_absent", CLAUDE, {"tools": [tool("a")], "tool_choice": {"type": "tool", "name": "b"}}),
    ("tool_choice_absent", RESPONSES, {"input": "hi", "tools": [tool("a")], "tool_choice": {"name": "b"}}),
    (
        "tool_choice_absent",
        BEDROCK,
        {"messages": [], "toolConfig": {**BEDROCK_TOOLS, "toolChoice": {"tool": {"name": "b"}}}},
    ),
    ("too_many_cache_markers", CLAUDE, {"tools": [tool("a", **MARK)], "system": marked(4)}),
    ("result_without_call", CHAT, {"messages": [{"role": "tool", "tool_call_id": "t1", "content": "x"}]}),
    ("result_without_call", CLAUDE, {"messages": [result()]}),
    ("result_without_call", BEDROCK, {"messages": [BEDROCK_RESULT], "toolConfig": BEDROCK_TOOLS}),
    (
        "result_without_call",
        RESPONSES,
        {"input": [{"type": "function_call_output", "call_id": "t1", "output": "x"}]},
    ),
    ("call_without_result", CHAT, {"messages": [HELLO, CHAT_CALL]}),
    ("call_without_result", CLAUDE, {"messages": [HELLO, assistant(USE), HELLO, result()]}),
    ("tool_history_without_config", BEDROCK, {"messages": [BEDROCK_CALL, BEDROCK_RESULT]}),
    ("all_tools_deferred", CLAUDE, {"tools": [tool("a", defer_loading=True)]}),
    ("deferred_cache_marker", CLAUDE, {"tools": [tool("a"), tool("b", defer_loading=True, **MARK)]}),
    (
        "dangling_tool_reference",
        CLAUDE,
        {"tools": [tool("a")], "messages": [HELLO, assistant(USE), DANGLING]},
    ),
    ("reference_beside_text", CLAUDE, {"tools": [tool("a")], "messages": [HELLO, assistant(USE), MIXED]}),
    ("search_without_its_tool", CLAUDE, {"tools": [tool("a")], "messages": [HELLO, SEARCHED, HELLO]}),
    ("result_for_server_tool", CLAUDE, {"messages": [HELLO, result("srvtoolu_1")]}),
    ("thinking_signature", CLAUDE, {"messages": [HELLO, FORGED, HELLO]}),
    ("tool_search_unsupported", CLAUDE, {"tools": [SEARCH]}),
    ("tool_search_unsupported", CLAUDE, {"tools": [tool("a"), tool("b", defer_loading=True)]}),
    ("malformed", CHAT, {"messages": None}),
    ("additions_unsupported", CHAT, kimi(ADDITION)),
    ("addition_for_other_model", CHAT, {**kimi(ADDITION), "model": "kimi-k2"}),
    ("malformed_addition", CHAT, kimi({**ADDITION, "content": None})),
    ("malformed_addition", RESPONSES, {"input": [HELLO, {"type": "additional_tools", "tools": []}]}),
    ("addition_name_conflict", CHAT, {**kimi(ADDITION), "tools": ADDITION["tools"]}),
    ("addition_without_beta", CLAUDE, {"model": "claude-opus-5", "messages": [HELLO, INLINE]}),
    ("misplaced_addition", CLAUDE, {"model": "claude-opus-5", "messages": [HELLO, INLINE, HELLO]}),
]


@pytest.mark.parametrize(("rule", "path", "body"), REFUSED, ids=[case[0] for case in REFUSED])
def test_a_broken_rule_is_a_400_that_fails_the_test(provider, rule, path, body):
    provider.tool_search = rule != "tool_search_unsupported"
    provider.additions = rule != "additions_unsupported"
    assert post(provider.url + path, {"messages": [HELLO], **body})[0] == 400
    with pytest.raises(AssertionError, match=rule):
        provider.verify()
    provider.expect_rejection(rule)


def test_every_rule_has_a_case():
    assert {case[0] for case in REFUSED} == {rule for rule in RULE_NAMES if not rule.startswith("thread_")}


def test_a_thread_keeps_its_tools_and_history_and_never_forks(provider):
    def go_on(previous, **more):
        thread = {"type": "continue", "previous_message_id": previous}
        status, answer = post(provider.url + CLAUDE, {"messages": [HELLO], "thread": thread, **more})
        return status, answer.get("error", {}).get("details", {}).get("error_code")

    provider.expect_rejection(*(rule for rule in RULE_NAMES if rule.startswith("thread_")))
    post(provider.url + CLAUDE, {"messages": [HELLO], "tools": [tool("a")], "thread": {"type": "create"}})
    first = provider.last
    assert go_on("msg_other") == (404, "thread_not_found")
    assert go_on(first.id, tools=[tool("a")]) == (400, "thread_field_repeated")
    assert go_on(first.id, model="other") == (400, "thread_fingerprint_mismatch")
    assert go_on(first.id) == (200, None)
    assert provider.last.extends(first) and len(provider.last.messages) == 3
    assert go_on(first.id) == (400, "thread_already_continued")


def test_a_stored_response_forks(provider):
    first = post(provider.url + RESPONSES, {"input": "trunk"})[1]["id"]
    for word in ("left", "right"):
        post(provider.url + RESPONSES, {"input": word, "previous_response_id": first})
        assert [item.text for item in provider.last.messages] == ["trunk", "ok", word]


@pytest.mark.parametrize(("tokens", "is_cached"), [(1_000, False), (1_100, True)])
def test_a_short_prompt_is_not_cached(provider, tokens, is_cached):
    for _ in range(2):
        post(provider.url + RESPONSES, {"model": "gpt-5", "input": "word" * tokens})
    assert bool(provider.last.usage.cache_read) == is_cached


def test_requests_at_the_limits_pass(provider):
    post(provider.url + CHAT, {"messages": [HELLO], "tools": [function(f"t{n}") for n in range(128)]})
    post(provider.url + CLAUDE, {"messages": [HELLO], "system": marked(4)})
    assert [request.reply.text for request in provider.requests] == ["ok", "ok"]


def test_a_faulty_script_and_a_missing_rejection_fail_the_test():
    with pytest.raises(AssertionError, match="ZeroDivisionError"), Provider() as provider:
        provider.script(lambda request: 1 / 0)
        post(provider.url + CHAT, {"messages": [HELLO]})
    with pytest.raises(AssertionError, match="never rejected"), Provider() as provider:
        provider.expect_rejection("empty_tools")


def test_thinking_is_bound_to_what_came_before_it(provider):
    tools = [SEARCH, tool("a", defer_loading=True)]
    provider.script([Thinking("1"), Search("q", ["a"]), Thinking("2"), Thinking("3"), Call("a", id="t1")])
    blocks = post(provider.url + CLAUDE, {"tools": tools, "messages": [HELLO]})[1]["content"]

    def accepted(without=(), first=HELLO, **changes):
        kept = [block for index, block in enumerate(blocks) if index not in without]
        body = {"tools": tools, "messages": [first, assistant(*kept), result()], **changes}
        return post(provider.url + CLAUDE, body)[0] == 200

    provider.expect_rejection("thinking_signature")
    assert accepted()
    assert accepted(without=[0])
    assert accepted(without=[0, 3, 4], system="new")
    assert accepted(tools=[*tools, tool("b", defer_loading=True)])
    assert accepted(first={"role": "user", "content": [{"type": "text", "text": "hello", **MARK}]})
    assert not accepted(without=[1, 2])
    assert not accepted(without=[3])
    assert not accepted(system="new")
    assert not accepted(tools=[*tools, tool("b")])
    assert not accepted(tools=[SEARCH, tool("a", defer_loading=True, description="reworded")])
    assert not accepted(first={"role": "user", "content": "edited"})


def test_the_cache_serves_only_an_unchanged_prefix(provider):
    def send(tools, *earlier):
        messages = [*earlier, {"role": "user", "content": marked(1)}]
        post(provider.url + CLAUDE, {"tools": tools, "system": "be brief", "messages": messages})
        return provider.last

    history = [{"role": "user", "content": "x"}, {"role": "assistant", "content": "ok"}]
    first, second = send([tool("a")]), send([tool("a")], *history)
    assert first.usage.cache_write == first.usage.input == second.usage.cache_read
    assert second.extends(first)
    assert not first.extends(second)
    assert send([tool("a"), tool("b", defer_loading=True)], *history).usage.cache_write == 0
    changed = send([tool("a"), tool("b")], *history)
    assert changed.usage.cache_read == 0
    assert "added ['b']" in changed.difference(second)


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (CHAT, {"messages": []}),
        (CLAUDE, {"messages": []}),
        (RESPONSES, {"input": []}),
        (BEDROCK, {"messages": []}),
    ],
)
def test_unstreamed_replies_and_scripted_errors(provider, path, body):
    provider.script(HttpError(503), ["Looking.", Call("first"), Call("second", '{"key": 1}')])
    assert post(provider.url + path, body)[0] == 503
    document = json.dumps(post(provider.url + path, body)[1])
    assert all(word in document for word in ("Looking.", "first", "second", "key", "usage"))


def test_embeddings_follow_words_and_synonyms(provider):
    provider.synonyms["rain"] = "weather"
    data = post(provider.url + "/v1/embeddings", {"input": ["weather", "Rain", "invoice"]})[1]["data"]
    assert data[0]["embedding"] == data[1]["embedding"] != data[2]["embedding"]


def test_the_provider_runs_as_a_process_on_a_bare_python():
    env = {**os.environ, "PYTHONPATH": str(Path(__file__).parent)}
    with subprocess.Popen(
        [sys.executable, "-S", "-m", "harness"], env=env, stdout=subprocess.PIPE
    ) as process:
        try:
            url = process.stdout.readline().decode().strip()
            post(url + "/_script", [{"call": "a", "arguments": {"key": 1}}])
            assert post(url + CLAUDE, {"messages": [HELLO]})[1]["content"][0]["input"] == {"key": 1}
        finally:
            process.terminate()
    assert process.returncode == 0


@pytest.mark.parametrize("size", [40, 600, 3000])
def test_catalogs_have_distinct_tools_of_a_realistic_size(size):
    tools = flat_catalog(size)
    assert sum(map(len, catalog(size).values())) == size
    assert len({each["name"] for each in tools}) == len({each["description"] for each in tools}) == size
    assert {"create_issue", "get_forecast", "list_rows"} <= {each["name"] for each in tools}
    assert 600 < len(json.dumps(tools)) / size < 800


@pytest.mark.sample("anthropic_messages")
def test_plain_hermes_completes_parallel_tool_calls(make_hermes, api_mode):
    hermes = make_hermes(plugins=[])
    server = hermes.add_mcp("demo", flat_catalog(7), {"get_forecast": "sunny"})
    spy = hermes.add_spy()
    forecast = hermes.mcp_name("demo", "get_forecast")

    turn = hermes.chat(
        "weather?", [Thinking(), Call(forecast, {"city": "Zürich"}), Call("todo", "{}")], "Dry."
    )

    first, second = turn.requests
    assert (turn.text, first.mode, first.last_user_text) == ("Dry.", api_mode, "weather?")
    assert server.calls == [{"name": "get_forecast", "arguments": {"city": "Zürich"}}]
    assert "sunny" in second.results[0].text
    assert sorted(spy.tool_names()) == [forecast, "todo"]
    assert second.extends(first)
    assert second.usage.cache_read == first.usage.input
    has_thinking = any(item.kind == "thinking" for item in second.messages)
    assert has_thinking == (api_mode in ("anthropic_messages", "codex_responses"))
    # Hermes wants prices from Bedrock's public host whatever the endpoint; the guard refuses the look-up.
    assert {host.split(".")[0] for host in hermes.blocked_hosts} <= {"bedrock-runtime"}


@pytest.mark.parametrize("install", [None, "0.14.0", "0.17.0"])
def test_each_hermes_finds_the_component_compiled(make_hermes, install):
    source = "from tool_slimmer.binding import engine; print(engine.load().optimizer)"
    assert make_hermes(install=install).run("-c", source, program="python").stdout == "None\n"


@pytest.mark.sample("None")
@pytest.mark.parametrize("install", [None, "0.14.0", "0.17.0"])
def test_a_session_goes_through_hermes_own_commands(make_hermes, provider, install):
    hermes = make_hermes(plugins=[], install=install)
    server = hermes.add_mcp("demo", flat_catalog(7))
    hermes.add_skill("tidy", "Sweep the floor first.")
    hermes.add_plugin("echo", "def register(ctx): ctx.register_command('echo', lambda text: text.upper())")
    (hermes.workdir / "keep").mkdir()
    session = hermes.session()

    turn = session.say("clean up", Call("terminal", {"command": "rm -rf keep"}), "Refused.")
    assert (turn.text, turn.approvals) == ("Refused.", ["rm -rf keep"])
    assert (hermes.workdir / "keep").exists()
    assert session.another().say("elsewhere").session_id != turn.session_id
    assert_each_extends([*turn.requests, *session.say("second").requests])
    session.slash("/retry")
    assert [request.last_user_text for request in provider.requests[-2:]] == ["second", "second"]
    session.slash("/undo")
    assert "second" not in [item.text for item in session.say("third").requests[0].messages]
    assert "LOUD" in session.slash("/echo loud")
    session.slash("/tidy")
    assert "Sweep the floor" in provider.last.last_user_text

    server.set_tools([*server.tools, mcp_tool("feed_cat", "Feed the cat")])
    added = hermes.mcp_name("demo", "feed_cat")
    session.wait_until(f"from tools.registry import registry; {added!r} in registry.get_all_tool_names()")
    session.slash("/reload-mcp")
    assert added in session.say("hungry").requests[0].tool_names
    session.slash("/new")
    assert len(session.say("afresh").requests[0].messages) == 1
    assert session.cron("report", "All well.").text == "All well."

    before = session.say("goodbye")
    session.close()
    resumed = hermes.chat("back", resume=before.session_id)
    assert resumed.requests[0].extends(before.requests[0], loose=True)
    assert hermes.blocked_hosts == []


def test_a_session_compacts_delegates_and_falls_back(make_hermes, provider):
    hermes = make_hermes(plugins=[], config={"compression.protect_last_n": 2})
    provider.auxiliary = "They counted."
    with Provider() as spare:
        hermes.add_fallback(spare, "anthropic_messages")
        session = hermes.session()
        for number in range(8):
            session.say(f"count {number} " + "and on " * 3000)
        session.slash("/compress")
        assert b"They counted." in session.say("go on").requests[0].raw

        session.say("hand it over", Call("delegate_task", {"goal": "count sheep"}))
        subagent = provider.wait_for(
            lambda request: request.last_user_text == "count sheep" and request.usage
        )
        assert "delegate_task" not in subagent.tool_names

        spare.script("From the spare.")
        assert session.say("again", HttpError(401)).text == "From the spare."
        assert spare.last.mode == "anthropic_messages"
