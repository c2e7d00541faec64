"""Whatever happens to a conversation or its tools, every permitted tool stays reachable."""

import json
import sqlite3

import pytest
from harness import Call, HttpError, Provider, assert_each_extends, mcp_tool
from harness.slimmer import (
    BRIDGE,
    SEARCH,
    TODO,
    decisions,
    hermes_describe,
    hermes_search,
    readable,
    schemas_in,
    use,
)

ISSUE = "mcp__github__create_issue"
PICKS_LISTED = {"tool_slimmer.budgets.head": 3_000}


def assert_reachable(session, server, name=ISSUE):
    """Find the tool and run it, in one turn; return that turn's requests."""
    done = len(server.calls)
    turn = session.say("hmm", Call("find_tools", {"names": [name]}), use(name, {"title": "x"}), "Done.")
    assert name in readable(turn.requests[1])
    assert len(server.calls) == done + 1
    return turn.requests


@pytest.mark.sample("anthropic_messages-hermes-search")
def test_undo_retry_and_compaction(make_hermes, provider, api_mode, search):
    hermes = make_hermes(config={**search, "compression": {"protect_first_n": 0, "protect_last_n": 2}})
    github = hermes.add_catalog(40)["github"]
    provider.auxiliary = "The user said hello and filed an issue."
    session = hermes.session()
    [start] = session.say("hello", "Hi.").requests

    [asked] = session.say("open a github issue about the crash", "Which repository?").requests
    provider.script("Which one?")
    session.slash("/retry")
    assert provider.last is not asked and provider.last.extends(asked)
    session.slash("/undo")
    [other] = session.say("tell me a joke", "No.").requests
    assert other.extends(start) and ISSUE in readable(asked) and ISSUE not in readable(other)

    assert_reachable(session, github)
    for _ in range(6):
        last = session.say("thanks", "Welcome. " * 1500).requests[0]
    session.slash("/compress")
    [compacted] = session.say("file another github issue", "Which?").requests
    assert len(compacted.messages) < len(last.messages) and not compacted.calls
    assert ISSUE in readable(compacted)
    requests = [compacted, *assert_reachable(session, github)]
    session.slash("/branch")
    assert_each_extends([*requests, *session.say("thanks", "Welcome.").requests])


@pytest.mark.sample("chat_completions-hermes-search")
def test_subagents_cron_and_the_background_review(make_hermes, provider, api_mode, search):
    hermes = make_hermes(config=search)
    github = hermes.add_catalog(100)["github"]
    session = hermes.session()

    turn = session.cron("call `create_issue` with today's summary", Call(ISSUE, {"title": "cron"}), "Posted.")
    # The job's own words count, and the note that Hermes puts before them does not.
    first, *others = schemas_in(turn.requests[0].last_user_text)
    assert first == ISSUE and all("issue" in name for name in others) and len(turn.requests[0].tools) < 25

    def answer(request):
        is_child = request.last_user_text.startswith("the child's goal")
        steps = [Call("find_tools", {"names": [ISSUE]}), use(ISSUE, {"title": "child"})] if is_child else []
        return [*steps, "Done."][len(request.results) if is_child else 0]

    provider.default = answer
    session.say("hello", use("delegate_task", {"goal": "the child's goal"}))
    child = provider.wait_for(
        lambda request: "the child's goal" in request.last_user_text and len(request.results) == 2
    )
    assert ISSUE in readable(child) and len(child.tools) < 25
    assert "delegate_task" not in child.description("find_tools")
    assert [call["arguments"]["title"] for call in github.calls] == ["cron", "child"]

    reviewed = session.another()
    [parent] = reviewed.say("good evening", "Hello.").requests
    reviewed.eval(
        "agent._spawn_background_review(messages_snapshot=list(cli.conversation_history), review_memory=True)"
    )
    review = provider.wait_for(lambda request: "only call memory and skill" in request.last_user_text)
    assert review.tools == parent.tools and review.messages[0] == parent.messages[0]
    assert {"memory", "skill_manage", "skill_view", "skills_list"} <= readable(review)
    reviewed.wait_until("not any(t.name == 'bg-review' for t in __import__('threading').enumerate())")
    [later] = reviewed.say("remember that I like tea", "Noted.").requests
    assert later.extends(parent) and "skill_manage" not in readable(later)


