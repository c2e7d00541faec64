"""Conversations through the transports: what the provider is sent, and what is kept between requests."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from harness import Call, HttpError, Provider, Thinking, assert_each_extends
from harness.clients import PATHS, Client, events_in, request_of, said_in

from tool_slimmer import (
    AsyncTransport,
    InputError,
    MemoryStore,
    Rewriter,
    SettingsError,
    SqliteStore,
    Transport,
)

FIND = Call("find_tools", {"names": ["send_message"]})
POST = {"workspace": "w", "channel": "general", "text": "Rain"}
USE = Call("use_tool", {"name": "send_message", "arguments": POST})

every_format = pytest.mark.parametrize("mode", PATHS)


@pytest.fixture
def provider():
    with Provider() as running:
        yield running


@pytest.fixture
def connect(provider):
    def connect(mode="chat_completions", settings=None, headers=None, **options):
        return Client(provider.url, mode, transport=Transport(settings, **options), headers=headers)

    return connect


def names(request):
    return [call.name for call in request.calls]


@every_format
def test_a_look_up_is_answered_unseen_and_put_back(provider, connect, mode):
    provider.script([Thinking(), "Looking.", FIND], [Thinking("Found."), "Sending.", USE], "Sent.", "Bye.")
    client = connect(mode)
    history = client.go_on([*client.go_on(client.go_on(["hello"])), "thanks"])
    assert (
        "send_message" in str(history) and "find_tools" not in str(history) and "use_tool" not in str(history)
    )
    assert_each_extends(provider.requests)
    assert names(provider.last) == ["find_tools", "use_tool"]
    said = [item.text for item in provider.last.messages if item.kind == "assistant"]
    assert said == ["Looking.", "Sending.", "Sent."]


@every_format
@pytest.mark.parametrize("calls", [[FIND, USE, USE], [USE, FIND, USE], [USE, USE, FIND]], ids=range(3))
def test_a_look_up_beside_real_calls_keeps_its_place(provider, connect, mode, calls):
    provider.script(calls, "Sent.")
    client = connect(mode)
    assert "find_tools" not in str(client.go_on(client.go_on(["hello"])))
    assert names(provider.last) == [call.name for call in calls]
    assert [result.id for result in provider.last.results] == [call.id for call in provider.last.calls]
    assert "channel" in provider.last.results[calls.index(FIND)].text


@every_format
@pytest.mark.parametrize("stream", [False, True])
def test_the_usage_of_all_rounds_is_added_up(provider, connect, mode, stream):
    provider.script(FIND, FIND, "Done.")
    response = connect(mode).ask(["hello"], stream=stream)
    documents = (
        [each.get("response", each) for each in events_in(response.text)] if stream else [response.json()]
    )
    usage = [found for each in documents if (found := each.get("usage") or each.get("usageMetadata"))][-1]
    output = usage.get("output_tokens") or usage.get("completion_tokens") or usage["candidatesTokenCount"]
    assert (
        output == sum(request.usage.output for request in provider.requests) and len(provider.requests) == 3
    )


@every_format
@pytest.mark.parametrize("stream", [False, True])
def test_the_rounds_are_bounded(provider, connect, caplog, mode, stream):
    provider.default = FIND
    text = connect(mode).ask(["hello"], stream=stream).raise_for_status().text
    assert len(provider.requests) == 6 and "still looking for tools" in caplog.text
    assert "none" in str(provider.last.body.get("tool_choice") or provider.last.body["toolConfig"]).lower()
    assert not any(word in text for word in ("find_tools", '"tool_calls"', "tool_use"))


@every_format
@pytest.mark.parametrize("stream", [False, True])
def test_an_excluded_tool_never_reaches_the_caller(provider, connect, mode, stream):
    provider.script(Call("send_message", POST), USE, "I cannot.")
    text = connect(mode, {"disabled_tools": ["send_message"]}).ask(["post on Slack"], stream=stream).text
    assert "send_message" not in text and len(provider.last.results) == 2
    assert names(provider.last) == ["send_message", "use_tool"]


@every_format
def test_an_error_reaches_the_caller_from_any_round(provider, connect, mode):
    provider.script(HttpError(429, "slow down"), FIND, HttpError(503, "busy"), FIND, HttpError(503, "busy"))
    client = connect(mode)
    for status, words in ((429, "slow down"), (503, "busy")):
        response = client.ask(["hello"])
        assert (response.status_code, response.json()["error"]["message"]) == (status, words)
        assert response.headers["x-should-retry"] == "false"
    assert events_in(client.ask(["hello"], stream=True).text)[-1]["error"]["message"] == "busy"


def test_forks_keep_their_own_look_ups(provider, connect):
    def answer(request):
        word = request.messages[0].text.split()[0] + request.last_user_text.split()[0]
        return "Done." if request.messages[-1].kind == "result" else Call("find_tools", {"query": word})

    provider.default, client = answer, connect()
    trunk = client.go_on(["trunk"])
    with ThreadPoolExecutor(8) as pool:
        forks = list(pool.map(lambda number: client.go_on([*trunk, f"fork{number}"]), range(24)))
    for number, fork in enumerate(forks):
        client.go_on([*fork, "end"])
        queries = [call.arguments["query"] for call in provider.last.calls]
        assert queries == ["trunktrunk", f"trunkfork{number}", "trunkend"]


def test_conversations_that_differ_anywhere_are_apart(provider, connect):
    provider.script(FIND, "Done.")
    client, padding = connect(), "word " * 200
    _, answer = client.go_on([f"{padding} one {padding}"])
    client.go_on([f"{padding} two {padding}", answer, "more"])
    assert not provider.last.calls


def test_a_moved_cache_marker_or_system_prompt_is_the_same_conversation(provider, connect):
    provider.script(FIND, "Done.")
    client, marker = connect("anthropic_messages"), {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
    first = {"role": "user", "content": [{"type": "text", "text": "hello", **marker}]}
    client.go_on([first], system="It is 9:00.")
    client.go_on(["hello", {"role": "assistant", "content": "Done.\n"}, "more"], system="It is 9:01.")
    assert names(provider.last) == ["find_tools"]


def test_callers_with_different_keys_share_nothing(provider):
    provider.script(FIND, "Done.")
    transport = Transport(store=(store := MemoryStore()))
    one, other = (
        Client(provider.url, transport=transport, headers={"x-api-key": key}) for key in ("k-1", "k-2")
    )
    history = [*one.go_on(["hello"]), "more"]
    other.go_on(history)
    assert not provider.last.calls and provider.last.headers["x-api-key"] == "k-2"
    one.go_on(history)
    assert names(provider.last) == ["find_tools"]
    assert store.get("learned") == "" and "k-1" not in str([store._values, store._records.items()])


def test_what_the_caller_changes_in_a_turn_stands(provider, connect):
    provider.script([Thinking(), FIND], [Thinking("Found."), USE], "Sent.")
    client = connect("anthropic_messages")
    history = client.go_on(["hello"])
    call = history[1]["content"][-1]
    history[1]["content"] = [{**call, "input": {**POST, "text": "Sun"}}]
    client.go_on(history)
    assert provider.last.calls[1].arguments["arguments"]["text"] == "Sun"
    assert names(provider.last) == ["find_tools", "use_tool"] and b'"thinking"' not in provider.last.raw


@every_format
@pytest.mark.parametrize("kept", ["nothing", "conversations", "everything"])
def test_look_ups_leave_memory_only_by_choice_and_their_loss_is_no_error(
    provider, connect, tmp_path, mode, kept
):
    def restart():
        store = SqliteStore(tmp_path / "state.db") if kept != "nothing" else None
        return connect(mode, store=store, hidden_store=store if kept == "everything" else None)

    provider.script([Thinking(), Call("find_tools", {"query": "zebra"})], [Thinking("Found."), USE], "Sent.")
    restart().go_on(restart().go_on(["hello"]))
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert (b"zebra" in stored) == provider.last.extends(provider.requests[1]) == (kept == "everything")


def test_geminis_first_call_is_signed_with_or_without_the_look_up_before_it(provider, connect):
    provider.script([FIND, USE])
    history = (client := connect("gemini")).go_on(["hello"])
    for each, signed in ((client, [True, False]), (connect("gemini"), [True])):
        each.go_on(history)
        assert ["thoughtSignature" in part for part in provider.last.body["contents"][1]["parts"]] == signed


def test_native_additions_pass_through_a_relay(provider, connect):
    provider.script(FIND, Call("send_message", POST), "Sent.")
    client = connect("anthropic_messages", {"delivery": "native", "native_hosts": ["127.0.0.1"]})
    client.go_on(client.go_on(["hello"], model="claude-opus-5"), model="claude-opus-5")
    assert_each_extends(provider.requests)
    assert (
        "send_message" in provider.last.added_names
        and "inline-tools" in provider.last.headers["anthropic-beta"]
    )


def test_items_that_the_provider_keeps_may_be_sent_by_reference(connect):
    look, call = ({"type": "function_call", "id": f"fc_{c.name}", "call_id": c.name} for c in (FIND, USE))
    thought = {"type": "reasoning", "id": "rs_1", "summary": []}
    outputs = [
        [thought, {**look, "name": "find_tools", "arguments": FIND.arguments_json}],
        [{**call, "name": "use_tool", "arguments": USE.arguments_json}],
        [],
    ]
    sent, upstream = scripted(outputs)
    client = connect("codex_responses", transport=upstream)
    references = [
        {"type": "item_reference", "id": item["id"]} for item in client.ask(["hello"]).json()["output"]
    ]
    client.ask(
        ["hello", *references, {"type": "function_call_output", "call_id": "use_tool", "output": "done"}]
    )
    assert sent[2]["input"][:-2] == sent[1]["input"] and sent[2]["input"][-2] == references[1]


def scripted(outputs):
    """The bodies that were sent, and a Responses endpoint that gives these outputs."""
    sent = []

    def answer(request):
        sent.append(json.loads(request.content))
        response = {"id": f"resp_{len(sent)}", "status": "completed", "tools": sent[-1]["tools"]}
        return httpx.Response(200, json={**response, "output": outputs[len(sent) - 1]})

    return sent, httpx.MockTransport(answer)


def item(call, call_id):
    return {"type": "function_call", "call_id": call_id, "name": call.name, "arguments": call.arguments_json}


@pytest.mark.parametrize("key", ["previous_response_id", "conversation"])
def test_a_history_that_the_provider_keeps_gets_only_what_is_new(connect, key):
    sent, upstream = scripted([[item(FIND, "a")], [item(FIND, "b"), item(USE, "c")], []])
    client = connect("codex_responses", transport=upstream)
    response = client.ask([], input="hello", **{key: "first"}).json()
    assert "find_tools" not in str(response) and response["id"] == "resp_2"
    results = said_in("codex_responses", response)[1:]
    client.ask(results, **{key: "first" if key == "conversation" else "resp_1"})
    assert [[each["call_id"] for each in body["input"]] for body in sent[1:]] == [["a"], ["b", "c"]]
    assert [body[key] for body in sent[1:]] == (
        ["first"] * 2 if key == "conversation" else ["resp_1", "resp_2"]
    )
    assert "channel" in sent[2]["input"][0]["output"] and sent[0]["tools"] == sent[2]["tools"]


def test_items_that_the_provider_does_not_keep_are_sent_without_ids(connect):
    thoughts = [
        {"type": "reasoning", "id": "rs_1"},
        {"type": "reasoning", "id": "rs_2", "encrypted_content": "x"},
    ]
    sent, upstream = scripted([[*thoughts, {**item(FIND, "a"), "id": "fc_1"}], []])
    connect("codex_responses", transport=upstream).ask([], input="hello", store=False)
    assert [each.get("id") for each in sent[1]["input"]] == [None, "rs_2", None, None]
    assert sent[1]["input"][0] == {"role": "user", "content": "hello"}


def test_a_request_for_several_answers_hides_nothing_but_the_excluded(provider, connect):
    connect(settings={"disabled_tools": ["send_message"]}).ask(["hello"], n=2).raise_for_status()
    assert len(provider.last.tool_names) == 39 and "find_tools" not in provider.last.tool_names


def test_a_known_list_of_tools_elsewhere_in_a_body_is_not_taken_for_its_own(provider, connect):
    client, tools = connect(settings={"mode": "eager"}), request_of("chat_completions", [])[1]["tools"]
    client.ask(["hello"])
    client.ask(["hello"], tools=tools[:3], metadata={"tools": tools})
    assert provider.last.tools == tools[:3] and provider.last.body["metadata"] == {"tools": tools}


def test_other_requests_are_untouched(provider, connect):
    client, (_, body) = connect(), request_of("anthropic_messages", ["hello"])
    assert client.post("/v1/messages/count_tokens", json=body).status_code == 404
    assert client.get("/_requests").json() == []
    client.post("/v1/chat/completions", content=(raw := b'{ "messages": [ ] }')).raise_for_status()
    assert provider.last.raw == raw


def test_without_the_component_exclusions_hold(provider, connect, monkeypatch):
    monkeypatch.setenv("TOOL_SLIMMER_COMPONENT", "/nowhere.wasm")
    monkeypatch.setattr("tool_slimmer.binding.relay._shared.instance", None)
    assert "ok" in connect(settings={"disabled_tools": ["send_message"]}).ask(["hello"]).text
    assert len(provider.last.tool_names) == 39 and "send_message" not in provider.last.tool_names


def test_a_bad_setting_fails_open_unless_told_otherwise(provider, connect):
    assert events_in(connect(settings={"top_k": "many"}).ask(["hello"], stream=True).text)
    assert len(provider.last.tool_names) == 40
    with pytest.raises(SettingsError):
        connect(settings={"top_k": "many", "fail_open": False}).ask(["hello"])


def test_a_refusal_of_tool_search_is_retried_without_it(provider, connect):
    provider.tool_search = False
    provider.expect_rejection("tool_search_unsupported")
    anthropic = {"tool_search_supported": True, "defer_native_tools": True}
    client = connect("anthropic_messages", {"mode": "anthropic_tool_search", "anthropic": anthropic})
    assert client.ask(["hello"]).status_code == 200
    assert [bool(request.deferred_names) for request in provider.requests] == [True, False]
    assert "extra_headers" not in provider.requests[0].body


def test_the_async_transport_keeps_its_work_off_the_loop(provider):
    threads = set()

    class Watched(MemoryStore):
        def __getattribute__(self, name):
            threads.add(threading.current_thread()) if name in ("load", "save", "get", "update") else None
            return super().__getattribute__(name)

    async def ask():
        path, body = request_of("chat_completions", ["hello"], stream=True)
        async with httpx.AsyncClient(transport=AsyncTransport(store=Watched()), timeout=60) as client:
            return (await client.post(provider.url + path, json=body)).text

    provider.script(FIND, USE)
    assert "send_message" in asyncio.run(ask())
    assert threads and threading.current_thread() not in threads


def test_savings_reports_on_a_transport_that_logs(provider, connect, home, run):
    provider.script(FIND, USE, "Sent zebra.")
    client = connect(log=True)
    client.go_on(client.go_on(["hello zebra"]))
    report = run("savings").json
    assert (report["requests"], report["conversations"], report["reported"]["recovery_calls"]) == (3, 1, 1)
    assert "sending every tool" in report["summary"] and "zebra" not in home.decisions.read_text()
    assert "Hermes" not in run("savings", "--table").words


@pytest.mark.parametrize("stream", [iter([]), [{"choices": []}], httpx.Client()], ids=type)
def test_unwrap_refuses_a_stream(stream):
    exchange = Rewriter().rewrite(request_of("chat_completions", ["hello"])[1], "one")
    with pytest.raises(InputError, match="Transport"):
        exchange.unwrap(stream)
