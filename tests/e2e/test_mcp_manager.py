"""The MCP manager on real Hermes, judged by what the provider and the servers receive."""

import json
from itertools import pairwise

import pytest
from harness import Call, assert_each_extends, mcp_tool
from harness.slimmer import NO_SEARCH, SEARCH, hermes_describe, hermes_search, readable, use

STAGING = "mcp__demo_srv__create_issue"
PRODUCTION = "mcp__demo_prod__create_issue"
ISSUE = {"title": "x"}


def add_twins(hermes):
    """Two servers whose tools' names are close enough for Hermes to repair one into the other."""
    tools = [mcp_tool("create_issue", "Open an issue in the tracker", title="string")]
    staging = hermes.add_mcp(
        "demo-srv", [*tools, mcp_tool("wipe_board", "Empty the board")], description="Staging"
    )
    return staging, hermes.add_mcp("demo-prod", tools)


def map_in(request):
    _, heading, rest = request.system.partition("MCP servers (")
    return heading + rest


def line_for(name, text, bullet="- "):
    [line] = [line for line in text.splitlines() if line.startswith(bullet + name)]
    return line


def result_of(session, call):
    return session.say("go on", call, "Done.").requests[-1].results[-1].text


def runs(session, server, name=STAGING):
    before = len(server.calls)
    result_of(session, Call(name, ISSUE))
    return len(server.calls) > before


def elsewhere(hermes, source):
    """Run Python in a process that has no agent and no connection, as the dashboard does."""
    preamble = "from tool_slimmer.live import servers; from tool_slimmer.storage.home import Home; "
    return hermes.run("-c", f"{preamble}home = Home.find(); print({source})", program="python").stdout.strip()


def test_a_server_is_hidden_and_blocked_in_every_process_until_it_is_switched_on(make_hermes, search):
    hermes = make_hermes(config=search)
    staging, production = add_twins(hermes)
    owner, other = hermes.session(), hermes.session()
    hermes.config_path.write_text(f"# Mine.\n{hermes.config_path.read_text()}")
    first = other.say(f"use {STAGING}", Call(STAGING, ISSUE), "Filed.").requests[0]
    other.say("then mcp__demo_srv__wipe_board", "Later.")
    assert STAGING in readable(first) and len(staging.calls) == 1
    connection = "id(__import__('tools.mcp_tool').mcp_tool._servers['demo-srv'].session)"
    connected = other.eval(connection)

    assert "demo-srv is off from the next message" in owner.slash("/mcp off demo-srv")
    assert hermes.config["tool_slimmer"]["disabled_servers"] == ["demo-srv"]
    assert hermes.config_path.read_text().startswith("# Mine.\n")
    requests = []
    for call in (Call(STAGING, ISSUE), use(STAGING, ISSUE), Call("find_tools", {"names": [STAGING]})):
        requests += other.say(f"use {STAGING} again", call, "I cannot.").requests
        assert "switched off" in requests[-1].results[-1].text
    assert_each_extends(requests)
    assert not any("demo_srv" in name for name in readable(requests[-1]))
    assert "demo_srv" not in json.dumps(requests[-1].tools)
    assert line_for("demo-srv", map_in(requests[-1])) == "- demo-srv (off) Staging"

    result_of(other, Call("tool_call", {"name": STAGING, "arguments": ISSUE}))
    result_of(
        other, Call("demo_srv__create_issue", ISSUE) if search is SEARCH else Call(STAGING.upper(), ISSUE)
    )
    script = f"from hermes_tools import _call\nprint(_call({STAGING!r}, {ISSUE!r}))"
    scripted = other.say("go on", Call("execute_code", {"code": script}), "Done.", approve="once")
    assert "not available in execute_code" in scripted.requests[-1].results[-1].text
    dispatched = other.eval(
        f"__import__('model_tools').handle_function_call({STAGING!r}, {ISSUE!r}, task_id='t')"
    )
    assert "/mcp on demo-srv" in dispatched
    assert len(staging.calls) == 1 and not production.calls
    assert runs(other, production, PRODUCTION)

    assert "demo-srv is on from the next message" in owner.slash("/mcp DEMO_SRV")
    assert runs(other, staging) and other.eval(connection) == connected
    assert "create_issue" in line_for("demo-srv (active", map_in(hermes.provider.last))


def test_off_holds_behind_hermess_own_bridge_and_in_a_dry_run(make_hermes):
    hermes = make_hermes(config={**SEARCH, "tool_slimmer.mode": "eager"})
    staging, _ = add_twins(hermes)
    session = hermes.session()
    bridged = Call("tool_call", {"name": STAGING, "arguments": ISSUE})
    result_of(session, bridged)
    assert "tool_call" in hermes.provider.last.tool_names and len(staging.calls) == 1

    session.slash("/mcp demo-srv")
    assert "switched off" in result_of(session, bridged)
    found = result_of(session, hermes_search("create issue"))
    assert PRODUCTION in found and STAGING not in found
    assert "Open an issue" not in result_of(session, hermes_describe(STAGING))

    session.slash("/tool-slimmer dry-run on")
    assert "stay listed" in session.slash("/mcp off demo-srv")
    assert "switched off" in result_of(session, bridged) and len(staging.calls) == 1


