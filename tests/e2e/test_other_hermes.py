"""Hermes before 0.19 as released, and stand-ins for patched and later ones."""

import json

import pytest
from harness import Call, Search, Thinking, assert_each_extends
from harness.slimmer import BARE_HEAD, BRIDGE, CRONJOB, NO_SEARCH, PINS, SEARCH, WEB, decisions, readable, use

ROUTE = "from tool_slimmer.hermes_api import seams; seams.seam()"

#: What the older plugin's core patch does to Hermes: it offers a seam and calls it.
PATCH = """
import run_agent, tool_slimmer.hermes
from hermes_cli import plugins
selectors = []
class Context:
    def __getattr__(self, name):
        if name == {seam!r}:
            return selectors.append
        if name == "register_hook":
            return lambda hook, callback: selectors.append(callback) if hook == {seam!r} else None
        raise AttributeError(name)
if {seam!r} == "select_tool_schemas":
    plugins.VALID_HOOKS.add({seam!r})
tool_slimmer.hermes.route.register(Context())
build = globals().get("build", run_agent.AIAgent._build_api_kwargs)
def patched(self, messages):
    request = build(self, messages)
    chosen = selectors[0](
        user_message="", conversation_history=messages, schemas=request["tools"], model=self.model,
        platform=self.platform, session_id=self.session_id,
    )
    return {{**request, "tools": chosen or request["tools"]}}
run_agent.AIAgent._build_api_kwargs = patched
tool_slimmer.hermes.legacy.replace_senders = {replace}
len(selectors)
"""


def test_0_14_keeps_its_prefix_through_the_wrapper(make_hermes, provider, api_mode):
    hermes = make_hermes(install="0.14.0", config={"tool_slimmer.disabled_tools": ["memory"]})
    github, issue = hermes.add_catalog(40)["github"], hermes.mcp_name("github", "create_issue")
    session = hermes.session()
    [first] = session.say("hello", "Hi.").requests
    steps = (
        use(issue, {"title": "x"}),
        Call("find_tools", {"names": ["todo"]}),
        use("todo", {}),
        Call("memory"),
    )
    second, *_, last = session.say("open a github issue about the crash", *steps, "Done.").requests
    session.say("thanks", "Welcome.")

    assert first.tool_names == ["clarify", *PINS, *BRIDGE] and issue in readable(second)
    assert len(github.calls) == 1 and '"summary"' in last.results[-2].text
    assert "switched off" in last.results[-1].text
    assert_each_extends(provider.requests)
    assert len(decisions(hermes)) == len(provider.requests)
    assert session.eval(ROUTE) == "request_wrapper"


def test_0_14_keeps_approvals_the_other_modes_and_its_list_after_a_resume(make_hermes, provider):
    hermes = make_hermes(install="0.14.0", config={"tool_slimmer.always_include": []})
    (precious := hermes.workdir / "precious").mkdir()
    session = hermes.session()
    turn = session.say("hello", use("terminal", {"command": f"rm -rf {precious}"}), "Refused.")
    assert "terminal" not in turn.requests[0].tool_names
    assert turn.approvals == [f"rm -rf {precious}"] and precious.exists()
    [resumed] = hermes.chat("thanks", "Welcome.", resume=session.session_id).requests[:1]
    assert resumed.tools == turn.requests[-1].tools

    hermes.configure({"tool_slimmer.mode": "router"})
    provider.auxiliary = json.dumps({"toolsets": ["memory"], "confidence": 1})
    routed = session.another().say("hello", "Hi.").requests[-1]
    assert "memory" in routed.tool_names and "todo" not in routed.tool_names

    hermes.configure({"tool_slimmer.mode": "two_pass"})
    first, second = (
        hermes.session().say("hello", Call("tool_slimmer_hydrate_tools", {"tools": ["todo"]})).requests
    )
    assert second.tools == first.tools and "todo" in readable(second)


def test_0_14_defers_tools_under_its_own_oauth_prefix(make_hermes, provider):
    settings = {"mode": "anthropic_tool_search", "anthropic": {"tool_search_supported": True}}
    hermes = make_hermes("anthropic_messages", install="0.14.0", config={"tool_slimmer": settings})
    github, issue = hermes.add_catalog(40)["github"], "mcp_mcp_github_create_issue"
    session = hermes.session()
    session.say("hello", "Hi.")
    other = session.another()
    other.eval("cli._init_agent(); cli.agent._is_anthropic_oauth = True")
    reply = [Thinking(), Search("issue", [issue]), Thinking("Got it."), Call(issue, {"title": "x"})]
    first, second = other.say("hello", reply, "Filed.").requests

    assert issue in first.deferred_names and "mcp_terminal" not in first.deferred_names
    assert len(github.calls) == 1 and second.extends(first)
    assert [item.kind for item in second.messages[1:5]] == ["thinking", "search", "thinking", "call"]


