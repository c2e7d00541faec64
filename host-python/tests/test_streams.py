"""What the caller gets of a stream, and when."""

import itertools
import json
import random
from collections import deque
from contextlib import suppress

import httpx
import pytest
from harness import Call, Provider, Thinking
from harness.clients import PATHS, Client, Upstream, events_in, in_process, request_of
from harness.streams import assemble, error_in

from tool_slimmer import ToolSlimmerError, Transport

POST = {"workspace": "w", "channel": "général", "text": "Rain 🌧"}
FIND = Call("find_tools", {"names": ["send_message"]})
USE = Call("use_tool", {"name": "send_message", "arguments": POST})
PINNED = Call("get_forecast", {"city": "Oslo"})
SETTINGS = {"always_include": ["get_forecast"]}

every_format = pytest.mark.parametrize("mode", PATHS)


def recorded(mode, *replies, stream=True):
    """The stand-in's response for each of `replies`, as a list of events."""
    with Provider(port=None) as provider:
        client = Client(provider.url, mode, transport=in_process(provider))
        provider.script(*replies)
        bodies = [client.ask(["hello"], stream=stream).content for _ in replies]
    return [[event + b"\n\n" for event in body.split(b"\n\n") if event] for body in bodies]


class Replay:
    """An upstream that gives one list of chunks a request, and notes what is read of them."""

    def __init__(self, mode, *rounds):
        self.rounds, self.read, self.sent, self.is_closed = list(rounds), [], [], False
        transport = Transport(SETTINGS, transport=httpx.MockTransport(self.answer))
        self.client = Client("http://upstream.invalid", mode, transport=transport)

    def answer(self, request):
        replay = self

        class Body(httpx.SyncByteStream):
            def __iter__(self):
                for chunk in replay.rounds.pop(0) if replay.rounds else ():
                    replay.read.append(chunk)
                    yield chunk

            def close(self):
                replay.is_closed = True

        self.sent.append(body := json.loads(request.content))
        kind = "text/event-stream" if body.get("stream") or request.url.query else "application/json"
        return httpx.Response(200, stream=Body(), headers={"content-type": kind})

    def open(self):
        path, body = request_of(self.client.mode, ["hello"], stream=True)
        return self.client.stream("POST", path, json={**body, "store": False})

    def text(self):
        return self.client.ask(["hello"], stream=True).text


@every_format
def test_a_stream_without_the_bridge_is_untouched(mode):
    (events,) = recorded(mode, [Thinking(), "Some words.", PINNED, PINNED])
    assert Replay(mode, events).text().replace(":\n\n", "").encode() == b"".join(events)


@every_format
def test_only_a_bridge_call_is_held_back(mode):
    (events,) = recorded(mode, ["abc", PINNED, USE])
    replay, arrivals = Replay(mode, events), {}
    with replay.open() as response:
        for chunk in response.iter_bytes():
            for word in (b'"a"', b'"c"', b"send_message", b"get_forecast"):
                arrivals.setdefault(word, len(replay.read)) if word in chunk else None
    first = {
        word: 1 + next(at for at, event in enumerate(events) if word in event)
        for word in (b'"a"', b'"c"', b"get_forecast")
    }
    assert {word: arrivals[word] for word in first} == first
    assert arrivals[b"send_message"] >= arrivals[b"get_forecast"], "the calls keep their order"


@every_format
def test_it_makes_no_difference_where_chunks_end(mode):
    rounds = recorded(mode, ["Looking.", FIND], ["Sending.", USE])
    raw = [
        b"".join(
            f"data: {json.dumps(e, ensure_ascii=False)}\r\n\r\n".encode()
            for e in events_in(b"".join(r).decode())
        )
        for r in rounds
    ]
    whole = events_in(Replay(mode, *([body] for body in raw)).text())
    assert events_in(Replay(mode, *([bytes([byte]) for byte in body] for body in raw)).text()) == whole
    assert "send_message" in str(whole) and "use_tool" not in str(whole) and "find_tools" not in str(whole)


def chunk(*calls, finish=None, **delta):
    choice = {
        "index": 0,
        "delta": {**delta, **({"tool_calls": calls} if calls else {})},
        "finish_reason": finish,
    }
    return f"data: {json.dumps({'choices': [choice]})}\n\n".encode()


def piece(arguments, name=None, **keys):
    return {**keys, "function": {"arguments": arguments, **({"name": name} if name else {})}}


