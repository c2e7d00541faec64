"""Gemini's Interactions API, through the real google-genai client. `make test-clients` has that installed."""

import json
import uuid

import httpx
import pytest

from tool_slimmer import Rewriter, Transport

genai = pytest.importorskip("google.genai")

MODEL, FOOD = "gemini-3.5-flash", {"food": "hay"}
SETTINGS = {"disabled_tools": ["scuttle_ship"], "fail_open": False}
streamed_or_not = pytest.mark.parametrize("stream", [False, True])


def function(name, description):
    schema = {"type": "object", "properties": {"food": {"type": "string"}}}
    return {"type": "function", "name": name, "description": description, "parameters": schema}


TOOLS = [function(f"widget_{at}", "Manage a widget. " * 40) for at in range(90)]
TOOLS += [
    function("widget_90", "Manage a widget. " * 40 + "Feed the llama."),
    function("scuttle_ship", "Sink the ship."),
]


def said(text, kind="model_output"):
    return {"type": kind, "content": [{"type": "text", "text": text}]}


def thought():
    summary = [{"type": "text", "text": "Let me see."}]
    return {"type": "thought", "signature": uuid.uuid4().hex, "summary": summary}


def call(tool, /, **arguments):
    return {"type": "function_call", "id": uuid.uuid4().hex[:8], "name": tool, "arguments": arguments}


def look_up():
    return call("find_tools", names=["widget_90"])


def hidden_call():
    return call("use_tool", name="widget_90", arguments=json.dumps(FOOD, separators=(",", ":")))


def events_of(interaction):
    yield {
        "event_type": "interaction.created",
        "interaction": {"id": interaction["id"], "status": "in_progress"},
    }
    for index, step in enumerate(interaction["steps"]):
        start = {"type": step["type"]}
        if step["type"] == "function_call":
            start, text = {**step, "arguments": {}}, json.dumps(step["arguments"])
            deltas = [{"type": "arguments_delta", "arguments": piece} for piece in (text[:5], text[5:])]
        elif step["type"] == "thought":
            deltas = [{"type": "thought_summary", "content": step["summary"][0]}]
            deltas.append({"type": "thought_signature", "signature": step["signature"]})
        else:
            deltas = step["content"]
        yield {"event_type": "step.start", "index": index, "step": start}
        yield from ({"event_type": "step.delta", "index": index, "delta": delta} for delta in deltas)
        yield {"event_type": "step.stop", "index": index}
    last = {key: interaction[key] for key in ("id", "status", "usage")}
    yield {"event_type": "interaction.completed", "interaction": last}


class Gemini:
    """Gives each of `replies` in turn: the steps of an interaction, or the status of an error."""

    def __init__(self, *replies, settings=SETTINGS):
        self.replies, self.requests, self.ids = list(replies), [], []
        transport = Transport(settings, transport=httpx.MockTransport(self.respond))
        options = {"base_url": "http://127.0.0.1", "client_args": {"transport": transport}}
        self.client = genai.Client(api_key="unused", http_options=options)

    def respond(self, request):
        self.requests.append(body := json.loads(request.content or "{}"))
        if isinstance(steps := self.replies.pop(0), int):
            return httpx.Response(
                steps, json={"error": {"code": steps, "message": "No.", "status": "DENIED"}}
            )
        self.ids.append(f"v1_{uuid.uuid4().hex}")
        status = "requires_action" if steps[-1]["type"] == "function_call" else "completed"
        usage = {"total_input_tokens": len(self.ids), "total_output_tokens": 5}
        interaction = {"id": self.ids[-1], "status": status, "steps": steps, "usage": usage}
        if not body.get("stream") and request.url.params.get("stream") != "true":
            return httpx.Response(200, json=interaction)
        text = "".join(f"event: {e['event_type']}\ndata: {json.dumps(e)}\n\n" for e in events_of(interaction))
        headers = {"content-type": "text/event-stream"}
        return httpx.Response(200, text=text + "event: done\ndata: [DONE]\n\n", headers=headers)

    def create(self, **more):
        return self.client.interactions.create(**{"model": MODEL, "tools": TOOLS, **more})

    def ask(self, stream, **more):
        """The id that the client first learns, and the steps as it would keep them."""
        reply = self.create(stream=stream, **more)
        if not stream:
            return reply.id, [step.model_dump(exclude_none=True) for step in reply.steps]
        first, *events, last = [event.model_dump(exclude_none=True) for event in reply]
        assert last["interaction"]["id"] == self.ids[-1]
        steps, arguments = [], ""
        for event in events:
            steps += [event["step"]] if "step" in event else []
            assert event["index"] == len(steps) - 1
            step, delta = steps[-1], event.get("delta", {})
            arguments += delta.get("arguments", "")
            if "text" in delta:
                step.setdefault("content", []).append(delta)
            elif "content" in delta:
                step["summary"] = [delta["content"]]
            elif "signature" in delta:
                step["signature"] = delta["signature"]
            elif event["event_type"] == "step.stop" and arguments:
                step["arguments"], arguments = json.loads(arguments), ""
        return first["interaction"]["id"], steps


def names(request):
    return [tool.get("name") for tool in request["tools"]]


def calls(steps):
    return [(step["name"], step["arguments"]) for step in steps if step["type"] == "function_call"]


def result_of(step, result="Fed."):
    return {"type": "function_result", "call_id": step["id"], "name": step["name"], "result": result}