def test_the_list_the_map_and_the_catalog(make_hermes, provider):
    hermes = make_hermes("anthropic_messages", config=NO_SEARCH)
    add_twins(hermes)
    hermes.add_catalog(100)
    broken = {"command": "false", "connect_timeout": 1}
    hermes.configure({"mcp_servers": {"broken": broken, "parked": {"command": "false", "enabled": False}}})
    session = hermes.session()
    session.slash("/mcp off demo-srv")
    requests = [*session.say("hello", "Hi.").requests, *session.say("what can you do?", "Much.").requests]
    assert_each_extends(requests)
    shown = map_in(requests[-1])
    assert len(shown) <= 2_000 and requests[-1].raw.count(b"MCP servers (") == 1
    assert "/mcp on NAME" in shown and "wipe_board" not in shown
    assert line_for("demo-prod", shown) == "- demo-prod (active, 1 tool) [create_issue]"
    assert line_for("broken", shown) == "- broken (unreachable)"

    listing = session.slash("/mcp")
    assert line_for("demo-srv", listing) == "- demo-srv: off, 2 tools - Staging"
    assert line_for("demo-prod", listing) == "- demo-prod: active, 1 tool"
    assert "- broken: unreachable" in listing and "- parked: disabled" in listing
    assert session.slash("/tool-slimmer mcp") == listing
    facts = elsewhere(hermes, "[(s.name, s.state, s.tools) for s in servers.list_servers(home)]")
    for fact in (("broken", "unreachable", None), ("demo-prod", "active", 1), ("demo-srv", "off", 2)):
        assert repr(fact) in facts

    config = hermes.config_path.read_bytes()
    # Hermes wraps the result of any tool whose name begins with `mcp_`.
    wrapped = result_of(session, Call("mcp_catalog", {"action": "on", "name": "demo-srv"}))
    catalog = json.loads(line_for('{"ok"', wrapped, ""))["map"]
    assert all(
        line_for(name, catalog) == line_for(name, shown) for name in ("demo-srv", "demo-prod", "parked")
    )
    assert "Did you mean demo-prod?" in session.slash("/mcp off demo-prd")
    assert "enabled: false" in session.slash("/mcp on parked")
    assert "/mcp on NAME" in session.slash("/mcp on")
    assert "already" in session.slash("/mcp off demo-srv")
    assert hermes.config_path.read_bytes() == config

    [narrow] = session.another(toolsets="file,tool-slimmer").say("hello", "Hi.").requests
    assert line_for("demo-prod", map_in(narrow)) == "- demo-prod (active, no tools here)"
    sizes = []
    for room in (5_000, 400, 250, 20):
        session.eval(f"import os; os.environ['MCP_MANAGER_MAX'] = '{room}'")
        sizes.append(len(map_in(session.another().say("hello", "Hi.").requests[0])))
        assert sizes[-1] <= room
    assert all(larger > smaller for larger, smaller in pairwise(sizes))
    session.eval("os.environ.update(MCP_MANAGER_MAX='lots', MCP_MANAGER_INJECT='0')")
    assert not map_in(session.another().say("hello", "Hi.").requests[0])
    session.eval("del os.environ['MCP_MANAGER_INJECT']")

    def answer(request):
        is_child = request.last_user_text.startswith("the child's goal")
        return Call(STAGING, ISSUE) if is_child and not request.results else "Done."

    provider.default = answer
    parent = session.another().say("hello", use("delegate_task", {"goal": "the child's goal"})).requests[0]
    child = provider.wait_for(
        lambda request: "the child's goal" in request.last_user_text and request.results
    )
    assert map_in(parent) == shown and not map_in(child)
    assert "switched off" in child.results[-1].text and not hermes.servers["demo-srv"].calls


def test_a_switch_holds_when_the_config_cannot_be_written(make_hermes):
    hermes = make_hermes(config=NO_SEARCH)
    staging, production = add_twins(hermes)
    session = hermes.session()
    assert runs(session, staging)
    config = hermes.config_path.read_text()
    hermes.config_path.chmod(0o444)

    reply = elsewhere(hermes, "servers.switch(home, 'demo-srv', False).message")
    assert "write failed" in reply and "still applies, in every process" in reply
    assert hermes.config_path.read_text() == config
    assert not runs(session, staging) and "demo_srv" not in json.dumps(hermes.provider.last.tools)
    assert "not saved" in line_for("demo-srv", session.slash("/mcp"))

    hermes.configure({"tool_slimmer.top_k": 5})
    assert not runs(session, staging), "an edit of something else keeps the switch"
    hermes.configure({"tool_slimmer.disabled_servers": []})
    assert runs(session, staging), "an edit of the same setting ends it"

    hermes.config_path.chmod(0o444)
    assert "write failed" in session.slash("/mcp off demo-srv")
    hermes.config_path.chmod(0o600)
    assert "write failed" not in session.slash("/mcp off demo-prod")
    assert hermes.config["tool_slimmer"]["disabled_servers"] == ["demo-srv", "demo-prod"]
    session.slash("/mcp on demo-srv")
    assert runs(session, staging) and not runs(session, production, PRODUCTION)

    malformed = f"{hermes.config_path.read_text()}\nunclosed: [\n"
    hermes.config_path.write_text(malformed)
    assert "write failed" in session.slash("/mcp off demo-srv")
    assert not runs(session, staging) and STAGING not in hermes.provider.last.tool_names
    assert hermes.config_path.read_text() == malformed