@pytest.mark.sample("chat_completions-hermes-search", "codex_responses-plain")
def test_a_provider_fallback_carries_the_conversation_into_another_format(make_hermes, api_mode, search):
    hermes = make_hermes(config=search)
    github = hermes.add_catalog(40)["github"]
    with Provider() as other:
        hermes.add_fallback(
            other, "anthropic_messages" if api_mode == "chat_completions" else "chat_completions"
        )
        session = hermes.session()
        session.say("hello", "Hi.")
        before = session.say("open a github issue", use(ISSUE, {"title": "x"}), "Opened.").requests[-1]
        other.script(use(ISSUE, {"title": "y"}), "Opened.")
        session.say("and another", *[HttpError(401)] * (1 if api_mode != "bedrock_converse" else 3))

        assert other.requests[0].tool_names == before.tool_names
        assert ISSUE in readable(other.requests[0])
        assert [call.name for call in other.last.calls] == ["use_tool"] * 2
        assert len(github.calls) == 2


@pytest.mark.sample("anthropic_messages-plain", "chat_completions-hermes-search")
def test_mcp_tools_that_join_change_and_leave(make_hermes, provider, api_mode, search):
    hermes = make_hermes(config={**search, **PICKS_LISTED})
    hermes.add_catalog(40)
    paint, ring = (
        mcp_tool("paint_wall", "Paint a wall.", colour="The colour."),
        mcp_tool("ring_bell", "Ring the bell."),
    )
    house = hermes.add_mcp("house", [paint])
    session = hermes.session()

    def offer(*tools):
        generation = session.eval("from tools.registry import registry; registry._generation")
        house.set_tools(list(tools))
        names = [f"mcp__house__{tool['name']}" for tool in tools]
        session.wait_until(f"registry._generation > {generation} and all(map(registry.get_entry, {names}))")

    [first] = session.say("paint the wall", "Which colour?").requests
    assert "mcp__house__paint_wall" in first.tool_names
    offer(paint, ring)
    [joined] = session.say("hello", "Hi.").requests
    assert joined.extends(first) and "mcp__house__ring_bell" in joined.last_user_text
    assert_each_extends([joined, *assert_reachable(session, house, "mcp__house__ring_bell")])

    # Hermes passes on a changed schema only together with a change of names.
    offer(
        mcp_tool("sweep_floor", "Sweep the floor."),
        mcp_tool("paint_wall", "Paint a wall.", shade="The shade."),
        mcp_tool("ring_bell", "Ring the bell.", times="How often."),
    )
    [changed] = session.say("ring the bell", "How often?").requests
    assert changed.tool_names == first.tool_names
    assert "shade" in json.dumps(changed.tool("mcp__house__paint_wall"))
    assert "times" in schemas_in(changed.last_user_text)["mcp__house__ring_bell"]

    offer(mcp_tool("open_door", "Open the door."))
    done = len(house.calls)
    left, refused = session.say("continue", use("mcp__house__ring_bell", {"times": "2"}), "Gone.").requests
    assert "paint_wall" not in json.dumps(left.tools) and "ring_bell" not in json.dumps(left.tools)
    assert "no tool named" in refused.results[-1].text and len(house.calls) == done
    assert_reachable(session, house, "mcp__house__open_door")


@pytest.mark.sample("chat_completions")
def test_600_tools_on_a_128k_model_trigger_no_compaction(make_hermes, provider, api_mode):
    hermes = make_hermes(context_length=128_000)
    github = hermes.add_catalog(600)["github"]
    session = hermes.session()
    for message in ("hello", "what's the weather forecast?", "remind me at 7", "thanks"):
        session.say(message, "Fine.")
    assert_reachable(session, github)

    assert session.eval(
        "'tool_call' in agent.valid_tool_names and agent.context_compressor.compression_count == 0"
    )
    assert_each_extends(provider.requests)
    assert provider.last.usage.input < 16_000


