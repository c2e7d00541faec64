"""What the caller gets of a stream, and when."""

import json
import random

import httpx
import pytest
from harness import Call, Provider, Thinking
from harness.clients import PATHS, Client, events_in, request_of

from tool_slimmer import Transport

POST = {"workspace": "w", "channel": "général", "text": "Rain 🌧"}
FIND = Call("find_tools", {"names": ["send_message"]})
USE = Call("use_tool", {"name": "send_message", "arguments": POST})
PINNED = Call("get_forecast", {"city": "Oslo"})
SETTINGS = {"always_include": ["get_forecast"]}

every_format = pytest.mark.parametrize("mode", PATHS)


def recorded(mode, *replies, stream=True):
    """The stand-in's response for each of `replies`, as a list of events."""
    with Provider() as provider, Client(provider.url, mode) as client:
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

        self.sent.append(json.loads(request.content))
        return httpx.Response(200, stream=Body())

    def open(self):
        path, body = request_of(self.client.mode, ["hello"], stream=True)
        return self.client.stream("POST", path, json=body)

    def text(self):
        return self.client.ask(["hello"], stream=True).text


@every_format
def test_a_stream_without_the_bridge_is_untouched(mode):
    (events,) = recorded(mode, [Thinking(), "Some words.", PINNED, PINNED])
    assert Replay(mode, events).text().encode() == b"".join(events)


@every_format
def test_only_a_bridge_call_is_held_back(mode):
    (events,) = recorded(mode, ["abc", USE, PINNED, PINNED])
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
    assert arrivals[b"send_message"] <= arrivals[b"get_forecast"], "the calls keep their order"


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


def test_rounds_are_one_well_formed_stream():
    replies = ([Thinking(), "Looking.", FIND], ["Sending.", FIND, USE])
    events = events_in(Replay("anthropic_messages", *recorded("anthropic_messages", *replies)).text())
    assert [event["type"] for event in events if "index" not in event] == [
        "message_start",
        "message_delta",
        "message_stop",
    ]
    assert [event["index"] for event in events if event["type"] == "content_block_stop"] == [0, 1, 2, 3]

    events = events_in(Replay("codex_responses", *recorded("codex_responses", *replies)).text())
    assert [event["sequence_number"] for event in events] == list(range(len(events)))
    done = [event for event in events if event["type"] == "response.output_item.done"]
    assert [(event["output_index"], event["item"]) for event in done] == list(
        enumerate(events[-1]["response"]["output"])
    )

    events = events_in(Replay("chat_completions", *recorded("chat_completions", *replies)).text())
    choices = [choice for event in events for choice in event["choices"]]
    assert "".join(choice["delta"].get("content", "") for choice in choices) == "Looking.\n\nSending."
    assert [choice["finish_reason"] for choice in choices if choice["finish_reason"]] == ["tool_calls"]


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
    calls = {}
    for event in events_in(Replay("chat_completions", DIALECTS[dialect]).text()):
        for each in event["choices"][0]["delta"].get("tool_calls", ()):
            call = calls.setdefault(each["index"], [each.get("id"), each["function"].get("name"), ""])
            call[2] += each["function"]["arguments"]
    assert list(calls) == [0, 1]
    found = sorted((id, name, json.loads(text)) for id, name, text in calls.values())
    assert found == [("a", "send_message", POST), ("b", "get_forecast", {})]


def test_reasoning_goes_back_with_its_look_up():
    detail = {"type": "reasoning.text", "index": 0}
    first = [
        chunk(reasoning_content="I ", reasoning_details=[{**detail, "text": "I "}]),
        chunk(reasoning_content="look", reasoning_details=[{**detail, "text": "look", "signature": "s"}]),
        chunk(piece("{}", "find_tools", index=0, id="a"), finish="tool_calls"),
    ]
    replay = Replay("chat_completions", first, [chunk(content="Done.", finish="stop")])
    replay.text()
    said = replay.sent[1]["messages"][1]
    assert said["reasoning_content"] == "I look"
    assert said["reasoning_details"] == [{**detail, "text": "I look", "signature": "s"}]


@pytest.mark.parametrize("end", [chunk(finish="length"), b"", b'data: {"error": {"message": "lost"}}\n\n'])
def test_a_bridge_call_that_is_cut_short_is_dropped(end):
    replay = Replay("chat_completions", [chunk(piece(HEAD, "use_tool", index=0, id="a")), end])
    assert replay.text() == ":\n\n" + end.decode() and len(replay.sent) == 1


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