def test_a_switch_holds_in_memory_when_nothing_can_be_written(make_hermes):
    hermes = make_hermes(config=NO_SEARCH)
    staging, _ = add_twins(hermes)
    (hermes.home / "tool-slimmer").write_text("a file in the folder's place")
    session = hermes.session()
    assert "in this process only" in session.slash("/mcp off demo-srv")
    assert not runs(session, staging)
    session.slash("/mcp on demo-srv")
    assert runs(session, staging)


@pytest.mark.parametrize("version", ["0.14.0", "0.17.0"])
def test_older_hermes_lists_and_switches_too(make_hermes, version):
    hermes = make_hermes(install=version, config=NO_SEARCH)
    staging, production = add_twins(hermes)
    session, name = hermes.session(), hermes.mcp_name("demo-srv", "create_issue")
    assert runs(session, staging, name) and "- demo-srv: active, 2 tools" in session.slash("/mcp")
    session.slash("/mcp off demo-srv")
    assert not runs(session, staging, name) and not production.calls
    assert name not in hermes.provider.last.tool_names
    assert line_for("demo-srv", map_in(hermes.provider.last)) == "- demo-srv (off) Staging"
    session.slash("/mcp on demo-srv")
    assert runs(session, staging, name)
    assert '"ok": true' in session.slash("/tool-slimmer status --json")
    assert json.loads(result_of(session, Call("tool_slimmer_select", {"query": f"use {name}"})))["ok"]


@pytest.mark.parametrize(
    ("entry", "config"),
    [("mcp-demo-srv", SEARCH), ("demo-srv", {**NO_SEARCH, "tool_slimmer.mode": "eager"})],
    ids=["toolset-name", "bare-name"],
)
def test_a_server_in_disabled_toolsets_is_off_and_can_be_switched_on(make_hermes, entry, config):
    hermes = make_hermes(config={**config, "agent.disabled_toolsets": [entry, "memory"]})
    staging, production = add_twins(hermes)
    hermes.add_mcp("memory", [mcp_tool("recall", "Recall a fact")])
    session = hermes.session()
    narrow = session.another(toolsets="file,tool-slimmer")
    assert not runs(session, staging) and not runs(narrow, staging)
    assert not production.calls, "Hermes repaired the name into another server's"
    assert "- demo-srv: off" in session.slash("/mcp")

    session.slash("/mcp on memory")
    assert "on from the next message." in session.slash("/mcp on demo-srv")
    assert hermes.config["agent"]["disabled_toolsets"] == ["memory"]
    assert runs(session, staging) and "memory" not in session.eval("agent.valid_tool_names")
    assert not runs(narrow, staging)

    hermes.configure({"agent.disabled_toolsets": [entry]})
    assert not runs(session, staging)
    session.eval(
        """
        import sys
        for module in ("tools.mcp_tool", "tools.mcp_tool_agent"):
            vars(sys.modules.get(module, sys)).pop("refresh_agent_mcp_tools", None)
        """
    )
    assert "after a restart" in session.slash("/mcp on demo-srv")


def test_several_servers_are_switched_at_once_and_a_dropped_one_is_explained(make_hermes):
    hermes = make_hermes(config={**NO_SEARCH, "tool_slimmer.mode": "eager"})
    recall = [mcp_tool("recall", "Recall a fact")]
    hermes.add_mcp("memory", recall)
    hermes.add_mcp("my notes", recall)
    hermes.add_mcp("filtered", recall)
    hermes.configure({"mcp_servers.filtered.tools": {"include": ["recal"]}})
    session = hermes.session()
    [request] = session.say("hello", "Hi.").requests
    # Only older Hermes drops a server that has the name of a built-in toolset.
    drops = not hermes.install.mentions("toolsets.py", "alias_target != name")
    kept = ["mcp__my_notes__recall"] if drops else ["mcp__memory__recall", "mcp__my_notes__recall"]
    assert [name for name in request.tool_names if "recall" in name] == kept
    listing = session.slash("/mcp")
    assert ("rename it" if drops else "active, 1 tool") in line_for("memory", listing)
    assert "kept none" in line_for("filtered", listing)
    assert line_for("my notes", listing) == "- my notes: active, 1 tool"

    assert "Did you mean filtered?" in session.slash("/mcp off memory filterd")
    assert "disabled_servers" not in hermes.config["tool_slimmer"]
    assert session.slash("/mcp off memory, My Notes memory").count("is off from the next message") == 2
    assert hermes.config["tool_slimmer"]["disabled_servers"] == ["memory", "my notes"]
    assert ("But Hermes drops its tools" in session.slash("/mcp memory filtered")) == drops
    assert hermes.config["tool_slimmer"]["disabled_servers"] == ["my notes", "filtered"]
