"""`Rewriter` without Hermes, in each wire format, judged by what the stand-in provider receives."""

import json
import logging

import pytest
from harness import API_MODES, Call, Provider, Thinking, assert_each_extends, flat_catalog, mcp_tool
from harness.agent import Agent, in_shape, naming
from harness.slimmer import readable, schemas_in

from tool_slimmer import ComponentError, Rewriter, SettingsError, Situation, SqliteStore, resolve_settings
from tool_slimmer.binding import calls
from tool_slimmer.rewriting import catalogs, policy

OWN = [
    mcp_tool("tune_piano", "Tune a piano to concert pitch.", pitch="In hertz."),
    mcp_tool("feed_llama", "Feed the llama.", food="What to give it."),
    mcp_tool("scuttle_ship", "Sink the ship for good."),
]
TOOLS = OWN + flat_catalog(60)
BRIDGE = ["find_tools", "use_tool", "tool_slimmer_request_full_tools"]
EVERYTHING = Call("tool_slimmer_request_full_tools")
HAY = {"food": "hay"}
FEED = Call("use_tool", {"name": "feed_llama", "arguments": HAY})
CHAT, ANTHROPIC, RESPONSES, BEDROCK = API_MODES

every_format = pytest.mark.parametrize("mode", API_MODES)


@pytest.fixture(scope="module")
def shared_provider():
    with Provider() as running:
        yield running


@pytest.fixture
def start(shared_provider):
    def start(mode, settings=None, tools=TOOLS, **options):
        return Agent(shared_provider, mode, Rewriter(settings, **options), tools)

    yield start
    assert shared_provider.pending == 0


def break_component(monkeypatch):
    monkeypatch.setattr(calls, "FUEL", 100)
    monkeypatch.setattr(calls, "FUEL_A_BYTE", 0)


def test_every_format_gets_the_same_tools_as_the_callers_own_objects(start):
    sent = []
    for mode in API_MODES:
        agent = start(mode, {"budgets": {"head": 3_000}})
        sent.append(agent.say("tune my piano").tool_names)
        request = agent.exchanges[0].request
        assert request.get("toolConfig", request)["tools"][0] is agent.tools[0]
    assert sent == [sent[0]] * 4
    assert (sent[0][0], sent[0][-3:]) == ("tune_piano", BRIDGE)
    assert len(sent[0]) <= 8 + len(BRIDGE)


@pytest.mark.parametrize(
    ("mode", "unknown"), [(RESPONSES, {"type": "web_search"}), (BEDROCK, {"cachePoint": {"type": "default"}})]
)
def test_an_unknown_shape_and_an_unknown_key_pass_through(start, mode, unknown):
    agent = start(mode)
    agent.tools.append(unknown)
    agent.say("hi")
    request = agent.rewriter.rewrite({**agent.request(), "novel": [1]}, "one").request
    assert request.get("toolConfig", request)["tools"][len(BRIDGE) :] == [unknown]
    assert request["novel"] == [1]


@every_format
def test_a_later_tool_is_revealed_runs_by_its_real_name_and_is_replayed_as_it_was_called(start, mode):
    agent = start(mode)
    assert "feed_llama" not in agent.say("tune my piano").tool_names
    agent.say("now feed the llama", [Thinking(), FEED])
    assert "feed_llama" in schemas_in(agent.requests[1].last_user_text)
    assert agent.ran == [("feed_llama", HAY)]
    assert [(call.name, call.arguments) for call in agent.say("thanks").calls] == [
        (FEED.name, FEED.arguments)
    ]
    assert_each_extends(agent.requests)


