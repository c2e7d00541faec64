"""Requests and calls as real clients and models make them."""

import json
import uuid

import httpx
import openai
import pytest
from harness import flat_catalog, mcp_tool
from harness.agent import in_shape

from tool_slimmer import InputError, Rewriter, Situation, SqliteStore

PURGE = mcp_tool("purge_drafts", "Delete draft notes.", days="How old they must be.")
LLAMA = mcp_tool("feed_llama", "Feed the llama.", food="What to give it.")
PIANO = mcp_tool("tune_piano", "Tune a piano to concert pitch.", pitch="In hertz.")
TOOLS = [PURGE, LLAMA, PIANO, mcp_tool("scuttle_ship", "Sink the ship."), *flat_catalog(60)]
CHAT, ANTHROPIC, RESPONSES = (
    [in_shape(mode, tool) for tool in TOOLS]
    for mode in ("chat_completions", "anthropic_messages", "codex_responses")
)
SETTINGS = {"disabled_tools": ["scuttle_ship"], "fail_open": False}
DAYS = {"days": "90"}


def user(text):
    return {"role": "user", "content": text}


def opened(tools=CHAT, situation=None, **more):
    return Rewriter(SETTINGS).rewrite({"messages": [user("hi")], "tools": tools, **more}, "one", situation)


def run(exchange, name, arguments):
    """What the framework is told to run, or else our answer."""
    function = {"name": name, "arguments": json.dumps(arguments)}
    exchange.unwrap({"choices": [{"message": {"tool_calls": [{"id": "1", "function": function}]}}]})
    return exchange.answer(*function.values()) or (function["name"], json.loads(function["arguments"]))


@pytest.mark.parametrize(
    "shape",
    [
        {"name": "purge_drafts", **DAYS},
        {"name": "purge_drafts", "arguments": {}, **DAYS},
        {"name": "purge_drafts", "arguments": None, "args": DAYS},
        {"name": "purge_drafts", "input": json.dumps(DAYS)},
        {"name": "purge_drafts", "arguments": {"parameters": DAYS}},
        {"name": "purge_drafts", "arguments": {"name": "purge_drafts", "arguments": DAYS}},
        {"arguments": json.dumps({"name": "purge_drafts", "arguments": DAYS})},
    ],
)
def test_a_misshapen_call_with_one_meaning_is_repaired(shape):
    assert run(opened(), "use_tool", shape) == ("purge_drafts", DAYS)


@pytest.mark.parametrize(
    "rest",
    [
        {"arguments": DAYS, "days": "1"},
        {"arguments": {}, "age": 90},
        {"args": [90]},
        {"args": DAYS, "input": {"days": 2}},
    ],
)
def test_any_other_is_refused_with_the_card(rest):
    answer = run(opened(), "use_tool", {"name": "purge_drafts", **rest})
    assert answer.startswith("Nothing was run")
    assert "How old they must be." in answer


def test_a_call_whose_id_carries_a_long_signature_is_replayed_as_it_was_made():
    rewriter, request = Rewriter(SETTINGS), {"messages": [user("hi")], "tools": CHAT}
    function = {"name": "use_tool", "arguments": json.dumps({"name": "purge_drafts", "arguments": DAYS})}
    message = {"role": "assistant", "tool_calls": [{"id": "c" * 900, "function": function}]}
    rewriter.rewrite(request, "one").unwrap({"choices": [{"message": message}]})
    sent = rewriter.rewrite({**request, "messages": [user("hi"), message]}, "one").request["messages"]
    assert (function["name"], sent[1]["tool_calls"][0]["function"]["name"]) == ("purge_drafts", "use_tool")


def test_a_near_miss_gets_a_short_correction_and_another_name_is_left_to_the_framework():
    assert run(opened(), "feed-lama", {}).endswith("Similar names: feed_llama.")
    assert run(opened(), "handoff", {}) == ("handoff", {})