HEAD, TAIL = USE.arguments_json[:20], USE.arguments_json[20:]
END = chunk(finish="tool_calls")
DIALECTS = {
    "all in the last chunk": [
        chunk(
            piece(HEAD + TAIL, "use_tool", index=0, id="a"),
            piece("{}", "get_forecast", index=1, id="b"),
            finish="stop",
        )
    ],
    "no numbers": [
        chunk(piece(HEAD + TAIL, "use_tool", id="a")),
        chunk(piece("{}", "get_forecast", id="b")),
        END,
    ],
    "one number": [
        chunk(piece(HEAD + TAIL, "use_tool", index=0, id="a")),
        chunk(piece("{}", "get_forecast", index=0, id="b")),
        END,
    ],
    "in turns": [
        chunk(piece(HEAD, "use_tool", index=0, id="a")),
        chunk(piece("{", "get_forecast", index=1, id="b")),
        chunk(piece(TAIL, index=0), piece("}", index=1)),
        END,
    ],
    "repeated names and no reason": [
        chunk(piece("{}", "get_forecast", index=0, id="b")),
        chunk(piece(HEAD, "use_tool", index=1, id="a")),
        chunk(piece(TAIL, "use_tool", index=1, id="a")),
        b"data: [DONE]",
    ],
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_ways_in_which_providers_stream_calls(dialect):
    calls, ids = {}, {}
    for event in events_in(Replay("chat_completions", DIALECTS[dialect]).text()):
        for each in event["choices"][0]["delta"].get("tool_calls", ()):
            id = ids[each.get("index")] = each.get("id") or ids[each["index"]]
            calls.setdefault(id, [each["function"].get("name"), ""])[1] += each["function"]["arguments"]
    found = sorted((id, name, json.loads(text)) for id, (name, text) in calls.items())
    assert found == [("a", "send_message", POST), ("b", "get_forecast", {})]


@pytest.mark.parametrize("end", [chunk(finish="length"), b"", b'data: {"error": {"message": "lost"}}\n\n'])
def test_a_bridge_call_that_is_cut_short_is_dropped(end):
    replay = Replay("chat_completions", [chunk(piece(HEAD, "use_tool", index=0, id="a")), end])
    text = replay.text()
    assert "tool_calls" not in text and len(replay.sent) == 1
    assert not end or events_in(text)[-1:] == events_in(end.decode())


def test_a_hidden_tools_call_without_arguments_keeps_its_place():
    calls = piece("", "list_issues", index=0, id="a"), piece("{}", "get_forecast", index=1, id="b")
    events = events_in(Replay("chat_completions", [*map(chunk, calls), END]).text())
    calls = [call for event in events for call in event["choices"][0]["delta"].get("tool_calls", ())]
    assert [(call["index"], call["id"]) for call in calls if "id" in call] == [(0, "a"), (1, "b")]


def through(mode, *responses):
    return Client("http://127.0.0.1", mode, transport=Transport(SETTINGS, transport=Upstream(*responses)))


def streamed(chunks):
    return httpx.Response(200, headers={"content-type": "text/event-stream"}, content=iter(chunks))


@every_format
def test_a_later_round_that_answers_200_with_an_error_ends_in_one(mode):
    (events,) = recorded(mode, ["Looking.", FIND])
    client = through(mode, streamed(events), {"error": {"message": "overloaded"}})
    assert "overloaded" in error_in(mode, client.ask(["hello"], stream=True).text)


@every_format
def test_a_stream_that_came_whole_arrives_though_the_connection_then_drops(mode):
    def chunks():
        yield from recorded(mode, USE)[0]
        raise httpx.RemoteProtocolError("dropped")

    (path, body), received = request_of(mode, ["hello"], stream=True), []
    with (
        through(mode, streamed(chunks())).stream("POST", path, json=body) as response,
        suppress(httpx.HTTPError),
    ):
        received.extend(response.iter_text())
    assert "send_message" in str(assemble(mode, "".join(received)))


def test_an_endless_line_breaks_no_other_stream():
    megabytes = (b"a" * 2**20 for _ in range(600))
    endless = through("chat_completions", streamed(itertools.chain([b"data: "], megabytes)))
    path, body = request_of("chat_completions", ["hello"], stream=True)
    with Replay("chat_completions", *recorded("chat_completions", ["abc", USE])).open() as response:
        chunks = response.iter_bytes()
        next(chunks)
        with endless.stream("POST", path, json=body) as other, suppress(httpx.HTTPError, ToolSlimmerError):
            deque(other.iter_bytes(), maxlen=0)
        assert b"send_message" in b"".join(chunks)


def test_a_caller_that_leaves_closes_the_providers_stream():
    replay = Replay("chat_completions", [chunk(content="word")] * 100)
    with replay.open() as response:
        chunks = response.iter_bytes()
        next(chunks)
    assert replay.is_closed and len(replay.read) == 1


def damaged(value, rng):
    if rng.random() < 0.04:
        return rng.choice([None, 0, -1, 2**70, "", "use_tool", [], [None], {}, True])
    if isinstance(value, dict):
        return {key: damaged(item, rng) for key, item in value.items() if rng.random() > 0.02}
    return [damaged(item, rng) for item in value] if isinstance(value, list) else value


@every_format
@pytest.mark.parametrize("stream", [False, True])
def test_no_response_stops_the_component(mode, stream, caplog):
    rounds = recorded(mode, [Thinking(), "Looking.", FIND], ["Sending.", FIND, USE, PINNED], stream=stream)
    rounds = [events_in(b"".join(body).decode()) if stream else [json.loads(body[0])] for body in rounds]
    replay, rng, frame = Replay(mode), random.Random(1), "data: {}\n\n" if stream else "{}"
    for _ in range(40):
        replay.rounds = [
            [frame.format(json.dumps(damaged(e, rng))).encode() for e in each] for each in rounds
        ]
        assert replay.client.ask(["hello"], stream=stream).status_code == 200
    assert "the component stopped" not in caplog.text