def test_the_openai_sdks_objects_are_unwrapped_and_read_back(shared_provider):
    from openai import OpenAI

    client = OpenAI(base_url=f"{shared_provider.url}/v1", api_key="none")
    shared_provider.script(FEED, "Fed.", FEED, "Fed.")
    rewriter = Rewriter({"fail_open": False})

    request = {"model": "m", "tools": [in_shape(CHAT, tool) for tool in TOOLS]}
    messages = [{"role": "user", "content": "hi"}]
    exchange = rewriter.rewrite({**request, "messages": messages}, "chat")
    message = exchange.unwrap(client.chat.completions.create(**exchange.request)).choices[0].message
    (call,) = message.tool_calls
    assert (call.function.name, json.loads(call.function.arguments)) == ("feed_llama", HAY)
    assert exchange.report["usage"]["output_tokens"] > 0
    messages += [message, {"role": "tool", "tool_call_id": call.id, "content": "done"}]
    client.chat.completions.create(**rewriter.rewrite({**request, "messages": messages}, "chat").request)
    assert shared_provider.last.calls[0].name == "use_tool"
    by_hand = [messages[0], {"role": "assistant", "tool_calls": message.tool_calls}, messages[2]]
    assert rewriter.rewrite({**request, "messages": by_hand}, "chat").error is None

    request = {"model": "m", "tools": [in_shape(RESPONSES, tool) for tool in TOOLS]}
    exchange = rewriter.rewrite({**request, "input": "hi"}, "responses")
    (call,) = exchange.unwrap(client.responses.create(**exchange.request)).output
    assert (call.name, json.loads(call.arguments)) == ("feed_llama", HAY)
    items = [messages[0], call, {"type": "function_call_output", "call_id": call.call_id, "output": "done"}]
    client.responses.create(**rewriter.rewrite({**request, "input": items}, "responses").request)
    assert shared_provider.last.calls[0].name == "use_tool"
    assert shared_provider.last.extends(shared_provider.requests[-2])


def test_the_anthropic_sdks_objects_are_unwrapped_and_read_back(shared_provider):
    from anthropic import Anthropic

    client = Anthropic(base_url=shared_provider.url, api_key="none")
    shared_provider.script([Thinking(), FEED], "Fed.")
    rewriter, messages = Rewriter({"fail_open": False}), [{"role": "user", "content": "hi"}]
    request = {
        "model": "m",
        "max_tokens": 9,
        "messages": messages,
        "tools": [in_shape(ANTHROPIC, t) for t in TOOLS],
    }
    exchange = rewriter.rewrite(request, "one")
    content = exchange.unwrap(client.messages.create(**exchange.request)).content
    assert (content[1].name, content[1].input) == ("feed_llama", HAY)
    result = {"type": "tool_result", "tool_use_id": content[1].id, "content": "done"}
    messages += [{"role": "assistant", "content": content}, {"role": "user", "content": [result]}]
    client.messages.create(**rewriter.rewrite(request, "one").request)
    assert [item.name or item.kind for item in shared_provider.last.messages[1:3]] == ["thinking", "use_tool"]


@every_format
def test_a_forced_tool_is_sent_and_the_choice_left_alone(start, mode):
    agent = start(mode)
    for name in ("feed_llama", "tune_piano"):
        agent.tool_choice = naming(mode, name)
        request = agent.say("hi")
        assert name in request.tool_names
        assert agent.tool_choice in request.body.get("toolConfig", request.body).values()


@pytest.mark.parametrize("mode", [CHAT, RESPONSES])
def test_allowed_tools_that_are_hidden_are_allowed_through_the_bridge(start, mode):
    def choice(*names):
        allowed = {"mode": "auto", "tools": [naming(mode, name) for name in names]}
        return {"type": "allowed_tools", **({"allowed_tools": allowed} if mode == CHAT else allowed)}

    agent = start(mode, {"disabled_tools": ["scuttle_ship"]})
    agent.tool_choice = choice("feed_llama", "scuttle_ship", "tune_piano")
    assert agent.say("hi").body["tool_choice"] == choice("find_tools", "use_tool")


@every_format
@pytest.mark.parametrize("settings", [{"top_k": 0}, {"include_native_tools": False}])
def test_the_list_never_becomes_empty(start, mode, settings):
    agent = start(mode, {"enabled": False})
    agent.say("feed the llama", Call("feed_llama", HAY))
    agent.rewriter = Rewriter(settings)
    assert 0 < len(agent.say("thanks").tools) <= len(BRIDGE)


@every_format
def test_a_withdrawn_tool_leaves_no_trace_and_cannot_run(start, mode):
    agent = start(mode)
    agent.say("tune my piano", [Thinking(), "Tuned."])
    assert b"What to give it" in agent.say("feed the llama", [Thinking(), "Soon."]).raw
    del agent.tools[:2]
    request = agent.say("continue", FEED)
    assert b"What to give it" not in request.raw
    assert b"tune_piano" not in request.raw
    assert "no tool named feed_llama" in request.results[-1].text
    assert agent.ran == []


@pytest.mark.parametrize("model", ["kimi-k3", "google/gemini-3-pro"])
def test_the_bridges_schemas_suit_the_providers_that_are_particular(start, model):
    agent = start(CHAT)
    agent.model = model
    agent.say("hi", Call("use_tool", {"name": "feed_llama", "arguments": json.dumps(HAY)}))
    assert agent.ran == [("feed_llama", HAY)]