def test_a_strict_tool_keeps_its_guarantee_and_the_sdk_parses_the_request():
    exchange = opened(
        [{**tool, "function": {**tool["function"], "strict": True}} for tool in CHAT], model="m"
    )
    assert "days must obey the schema's type" in run(
        exchange, "use_tool", {"name": "purge_drafts", "arguments": '{"days":9}'}
    )
    assert run(exchange, "use_tool", {"name": "purge_drafts", "arguments": json.dumps(DAYS)})[1] == DAYS
    assert "days must obey" in run(exchange, "purge_drafts", {"days": 9})
    for tool in exchange.request["tools"]:
        schema = tool["function"]["parameters"]
        assert (schema["required"], schema["additionalProperties"]) == (list(schema["properties"]), False)
    body = {
        "choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "Hi"}}]
    }
    http = httpx.Client(transport=httpx.MockTransport(lambda _: httpx.Response(200, json=body)))
    client = openai.OpenAI(api_key="none", base_url="http://127.0.0.1/v1", http_client=http)
    assert client.chat.completions.parse(**exchange.request).choices[0].message.content == "Hi"


def test_the_gemini_sdks_spelling_is_slimmed_and_policed():
    declared = [
        {"name": t["name"], "description": t["description"], "parameters": t["inputSchema"]} for t in TOOLS
    ]
    calling = {"mode": "ANY", "allowed_function_names": ["scuttle_ship", "tune_piano"]}
    config = {
        "tools": [{"function_declarations": declared}],
        "tool_config": {"function_calling_config": calling},
    }
    sent = Rewriter(SETTINGS).rewrite({"contents": "feed the llama", "config": config}, "one").request
    ((_, use, _, piano),) = [group["function_declarations"] for group in sent["config"]["tools"]]
    assert (piano["name"], use["parameters"]["properties"]["arguments"]["type"]) == ("tune_piano", "string")
    assert "What to give it." in sent["contents"]
    assert "scuttle" not in json.dumps(sent)


def test_with_a_kept_history_a_schema_enters_it_once_and_every_tool_stays_reachable():
    rewriter, sent = Rewriter(SETTINGS), []

    def send(new):
        more = {"previous_response_id": f"r{len(sent)}"} if sent else {}
        sent.append(rewriter.rewrite({"input": new, "tools": RESPONSES, **more}, "one"))
        return sent[-1]

    for text in ["hi", *["feed the llama", "tune my piano"] * 5]:
        send(text)
    inputs = json.dumps([exchange.request["input"] for exchange in sent])
    assert (inputs.count("What to give it."), inputs.count("In hertz.")) == (1, 1)
    assert sent[-1].report["schema_bytes_after"] > sent[0].report["schema_bytes_after"]
    call = {
        "type": "function_call",
        "call_id": "c",
        "name": "tool_slimmer_request_full_tools",
        "arguments": "{}",
    }
    sent[-1].unwrap({"output": [call]})
    assert len(send([{"type": "function_call_output", "call_id": "c", "output": "ok"}]).request["tools"]) > 60


def test_what_the_caller_defers_or_adds_stays_declared_unless_it_is_excluded():
    def addition(name):
        block = {"type": "tool_addition", "tool": {"type": "tool_reference", "name": name}}
        return {"role": "system", "content": [block]}

    tools = [{**ANTHROPIC[0], "defer_loading": True}, *ANTHROPIC[1:]]
    messages = [user("hi"), addition("feed_llama"), addition("scuttle_ship")]
    sent = opened(tools, messages=messages).request
    assert [tool for tool in tools if tool in sent["tools"]] == tools[:2]
    assert sent["messages"] == messages[:2]


@pytest.mark.parametrize("name", ["final_result", "ContactInfo"])
def test_a_required_call_keeps_the_output_tool(name):
    tools = [*CHAT, output := in_shape("chat_completions", mcp_tool(name, "A person.", phone="Digits."))]
    assert output in opened(tools, tool_choice="required").request["tools"]
    assert output not in opened(tools).request["tools"]


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"messages": [], "functions": TOOLS}, "legacy functions"),
        ({"message": "hi", "tools": TOOLS}, "Cohere"),
        ({"turns": [], "tools": TOOLS}, "the keys turns, tools"),
    ],
)
def test_an_unknown_format_is_named_and_still_policed(given, named, caplog):
    assert "scuttle" not in json.dumps(
        Rewriter({**SETTINGS, "fail_open": True}).rewrite(given, "one").request
    )
    assert named in caplog.text
    with pytest.raises(InputError, match=named):
        Rewriter(SETTINGS).rewrite(given, "one")


def say(rewriter, texts, conversation="one"):
    messages = [each for text in texts for each in (user(text), {"role": "assistant", "content": "ok"})]
    return rewriter.rewrite({"messages": messages[:-1], "tools": CHAT}, conversation).request["messages"]


