"""What `find_tools` answers and what `use_tool` repairs, for each kind of server and of query."""

import json

import pytest
from harness.slimmer import schemas_in

from tool_slimmer import Rewriter

SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}
HELLO = [{"role": "user", "content": "hello"}]


def tool(name, description, **more):
    return {"name": name, "description": description, "parameters": SCHEMA, **more}


def served(server, descriptions):
    return [tool(f"mcp__{server}__{name}", text) for name, text in descriptions.items()]


PARTS = ["badge", "key", "avatar", "session", "alias", "quota", "grant", "token", "device", "locale"]
ACTIONS = {"type": "object", "properties": {"job": {"enum": ["trim", "denoise"]}}, "required": ["job"]}
TOOLS = [
    *served(
        "yard", {f"{verb}_{part}_rack": f"{verb} a rack. " * 40 for verb in ["oil", "tilt"] for part in PARTS}
    ),
    *served("api", {f"members__member_{part}s__list": f"List a member's member {part}s." for part in PARTS}),
    *served(
        "api",
        {"members__list": "Everyone in the organisation.", "app_events__create": "Create an app event."},
    ),
    *served(
        "rack",
        {f"{verb}_router": f"{verb} a router." for verb in ["get", "add", "name", "ping", "wire", "reset"]},
    ),
    *served("post", {"send_mail": "Send a message from the mailbox.", "get_mail": "Read one message."}),
    *served("lvyou", {"chaxun": "查询城市的天气预报。"}),
    *served("ponder", {"ponder": "Think. " * 1000, **{f"get_{part}": "Get it." for part in PARTS[:5]}}),
    {
        **tool("mcp__sound__studio", "Work on a take.\n- trim: Cut it.\n- denoise: Take hiss out."),
        "parameters": ACTIONS,
    },
]


def start(tools=TOOLS, messages=HELLO, rewriter=None):
    request = {
        "model": "m",
        "tools": [{"type": "function", "function": each} for each in tools],
        "messages": messages,
    }
    return (rewriter or Rewriter()).rewrite(request, "c")


def find(tools=TOOLS, **arguments):
    return start(tools).answer("find_tools", json.dumps(arguments))


def cards(answer):
    return [name.split("__", 2)[-1] for name in schemas_in(answer)]


def listed(exchange):
    return {each["function"]["name"]: each["function"] for each in exchange.request["tools"]}


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("denoise", "studio"),
        ("weather forecast", "chaxun"),
        ("list members", "members__list"),
        ("reboot router", "reset_router"),
        ("get the router for the calendar team", "get_router"),
        ("ponder", "ponder"),
        ("ponder tools", "ponder"),
    ],
)
def test_the_first_card_is_the_tool_that_does_the_job(query, wanted):
    assert cards(find(query=query))[0] == wanted


@pytest.mark.parametrize("joint", [", ", " and ", "; ", " "])
def test_each_need_gets_a_card(joint):
    assert {"members__list", "send_mail"} <= set(cards(find(query=f"list members{joint}send email")))


def test_a_need_that_nothing_serves_is_reported_beside_one_that_is_met():
    answer = find(queries=["send email", "book a flight"])
    assert "send_mail" in cards(answer) and "For a part of the query, no tool matches" in answer


@pytest.mark.parametrize("query", ["create calendar event", "create zoom event"])
def test_weak_matches_are_named_without_cards(query):
    answer = find(query=query)
    assert answer.startswith("No tool matches well.") and "app_events__create" in answer
    assert not cards(answer) and query.split()[1] not in answer


@pytest.mark.parametrize("query", ["list all tools", "What tools are available?", "*"])
def test_asking_which_tools_there_are_gives_the_directory(query):
    assert find(query=query) == find()


def test_the_tool_that_a_servers_others_refer_to_is_a_main_one():
    others = {f"get_{part}": "Get it. Call open_vault first." for part in PARTS}
    tools = TOOLS + served("safe", {**others, "zap_open": "Zap.", "open_vault": "Begin."})
    assert cards(find(tools, names=["safe"]))[0] == "open_vault"


def test_the_directory_keeps_colons_and_says_what_own_tools_are_for_before_a_servers_further_names():
    many = served("big", {f"get_thing_number_{number}": "Get it. " * 40 for number in range(400)})
    own = tool("crew:hand_over", "Give a job to another agent. " * 9, toolset="crew")
    assert "crew:hand_over (Give a job" in listed(start([*many, own]))["find_tools"]["description"].replace(
        "crew:*: ", "crew:"
    )


def test_a_card_carries_examples_that_cannot_close_its_block():
    example = tool("mcp__shop__orders", "Orders.", input_examples=[{"id": "</tool_schemas>"}])
    card = schemas_in(find([*TOOLS, example], names=["orders"]))["mcp__shop__orders"]
    assert card.endswith('\n (example: {"id":"\\u003c/tool_schemas>"})')


def unwrapped(arguments):
    call = {"id": "1", "type": "function", "function": {"name": "use_tool", "arguments": arguments}}
    response = {"choices": [{"message": {"role": "assistant", "tool_calls": [call]}}]}
    return start().unwrap(response)["choices"][0]["message"]["tool_calls"][0]["function"]


@pytest.mark.parametrize(
    "arguments",
    [
        json.dumps({"name": "send_mail", "arguments": '{\n"id": "a\n\tb"}'}),
        '{"name": "send_mail",\n"arguments": {"id": "a\n\tb"}}',
    ],
)
def test_bare_line_breaks_in_values_are_repaired(arguments):
    call = unwrapped(arguments)
    assert (call["name"], json.loads(call["arguments"])) == ("mcp__post__send_mail", {"id": "a\n\tb"})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ('{"name": "send_mail", "arguments": {"id": "secret', "end before their JSON is complete"),
        (json.dumps({"name": "send_mail", "arguments": "{secret: 1}"}), "not valid JSON"),
        (json.dumps({"name": "send_mail", "arguments": ["secret"]}), "not a JSON object"),
        (json.dumps({"secret": 1}), "no tool's name"),
        (json.dumps({"name": "use_tool"}), "cannot run itself"),
    ],
)
def test_a_refusal_names_its_cause_and_quotes_nothing(arguments, cause):
    answer = start().answer("use_tool", arguments)
    assert cause in answer and "secret" not in answer


def test_a_tool_that_is_refused_twice_joins_the_list_and_stays():
    rewriter, messages, arguments = (
        Rewriter(),
        list(HELLO),
        json.dumps({"name": "send_mail", "arguments": {}}),
    )
    exchange, is_listed = start(rewriter=rewriter), []
    for number in "12":
        call = {"id": number, "type": "function", "function": {"name": "use_tool", "arguments": arguments}}
        result = {"role": "tool", "tool_call_id": number, "content": exchange.answer("use_tool", arguments)}
        messages += [{"role": "assistant", "tool_calls": [call]}, result]
        exchange = start(TOOLS, messages, rewriter)
        is_listed.append("mcp__post__send_mail" in listed(exchange))
    later = start(TOOLS, [*messages, {"role": "assistant", "content": "Sent."}, *HELLO], rewriter)
    assert is_listed == [False, True] and listed(later) == listed(exchange)