def test_a_reference_in_the_history_keeps_its_tool_declared_until_it_is_excluded(start, monkeypatch):
    agent = start(ANTHROPIC)
    reference = {"type": "tool_reference", "tool_name": "feed_llama"}
    agent.history += [
        {"role": "user", "content": "look around"},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "look", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": [reference]}]},
        {"role": "assistant", "content": "Seen."},
    ]
    with Provider() as agent.provider:
        assert "feed_llama" in agent.say("thanks").tool_names
        break_component(monkeypatch)
        agent.rewriter = Rewriter({"disabled_tools": ["feed_llama"]}, store=agent.rewriter.store)
        assert b"feed_llama" not in agent.say("thanks").raw


def test_the_cache_marker_of_a_dropped_tool_moves_to_the_last_one_sent(start):
    agent, marker = start(ANTHROPIC), {"type": "ephemeral", "ttl": "1h"}
    agent.tools[-1]["cache_control"] = marker
    *others, last = agent.say("tune my piano").tools
    assert last["cache_control"] == marker
    assert not any("cache_control" in tool for tool in others)


@pytest.mark.parametrize(
    ("model", "url", "listed"),
    [
        ("qwen3", "", 206),
        ("openai/gpt-oss-20b", "", 206),
        ("openai/gpt-4o", "", 128),
        ("r1", "https://api.groq.com", 128),
    ],
)
def test_asking_for_everything_is_cut_only_by_a_real_cap_and_keeps_the_rest_reachable(
    start, model, url, listed
):
    agent = start(CHAT, tools=flat_catalog(200) + OWN)
    agent.model, agent.situation = model, Situation(base_url=url)
    request = agent.say("hi", EVERYTHING, FEED)
    assert len(request.tools) == listed and "find_tools" in request.results[0].text
    assert agent.ran == [("feed_llama", HAY)]


@every_format
def test_the_bridge_forgives_what_it_can_and_corrects_the_rest(start, mode):
    agent = start(mode)
    agent.tools[1] = in_shape(
        mode, {**OWN[1], "inputSchema": {**OWN[1]["inputSchema"], "required": ["food"]}}
    )
    request = agent.say(
        "tune my piano",
        Call("use_tool", {"name": "tune_piano", "arguments": {"pitch": "440"}}),
        Call("use_tool", {"name": "feed_llama", "arguments": '{"food":"hay"}'}),
        Call("feed_llama", HAY),
        Call("use_tool", {"name": "feed_llama", "arguments": {}}),
        Call("use_tool", {"name": "feed_lama", "arguments": HAY}),
    )
    assert agent.ran == [("tune_piano", {"pitch": "440"}), ("feed_llama", HAY), ("feed_llama", HAY)]
    assert "What to give it" in request.results[3].text
    assert "Similar names: feed_llama" in request.results[4].text
    made = [each.reply.calls[0] for each in agent.requests[:-1]]
    assert [(call.name, call.arguments) for call in request.calls] == [(c.name, c.arguments) for c in made]


@pytest.mark.parametrize(
    "name", ["use_tool<|channel|>commentary", "functions.use_tool", "UseTool", "use_tools"]
)
def test_a_garbled_name_of_the_bridge_still_runs_its_tool(start, name):
    agent = start(CHAT)
    agent.say("hi", Call(name, FEED.arguments))
    assert agent.ran == [("feed_llama", HAY)]


def test_the_model_is_told_which_server_is_off_or_connecting(start):
    states = {"my-crm": "off", "jira": "connecting", "wiki": "unreachable"}
    agent = start(CHAT)
    agent.situation = Situation(servers={"servers": [{"name": n, "state": s} for n, s in states.items()]})
    request = agent.say(
        "hi",
        Call("find_tools", {"names": ["my_crm"]}),
        Call("use_tool", {"name": "mcp__my_crm__add_lead", "arguments": {}}),
        Call("find_tools", {"query": "list my Jira issues"}),
        Call("find_tools", {"query": "zzyzx"}),
    )
    off, called, connecting, nothing = (result.text for result in request.results)
    assert all("/mcp on my-crm" in text and "no tool named" not in text for text in (off, called, nothing))
    assert "jira is still connecting" in connecting and "wiki is not connected" in nothing
    assert "jira (was still connecting)" in request.system