def test_two_conversations_that_open_alike_and_share_an_id_keep_their_own_reveals():
    rewriter, mine, theirs = (
        Rewriter(SETTINGS),
        ["hi", "feed the llama", "thanks"],
        ["hi", "tune my piano", "thanks"],
    )
    sent = [say(rewriter, texts[:count]) for count in (1, 2, 3) for texts in (mine, theirs)]
    assert (sent[4][:3], sent[5][:3]) == (sent[2], sent[3])
    assert "What to give it." in sent[2][2]["content"]


@pytest.mark.parametrize("opening", ["Be brief.\n\n", "Be brief. " * 60 + "\n\n"])
def test_under_a_sliding_window_each_reveal_stays_on_its_message(opening):
    rewriter, texts = (
        Rewriter(SETTINGS),
        [opening + t for t in ("hi", "feed_llama", "tune_piano", "purge_drafts", "bye")],
    )
    sent = [say(rewriter, texts[max(count - 3, 0) : count]) for count in range(1, 6)]
    assert sent[4][:3] == sent[3][2:]
    assert "In hertz." in sent[4][0]["content"]


@pytest.mark.parametrize("conversation", [42, uuid.UUID(int=7), None])
def test_any_id_works_and_none_is_never_remembered(conversation, tmp_path):
    rewriter = Rewriter(SETTINGS, store=SqliteStore(tmp_path / "state.db"))
    first = say(rewriter, ["feed the llama"], conversation)
    assert (say(rewriter, ["feed the llama", "thanks"], conversation)[:1] == first) == (
        conversation is not None
    )


def test_tools_that_only_the_frameworks_own_search_knows_are_found_and_run_through_the_bridge():
    conventions = {
        "replaced": ["look", "run"],
        "wrapper": {"name": "run"},
        "remote": {"prefix": "far_", "note": "Try look."},
    }
    exchange = opened([*CHAT, {"name": "look"}, {"name": "run"}], Situation(conventions=conventions))
    assert run(exchange, "find_tools", {"query": "send mail"}).endswith("\nTry look.")
    assert run(exchange, "use_tool", {"name": "look", "arguments": DAYS}) == ("look", DAYS)
    call = {"name": "far_mail", "arguments": DAYS}
    assert run(exchange, "use_tool", call) == ("run", call)


def test_a_refused_call_is_shown_as_it_was_made_from_within_a_batch():
    conventions = {"wrapper": {"name": "run", "batches": True, "behind": ["use_tool"]}}
    rewriter, situation = Rewriter(SETTINGS), Situation(conventions=conventions)
    request = {"messages": [user("hi")], "tools": CHAT}
    made = {"name": "mcp__gone__look", "arguments": json.dumps(DAYS)}
    message = {"role": "assistant", "tool_calls": [{"id": "1", "function": dict(made)}]}
    rewriter.rewrite(request, "one", situation).unwrap({"choices": [{"message": message}]})
    assert message["tool_calls"][0]["function"]["name"] == "run"

    messages = [user("hi"), message, {"role": "tool", "tool_call_id": "1", "content": "No."}]
    exchange = rewriter.rewrite({**request, "messages": messages}, "one", situation)
    shown = exchange.request["messages"][1]["tool_calls"][0]["function"]
    assert not exchange.error and (shown["name"], json.loads(shown["arguments"])) == (made["name"], DAYS)


@pytest.mark.parametrize(("schema", "told"), [({}, ""), ({"parameters": {}}, "\nNo.")])
def test_forbidden_tools_leave_the_results_of_a_frameworks_own_search(schema, told):
    found = {
        "matches": [{"name": n} for n in ("bad", "good é", "bad", "fine")],
        "tools": {"bad": {"description": "", **schema}},
    }
    call = {"id": "1", "function": {"name": "look", "arguments": "{}"}}
    result = {
        "role": "tool",
        "tool_call_id": "1",
        "content": json.dumps(found, ensure_ascii=False) + "\n\nStop!",
    }
    situation = Situation(filtered=["look"], refusal={"bad": "No."}.get)
    exchange = opened(
        CHAT, situation, messages=[user("hi"), {"role": "assistant", "tool_calls": [call]}, result]
    )
    left = '{"matches": [{"name": "good é"}, {"name": "fine"}], "tools": {}}\n\nStop!'
    assert exchange.request["messages"][2]["content"] == left + told