def test_nothing_is_hidden_without_a_way_to_recover(make_hermes, search):
    hermes = make_hermes(config=search)
    hermes.add_catalog(40)
    session = hermes.session(toolsets="file,todo,memory,cronjob,github")
    [request] = session.say("hello", "Hi.").requests
    assert request.tools == session.eval("agent.tools") and "memory" in request.tool_names
    assert decisions(hermes)[0]["metrics"]["skip_reason"] == "no_recovery_tool"


def test_hermes_bridge_stays_when_its_catalog_cannot_be_read(make_hermes, provider):
    hermes = make_hermes(config=SEARCH)
    github = hermes.add_catalog(40)["github"]
    session = hermes.session()
    session.eval("from tool_slimmer.hermes_api import agent as api; api.calling_agent = lambda: None")
    through_hermes = Call("tool_call", {"name": ISSUE, "arguments": {"title": "x"}})
    steps = (
        Call("find_tools", {"names": ["skills_list"]}),
        use("skills_list", {}),
        through_hermes,
        use(ISSUE, {"title": "y"}),
    )
    requests = session.say("hello", *steps, "Done.").requests

    assert {"tool_search", "tool_describe", "tool_call", *BRIDGE} <= set(requests[0].tool_names)
    assert "skills_list" not in requests[0].tool_names and "skills_list" in readable(requests[1])
    assert len(github.calls) == 2
    assert_each_extends(requests)


def test_hermes_search_shows_no_excluded_tool_and_stays_where_ours_is_forbidden(make_hermes):
    hermes = make_hermes(config={**SEARCH, "tool_slimmer.disabled_tools": [ISSUE]})
    hermes.add_catalog(40)
    session = hermes.session()
    probes = [hermes_search("create issue"), hermes_describe(ISSUE)]
    found, described = session.say("hello", probes, "Done.").requests[-1].results
    assert "mcp__github" in found.text and f'"{ISSUE}"' not in found.text
    assert f"{ISSUE} is switched off" in described.text and "parameters" not in described.text

    hermes.configure({"tool_slimmer.disabled_tools": ["use_tool"]})
    assert "tool_call" in session.say("hello", "Hi.").requests[0].tool_names
    hermes.configure({"tool_slimmer": {"mode": "eager", "include_native_tools": False}})
    assert ISSUE in session.say("hello", "Hi.").requests[0].tool_names


def test_tools_from_behind_hermes_search_are_mended_for_strict_providers(make_hermes):
    hermes = make_hermes(config={**SEARCH, **PICKS_LISTED})
    properties = {"shade": {"description": "Has no type."}, "code": {"type": "string", "pattern": r"\d+"}}
    schema = {"type": "object", "properties": properties}
    hermes.add_mcp("house", [{**mcp_tool("paint_wall", "Paint a wall."), "inputSchema": schema}])
    session = hermes.session()

    def sent(request):
        return request.tool("mcp__house__paint_wall")["function"]["parameters"]["properties"]

    refusal = HttpError(400, "error parsing grammar: unknown escape at \\d")
    refused, retried = session.say("paint the wall", refusal, "Done.").requests
    assert sent(refused) == properties and sent(retried)["code"] == {"type": "string"}
    session.eval("agent.model = 'kimi-k2'")
    assert "type" in sent(session.say("thanks", "Welcome.").requests[0])["shade"]


def test_a_corrupt_or_locked_state_file_costs_no_turn(hermes, provider):
    database = hermes.home / "tool-slimmer" / "state.db"
    database.parent.mkdir()
    database.write_bytes(b"this is not a database" * 100)
    session = hermes.session()
    session.say("hello", "Hi.")
    assert [path.read_bytes()[:4] for path in database.parent.glob("state.db.corrupt-*")] == [b"this"]

    holder = sqlite3.connect(database, isolation_level=None)
    holder.execute("BEGIN EXCLUSIVE")
    session.say("make a checklist", use(TODO, {}), "Made.")
    session.say("thanks", "Welcome.")
    holder.close()
    assert "database is locked" in hermes.log
    assert TODO not in provider.last.tool_names and provider.last.calls[0].name == "use_tool"
    assert_each_extends(provider.requests)