def test_a_growing_list_pays_for_each_growth(start):
    agent = start(
        CHAT, {"delivery": "grow", "prices": {"default": {"cache_write": 8}}}, OWN + flat_catalog(200)
    )
    first = agent.say("hi")
    assert agent.say("the llama might be hungry", Call("tune_piano")).tools == first.tools
    assert "feed_llama" in agent.say("go on", Call("find_tools", {"names": ["feed_llama"]})).tool_names

    small = start(CHAT, {"delivery": "grow"}, OWN + flat_catalog(10))
    assert len(small.say("hi").tools) < 5
    assert len(small.say("go on", Call("find_tools", {"names": ["feed_llama"]})).tools) > 13


@every_format
def test_a_paste_an_image_and_an_absent_pin_are_slimmed_like_any_message(start, mode):
    image = {"image": {"format": "png"}} if mode == BEDROCK else {"type": "image", "source": {}}
    agent = start(mode, {"always_include": ["absent"], "fail_open": False})
    assert agent.say([image]).tool_names == BRIDGE
    assert "feed_llama" in schemas_in(agent.say("zz " * 350_000 + "feed the llama").last_user_text)
    assert_each_extends(agent.requests)


@every_format
def test_while_the_component_fails_the_permitted_tools_are_sent_and_no_turn_is_lost(
    start, mode, monkeypatch, caplog
):
    agent = start(mode, {"disabled_tools": ["scuttle_ship"]})
    slim = agent.say("tune my piano", [Thinking(), "Tuned."])
    agent.say("feed the llama", [Thinking(), FEED])
    with monkeypatch.context() as patch:
        break_component(patch)
        calls = [FEED, Call("scuttle_ship"), Call("feed_llama", HAY)]
        request = agent.say("again", [Thinking(), *calls], [Thinking(), "Fed."])
    assert request.tools == agent.tools[:2] + agent.tools[3:]
    assert "directly" in request.results[-3].text and "switched off" in request.results[-2].text
    assert agent.exchanges[-1].report["fallback"] == "original" and "ran out of time" in caplog.text

    request = agent.say("once more", [Thinking(), FEED])
    assert request.tools == slim.tools and "feed_llama" in readable(request)
    assert agent.exchanges[-1].error is None
    assert agent.ran == [("feed_llama", HAY)] * 3
    assert_each_extends(agent.requests[-2:])


@pytest.mark.parametrize("toolset", ["tool-slimmer", None])
def test_a_fallback_leaves_out_our_bridge_but_not_the_callers_tool_of_that_name(start, toolset, monkeypatch):
    break_component(monkeypatch)
    agent = start(CHAT, tools=[*OWN, mcp_tool("find_tools", "Find.")], toolset_of={"find_tools": toolset}.get)
    request = agent.say("hi", Call("find_tools"))
    assert ("find_tools" in request.tool_names) == bool(agent.ran) == (toolset is None)


def test_a_store_that_fails_midway_costs_no_turn(start, monkeypatch):
    agent = start(ANTHROPIC)
    agent.say("tune my piano", [Thinking(), "Tuned."])
    monkeypatch.setattr(agent.rewriter.store, "load", {}.__getitem__)
    assert agent.say("thanks").tools == agent.tools


def test_a_fallback_cuts_no_list_and_keeps_to_what_was_last_known_to_be_excluded(start, monkeypatch):
    tools = [mcp_tool("mcp__navy__scuttle", "Sink it."), *flat_catalog(200)]
    agent = start(CHAT, {"disabled_servers": ["navy"]}, tools)
    agent.say("hi")
    break_component(monkeypatch)
    agent.name = "another"
    assert agent.say("hi").tool_names == [tool["name"] for tool in tools[1:]]


def test_a_bad_setting_fails_open_unless_told_not_to(start, monkeypatch):
    agent = start(CHAT, {"top_k": "many", "disabled_tools": "scuttle_ship"})
    assert agent.say("hi").tools == agent.tools[:2] + agent.tools[3:]
    assert "top_k" in agent.exchanges[0].report["error"]
    with pytest.raises(SettingsError):
        start(CHAT, {"top_k": "many", "fail_open": "no"}).say("hi")
    break_component(monkeypatch)
    with pytest.raises(ComponentError):
        start(CHAT, {"fail_open": False}).say("hi")


def test_the_fallbacks_defaults_are_the_components():
    defaults = resolve_settings().settings
    assert {key: defaults[key] for key in policy.DEFAULTS} == policy.DEFAULTS


@pytest.mark.parametrize("settings", [{"enabled": False}, {"dry_run": True}])
def test_switched_off_or_in_a_dry_run_nothing_changes(start, settings):
    agent = start(CHAT, {**settings, "disabled_tools": ["scuttle_ship"]})
    agent.say("tune my piano")
    assert agent.say("feed the llama").body == {**agent.request(), "messages": agent.history[:-1]}


