"""Conversations through the transports, in the cases that the judge does not draw."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from harness import Call, HttpError, Provider, Thinking, assert_each_extends
from harness.clients import PATHS, Client, Upstream, completion, events_in, in_process, request_of, said_in
from harness.slimmer import readable, use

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
USE = use("send_message", POST)

every_format = pytest.mark.parametrize("mode", PATHS)


@pytest.fixture
def provider():
    with Provider(port=None) as running:
        yield running


@pytest.fixture
def connect(provider):
    def connect(mode="chat_completions", settings=None, **options):
        transport = Transport(settings, **{"transport": in_process(provider), **options})
        return Client(provider.url, mode, transport=transport)

    return connect


@every_format
@pytest.mark.parametrize("stream", [False, True])
def test_the_rounds_are_bounded(provider, connect, mode, stream):
    provider.default = FIND
    text = connect(mode).ask(["hello"], stream=stream).raise_for_status().text
    assert len(provider.requests) <= 6
    assert not any(word in text for word in ("find_tools", '"tool_calls"', "tool_use"))


@every_format
def test_a_later_rounds_error_reaches_the_caller_as_it_came(provider, connect, mode):
    provider.script(FIND, HttpError(403, "no credit"))
    response = connect(mode).ask(["hello"])
    assert (response.status_code, response.json()["error"]["message"]) == (403, "no credit")


def test_forks_keep_their_own_reveals(provider, connect):
    def answer(request):
        name = request.last_user_text.split()[0][::-1]
        return f"Found {name}." if name in readable(request) else Call("find_tools", {"names": [name]})

    provider.default, client = answer, connect()
    names = [tool["name"] for tool in request_of("anthropic_messages", [])[1]["tools"]]
    # Spelled backwards, a name brings no card by itself.
    first, *others = (name[::-1] for name in names[:13])
    trunk = client.go_on([first])
    with ThreadPoolExecutor(4) as pool:
        forks = list(pool.map(lambda word: client.go_on([*trunk, word]), others))
    latest = {request.last_user_text.split()[0]: request for request in provider.requests}
    for word, fork in zip(others, forks, strict=True):
        client.go_on([*fork, first])
        assert provider.last.extends(latest[word])


def test_conversations_that_differ_anywhere_are_apart(provider, connect):
    provider.script(FIND, "Done.")
    client, padding = connect(), "word " * 200
    _, answer = client.go_on([f"{padding} one {padding}"])
    client.go_on([f"{padding} two {padding}", answer, "more"])
    assert "send_message" not in readable(provider.last)


@pytest.mark.parametrize(
    "header", ["x-api-key", "x-api-token", "x-auth-key", "x-portkey-virtual-key", "cookie"]
)
def test_callers_share_nothing_whichever_header_has_their_keys(provider, connect, header):
    provider.script(FIND, "Done.")
    client = connect()
    client.headers[header] = "k-1"
    history = [*client.go_on(["hello"]), "more"]
    for key in ("k-2", "k-1"):
        client.headers[header] = key
        client.go_on(history)
        assert provider.last.headers[header] == key
        assert ("send_message" in readable(provider.last)) == (key == "k-1")


def test_a_new_system_prompt_keeps_the_cards(provider, connect):
    provider.script(FIND, USE)
    client = connect("anthropic_messages")
    client.go_on(client.go_on(["hello"], system="It is 9:00."), system="It is 9:01.")
    assert "send_message" in readable(provider.last)


def test_a_reminder_that_the_client_does_not_keep_loses_no_card(provider, connect):
    provider.script(Call("find_tools", {"names": ["send_message", "list_rows"]}), USE)
    client, reminder = connect(), "<system-reminder>Step {}.</system-reminder>".format
    _, _, *said = client.go_on(["hello", reminder(1)])
    client.go_on(["hello", *said, reminder(2)])
    assert "list_rows" in readable(provider.last)


def test_what_the_caller_changes_in_a_turn_stands(provider, connect):
    provider.script([Thinking(), FIND], [Thinking("Found."), USE], "Sent.")
    client = connect("anthropic_messages")
    history = client.go_on(["hello"])
    history[1]["content"] = [{**history[1]["content"][-1], "input": {**POST, "text": "Sun"}}]
    client.go_on(history)
    assert b"Sun" in provider.last.raw and b"Rain" not in provider.last.raw


def test_a_conversation_goes_on_from_disk(provider, connect, tmp_path):
    provider.script([Thinking(), FIND], [Thinking("Found."), USE], "Sent.")
    history = ["hello"]
    for _ in range(2):
        history = connect("anthropic_messages", store=SqliteStore(tmp_path / "state.db")).go_on(history)
    assert provider.last.extends(provider.requests[1]) and b"Found." in provider.last.raw


def test_what_is_stored_grows_no_faster_than_the_conversation(provider, connect):
    sizes, totals = {}, []

    class Measured(MemoryStore):
        def save(self, conversation, record):
            sizes[conversation] = len(repr(record))
            super().save(conversation, record)

    provider.default, client, history = USE, connect(store=Measured()), ["post on Slack"]
    for _ in range(120):
        history = client.go_on(history)
        totals.append(sum(sizes.values()))
    assert totals[119] - totals[79] <= 1.2 * (totals[39] - totals[0]) + 1_000


def test_native_additions_pass_through_a_transport(provider, connect):
    provider.script(FIND, Call("send_message", POST), "Sent.")
    client = connect("anthropic_messages", {"delivery": "native", "native_hosts": ["127.0.0.1"]})
    client.go_on(client.go_on(["hello"], model="claude-opus-5"), model="claude-opus-5")
    assert provider.requests[1].difference(provider.requests[0], textual=True) is None
    assert_each_extends(provider.requests[1:])
    assert "send_message" in provider.last.added_names


def test_items_that_the_provider_keeps_may_be_sent_by_reference(provider, connect):
    provider.script(FIND, USE)
    client = connect("codex_responses")
    _, call, result = client.go_on(["hello"])
    # The stand-in does not follow references.
    provider.expect_rejection("result_without_call")
    client.ask(["hello", reference := {"type": "item_reference", "id": call["id"]}, result])
    assert provider.last.body["input"][:2] == [*provider.requests[1].body["input"], reference]


@pytest.mark.parametrize("change", [{"tools": None}, {"store": False}, {"background": True}], ids=str)
def test_a_stored_response_can_be_continued_in_any_way(provider, connect, change):
    provider.script([FIND, Call("get_forecast", {"city": "Oslo"})], USE, "Sent.")
    client = connect("codex_responses", {"always_include": ["get_forecast"]})
    first = client.ask(["hello"]).json()
    results = said_in("codex_responses", first)[len(first["output"]) :]
    assert "Sent." in client.ask(results, previous_response_id=first["id"], **change).text


def test_a_look_up_in_a_second_choice_is_answered(connect):
    upstream = Upstream(completion("Wait.", FIND), completion("Done."))
    assert connect(transport=upstream).ask(["hello"]).json() == completion("Done.")


def test_a_bridge_call_with_a_leaked_channel_in_its_name_is_understood(provider, connect):
    provider.script(*(Call(f"{call.name}<|channel|>commentary", call.arguments) for call in (FIND, USE)))
    (call,) = connect().go_on(["hello"])[1]["tool_calls"]
    assert call["function"]["name"] == "send_message"


def test_a_large_response_arrives(connect):
    token, answer = {"token": "hello", "logprob": -0.123456, "bytes": [*b"hello"]}, completion("Done.")
    answer["choices"][0]["logprobs"] = {"content": [{**token, "top_logprobs": [token] * 20}] * 4_000}
    assert connect(transport=Upstream(answer)).ask(["hello"]).json() == answer


@pytest.mark.parametrize("value", [{"x-team": "a"}, {"x-team": 1}], ids=str)
def test_a_bodys_own_extra_headers_stay_in_it(provider, connect, value):
    connect().ask(["hello"], extra_headers=value)
    assert provider.last.body["extra_headers"] == value and "x-team" not in provider.last.headers


def test_a_request_for_several_answers_keeps_every_tool(provider, connect):
    path, body = request_of("chat_completions", ["hello"], size=200)
    connect().post(path, json={**body, "n": 2})
    assert provider.last.tools == body["tools"]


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


def test_the_async_transport_keeps_its_work_off_the_loop():
    threads = set()

    class Watched(MemoryStore):
        def __getattribute__(self, name):
            threads.add(threading.current_thread()) if name in ("load", "save", "get", "update") else None
            return super().__getattribute__(name)

    async def ask():
        path, body = request_of("chat_completions", ["hello"], stream=True)
        async with httpx.AsyncClient(transport=AsyncTransport(store=Watched()), timeout=60) as client:
            return (await client.post(provider.url + path, json=body)).text

    with Provider() as provider:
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