def test_a_schema_selector_grows_the_list_where_the_senders_cannot_be_wrapped(make_hermes):
    hermes = make_hermes(install="0.14.0")
    session = hermes.session()
    session.eval("from tool_slimmer.hermes_api.seams import replace_senders")
    for seam, replace in [
        ("register_schema_selector", "None"),
        ("register_tool_schema_selector", "None"),
        ("select_tool_schemas", "None"),
        ("select_tool_schemas", "replace_senders"),
    ]:
        assert session.eval(PATCH.format(seam=seam, replace=replace)) == 1
        first, found = session.another().say("hello", Call("find_tools", {"names": ["todo"]}), "Hi.").requests
        assert first.tool_names[: len(BARE_HEAD)] == BARE_HEAD and "todo" in readable(found)
        assert ("todo" in found.tool_names) == (replace == "None")


@pytest.mark.parametrize(
    ("mode", "config"), [("chat_completions", SEARCH), ("anthropic_messages", NO_SEARCH)]
)
def test_0_17_keeps_its_prefix_through_the_middleware(make_hermes, provider, mode, config):
    hermes = make_hermes(mode, install="0.17.0", config=config)
    github, issue = hermes.add_catalog(40)["github"], hermes.mcp_name("github", "create_issue")
    session = hermes.session()
    [first] = session.say("hello", "Hi.").requests
    steps = use(issue, {"title": "x"}), Call("find_tools", {"names": ["todo"]}), use("todo", {}), "Done."
    requests = session.say("open a github issue about the crash", *steps).requests

    assert first.tool_names == BARE_HEAD + BRIDGE and issue in readable(requests[0])
    assert len(github.calls) == 1 and '"summary"' in requests[-1].results[-1].text
    assert_each_extends(provider.requests)
    assert session.eval(ROUTE) == "llm_execution_middleware"


#: Gives 0.19 the traits read in later source: a built-in tool behind the search, a `tool_call` that takes
#: `calls`, a cache marker on the last tool, and another name for `memory` under OAuth.
LATER = """
import model_tools, run_agent
from tools import tool_search
assemble, resolve = model_tools.get_tool_definitions, tool_search.resolve_underlying_call
def definitions(*scope, **options):
    tools = assemble(*scope, **options)
    is_whole = options.get("skip_tool_search_assembly")
    return [tool for tool in tools if is_whole or tool["function"]["name"] != "cronjob"]
model_tools.get_tool_definitions = run_agent.get_tool_definitions = definitions
tool_search.resolve_underlying_call = lambda arguments: resolve(*arguments["calls"])
build = run_agent.AIAgent._build_api_kwargs
def later(self, messages):
    request = build(self, messages)
    *tools, call = request["tools"]
    tools = [{**tool, "name": tool["name"].replace("memory", "context_notes")} for tool in tools]
    schema = {"type": "object", "properties": {"calls": {"type": "array"}}}
    call = {**call, "input_schema": schema, "cache_control": {"type": "ephemeral"}}
    return {**request, "tools": [*tools, call], "system": "You are an agent."}
run_agent.AIAgent._build_api_kwargs = later
cli._init_agent()
cli.agent._is_anthropic_oauth = True
"""


def test_the_traits_of_later_hermes_are_understood(make_hermes, provider):
    hermes = make_hermes("anthropic_messages", config={**SEARCH, "tool_slimmer.always_include": ["memory"]})
    github = hermes.add_catalog(40)["github"]
    session = hermes.session()
    session.say("hello", "Hi.")
    later = session.another()
    later.eval(LATER)
    steps = Call("mcp__find_tools", {"names": ["cronjob"]}), use("mcp__github__create_issue", {"title": "x"})
    first, found, last = later.say("hello", *steps, "Done.").requests

    assert first.tool_names == [f"mcp__{name}" for name in ("clarify", "context_notes", *WEB, *BRIDGE)]
    assert ["cache_control" in tool for tool in first.tools] == [False] * (4 + len(WEB)) + [True]
    assert CRONJOB in readable(found) and len(github.calls) == 1
    assert "tool_call" not in json.dumps(last.body["messages"])
    assert_each_extends([first, found, last])