@every_format
def test_an_excluded_tool_stays_out_and_no_word_of_the_conversation_is_kept(start, mode, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    store = SqliteStore(tmp_path / "state.db")
    agent = start(mode, {"disabled_tools": ["scuttle_ship"]}, store=store)
    request = agent.say(
        "sink the ship, quokka",
        Call("find_tools", {"query": "sink ship quokka"}),
        Call("use_tool", {"name": "feed_llama", "arguments": {"food": "quokka"}}),
        Call("use_tool", {"name": "quokka"}),
        Call("mcp_quokka"),
        EVERYTHING,
    )
    assert len(request.tools) > 60
    assert not any(b"scuttle" in each.raw for each in agent.requests)
    agent.say("go on", Call("scuttle_ship"), Call("use_tool", {"name": "scuttle_ship", "arguments": {}}))
    assert [name for name, _ in agent.ran] == ["feed_llama"]
    assert "quokka" not in caplog.text + repr([exchange.report for exchange in agent.exchanges])
    assert b"quokka" not in b"".join(file.read_bytes() for file in tmp_path.iterdir())


def test_an_unchanged_catalog_is_neither_serialised_nor_indexed_again_but_an_edit_is_noticed(
    start, monkeypatch
):
    work = []
    for name in ("dumps", "Catalog"):
        real = getattr(catalogs, name)
        monkeypatch.setattr(catalogs, name, lambda *given, real=real: work.append(real) or real(*given))
    agent = start(CHAT)
    agent.say("hi")
    assert work
    work.clear()
    agent.tools = json.loads(json.dumps(agent.tools))
    agent.say("tune my piano")
    assert not work

    agent.tools[1]["function"]["parameters"]["properties"]["food"]["enum"] = ["alfalfa"]
    assert "alfalfa" in agent.say("hm", Call("find_tools", {"names": ["feed_llama"]})).results[-1].text


def test_catalogs_are_kept_by_recent_use_within_a_size(monkeypatch):
    indexed, real = [], catalogs.Catalog
    monkeypatch.setattr(catalogs, "Catalog", lambda *given: indexed.append(1) or real(*given))
    rewriter = Rewriter()

    def newly_indexed(*numbers):
        indexed.clear()
        for number in numbers:
            rewriter.rewrite({"messages": [], "tools": [*OWN, {"name": f"own_{number}"}]}, number)
        return len(indexed)

    assert newly_indexed(*range(12), *range(12)) == 12
    monkeypatch.setattr(catalogs, "MOST_BYTES", 7 << 20)
    assert [newly_indexed(number) for number in (0, 10, 11, 0, 1, 10)] == [0, 0, 0, 0, 1, 1]


@every_format
def test_grow_adds_to_the_end_of_the_list_and_never_removes(start, mode):
    agent = start(mode, {"delivery": "grow"})
    first = agent.say("tune my piano", [Thinking(), "Tuned."]).tool_names
    second = agent.say("feed the llama")
    third = agent.say("thanks", Call("find_tools", {"names": ["scuttle_ship"]})).tool_names
    assert "use_tool" not in third
    assert second.last_user_text == "feed the llama"
    assert second.tool_names[: len(first) + 1] == [*first, "feed_llama"]
    assert third == [*second.tool_names, "scuttle_ship"]


@every_format
def test_per_turn_selects_anew_for_each_message_and_holds_within_a_turn(start, mode):
    agent = start(mode, {"delivery": "per_turn", "top_k": 1})
    assert agent.say("tune my piano", [Thinking(), "Done."]).tool_names[0] == "tune_piano"
    names = agent.say("feed the llama", [Thinking(), Call("feed_llama", HAY)]).tool_names
    assert [name for name in names if name not in BRIDGE] == ["feed_llama"]
    assert_each_extends(agent.requests[1:])


def test_a_habit_changes_the_head_of_new_conversations_but_not_of_a_running_one(start):
    running = start(CHAT)
    running.say("hello")
    heads = []
    for number in range(13):
        agent = Agent(running.provider, CHAT, running.rewriter, TOOLS, f"day {number}")
        heads.append(agent.say("as usual", Call("feed_llama", HAY)).tool_names)
    assert (heads[0], heads[-1]) == (BRIDGE, ["feed_llama", *BRIDGE])
    running.say("thanks")
    assert_each_extends(running.requests)