@streamed_or_not
@pytest.mark.parametrize("result", ["Fed.", {"fed": True}, [{"type": "text", "text": "Fed."}]])
def test_a_client_that_keeps_its_history_never_sees_a_look_up(stream, result):
    made = [thought(), said("Feeding."), hidden_call()]
    gemini = Gemini([thought(), said("Looking."), look_up()], made, [look_up()], [said("Done.")])
    history, more = [said("Do the usual", "user_input")], {"store": False, "system_instruction": "Be brief."}
    _, steps = gemini.ask(stream, input=history, **more)
    assert calls(steps) == [("widget_90", FOOD)]
    gemini.ask(stream, input=[*history, *steps, result_of(steps[-1], result)], **more)

    first, second, third, fourth = gemini.requests
    assert len(names(first)) < 30 and not {"widget_90", "scuttle_ship"} & {*names(first)}
    assert first["system_instruction"].startswith("Be brief.") and first["tools"] == fourth["tools"]
    assert "Feed the llama." in json.dumps(second["input"])
    assert third["input"] == [*second["input"], *made, result_of(made[-1], result)]
    assert fourth["input"][:-1] == third["input"][:-1] and "widget_90" in json.dumps(fourth["input"][-1])


@streamed_or_not
@pytest.mark.parametrize("text", ["Do the usual", {"type": "text", "text": "Do the usual"}])
def test_a_kept_history_goes_on_from_the_round_that_stood(stream, text):
    gemini = Gemini([thought(), look_up(), call("widget_1")], [thought(), hidden_call()], [said("Done.")])
    known_as, steps = gemini.ask(stream, input=text)
    assert calls(steps) == [("widget_90", FOOD)]
    gemini.ask(stream, input=[result_of(steps[-1])], previous_interaction_id=known_as)

    first, second, third = gemini.requests
    assert "previous_interaction_id" not in second and "Feed the llama." in json.dumps(second["input"])
    assert third["previous_interaction_id"] == gemini.ids[1] and third["tools"] == first["tools"]
    assert third["input"] == [{**result_of(steps[-1]), "name": "use_tool"}]


@streamed_or_not
def test_an_excluded_call_never_reaches_the_client(stream):
    gemini = Gemini([call("scuttle_ship")], [said("I cannot.")])
    choice = {"tool_choice": {"allowed_tools": {"mode": "auto", "tools": ["scuttle_ship", "widget_1"]}}}
    assert gemini.ask(stream, input="Scuttle the ship", generation_config=choice)[1] == [said("I cannot.")]
    assert "scuttle_ship" not in json.dumps(gemini.requests[0])


def test_a_late_error_is_raised_or_ends_the_stream():
    with pytest.raises(Exception, match=r"No\.") as raised:
        Gemini([look_up()], 403).create(input="Do the usual")
    assert raised.value.status_code == 403
    *_, last = Gemini([said("Looking."), look_up()], 403).create(input="Do the usual", stream=True)
    assert (last.event_type, last.error.code, last.error.message) == ("error", "DENIED", "No.")


def test_structured_output_is_one_rounds_alone():
    gemini = Gemini([said("Looking."), look_up()], [said("{}")])
    form = {"type": "text", "mime_type": "application/json"}
    assert gemini.ask(True, input="Do the usual", response_format=form)[1] == [said("{}")]


@pytest.mark.parametrize("more", [{"background": True}, {"tools": [*TOOLS, {"type": "code_execution"}]}])
def test_a_round_that_cannot_be_repeated_has_every_permitted_tool(more):
    gemini = Gemini([call("scuttle_ship")])
    with pytest.raises(Exception, match="blocked a call"):
        gemini.create(input="Hello", **more)
    assert {*names(gemini.requests[0])} - {None} == {tool["name"] for tool in TOOLS} - {"scuttle_ship"}


def test_a_hosted_server_loses_its_excluded_tools():
    def server(*tools):
        return {"type": "mcp_server", "name": "navy", "allowed_tools": [{"tools": list(tools)}]}

    gemini = Gemini([said("Hello.")], settings={"disabled_tools": ["mcp__navy__sink"]})
    gemini.create(input="Hello", tools=[server("sail", "sink")])
    assert gemini.requests[0]["tools"] == [server("sail")]


def test_a_stored_interaction_is_policed():
    gemini = Gemini([call("widget_1")], [call("scuttle_ship")], [call("scuttle_ship")])
    assert gemini.client.interactions.get("one").steps[0].name == "widget_1"
    with pytest.raises(Exception, match="blocked a call"):
        gemini.client.interactions.get("two")
    *_, last = gemini.client.interactions.get("three", stream=True)
    assert last.event_type == "error" and "blocked a call" in last.error.message


def test_the_rewriter_tells_the_format_and_unwraps_a_hidden_call():
    rewriter, request = Rewriter(SETTINGS), {"model": MODEL, "tools": TOOLS, "input": "Do the usual"}
    made = hidden_call()
    gemini, exchange = Gemini([made], settings={"enabled": False}), rewriter.rewrite(request, "one")
    reply = gemini.create(**exchange.request)
    exchange.unwrap(reply)
    steps = [step.model_dump() for step in reply.steps]
    assert calls(steps) == [("widget_90", FOOD)] and len(names(gemini.requests[0])) < 30
    assert exchange.answer("scuttle_ship", {})

    history = [said("Do the usual", "user_input"), *steps, result_of(steps[0])]
    assert rewriter.rewrite({**request, "input": history}, "one").request["input"][1:] == [
        made,
        result_of(made),
    ]
