"""Real Hermes sends fewer tools, loses none, and is never stopped by a failure of ours."""

import json

import pytest
from harness import Call, Thinking, assert_each_extends
from harness.slimmer import BRIDGE, CRONJOB, NO_SEARCH, PINS, TODO, WEB, decisions, readable

MESSAGE = "search this repo for MCP registration code"

#: Makes every call into the component trap from now on, by leaving it no fuel.
STARVE = "from tool_slimmer.binding import calls; calls.FUEL, calls.FUEL_A_BYTE = 2000, 0"


@pytest.mark.sample("codex_responses")
def test_a_request_shrinks_and_keeps_the_pins(make_hermes, api_mode):
    plain, slimmed = make_hermes(config=NO_SEARCH, plugins=[]), make_hermes(config=NO_SEARCH)
    plain.add_catalog(40)
    slimmed.add_catalog(40)
    [before], [after] = (
        plain.session().say(MESSAGE, "Done.").requests,
        slimmed.chat(MESSAGE, "Done.").requests,
    )

    assert sum(name.startswith("mcp_") for name in before.tool_names) >= 40
    assert after.tool_bytes <= 0.45 * before.tool_bytes
    assert set(PINS) <= set(after.tool_names)
    kept = after.tool_names[: -len(BRIDGE)]
    assert after.tool_names == [name for name in before.tool_names if name in kept] + BRIDGE
    assert all(after.tool(name) == before.tool(name) for name in kept)

    [event] = decisions(slimmed)
    assert event["metrics"]["selected"] == after.tool_names
    # The map of MCP servers, in the system prompt, counts against the saving.
    server_map = after.system.rpartition("\n\n")[2]
    assert "github" in server_map
    sent = after.tool_bytes + len(server_map)
    assert event["metrics"]["schema_bytes_after"] == pytest.approx(sent, rel=0.02)
    assert "registration" not in json.dumps(event)


@pytest.mark.sample("codex_responses-0.17.0", "bedrock_converse-None")
@pytest.mark.parametrize("install", ["0.17.0", None])
def test_a_hidden_tool_runs_and_approvals_still_apply(make_hermes, api_mode, install):
    hermes = make_hermes(
        config={**NO_SEARCH, "tool_slimmer": {"always_include": [], "ambient_tools": []}}, install=install
    )
    github = hermes.add_catalog(40)["github"]
    precious = hermes.workdir / "precious"
    precious.mkdir()
    create_issue = hermes.mcp_name("github", "create_issue")
    calls = Call(create_issue, {"title": "x"}), Call("terminal", {"command": f"rm -rf {precious}"})

    turn = hermes.session().say("hello", *calls, "Done.")

    assert turn.requests[0].tool_names == ([] if install else WEB) + BRIDGE
    assert [call["name"] for call in github.calls] == ["create_issue"]
    assert turn.approvals == [f"rm -rf {precious}"]
    assert precious.exists()
    assert [event["metrics"].get("missed") for event in decisions(hermes)] == [
        [create_issue],
        ["terminal"],
        None,
    ]


def test_toolsets_that_hermes_leaves_out_never_appear(make_hermes, search):
    hermes = make_hermes(config={**search, "agent.disabled_toolsets": ["cronjob", "github"]})
    github = hermes.add_catalog(40)["github"]
    create_issue = hermes.mcp_name("github", "create_issue")
    probes = (
        Call("find_tools", {"query": "schedule a job or create an issue"}),
        Call("tool_slimmer_request_full_tools", {}),
        "Done.",
    )
    session = hermes.session()
    for request in session.say("remind me daily to file an issue", *probes).requests:
        assert CRONJOB not in request.tool_names
        assert "mcp__github" not in json.dumps(request.body)
        assert CRONJOB not in readable(request)

    narrow = session.another(toolsets="file,todo,memory,tool-slimmer")
    forbidden = Call("use_tool", {"name": create_issue, "arguments": {"title": "x"}})
    turn = narrow.say("run ls in the terminal", forbidden, *probes)
    allowed = {*PINS, *BRIDGE, "mcp_catalog", TODO, "memory"} - {"terminal"}
    for request in turn.requests:
        assert {name for name in request.tool_names if not name.startswith("tool_slimmer_")} <= allowed
    assert "is switched off" in turn.requests[1].results[0].text
    assert not github.calls


def test_exclusions_use_the_registrys_toolsets_and_profiles(make_hermes, provider):
    settings = {"disabled_toolsets": ["todo"], "profiles": {"chat": {"always_exclude": "terminal"}}}
    hermes = make_hermes(config={"tool_slimmer": settings})
    touch = Call("terminal", {"command": "touch made"})
    session = hermes.session()
    turn = session.say("add a todo", Call("tool_slimmer_request_full_tools", {}), touch, "Done.")

    assert CRONJOB in turn.requests[-1].tool_names
    assert not {TODO, "terminal"} & {name for request in turn.requests for name in request.tool_names}
    assert "switched off" in turn.requests[-1].results[-1].text

    def is_child(request):
        return request.last_user_text.startswith("the child's goal")

    provider.default = lambda request: touch if is_child(request) and not request.results else "Done."
    session.say("pass it on", Call("delegate_task", {"goal": "the child's goal"}))
    child = provider.wait_for(lambda request: is_child(request) and request.results)
    assert "terminal" not in child.tool_names and "switched off" in child.results[0].text
    assert not (hermes.workdir / "made").exists()


def test_a_corrupt_component_fails_open_without_the_excluded_tools(make_hermes, tmp_path):
    (corrupt := tmp_path / "selector.wasm").write_bytes(b"\0asm not a component")
    hermes = make_hermes(
        config={**NO_SEARCH, "tool_slimmer.disabled_tools": [TODO]},
        env={"TOOL_SLIMMER_COMPONENT": str(corrupt)},
    )
    turn = hermes.chat(MESSAGE, Call(TODO, {}), "Done.")

    assert turn.text == "Done."
    assert {CRONJOB, "memory", *PINS} <= set(turn.requests[0].tool_names)
    assert TODO not in turn.requests[0].tool_names
    assert "switched off" in turn.requests[1].results[0].text
    assert "selector.wasm cannot be loaded" in hermes.log
    assert "selector.wasm cannot be loaded" in decisions(hermes)[0]["metrics"]["error"]


@pytest.mark.sample("anthropic_messages-hermes-search", "bedrock_converse-plain")
def test_a_trap_costs_no_turn_and_a_fresh_instance_follows(make_hermes, api_mode, search):
    hermes = make_hermes(config={**search, "tool_slimmer.disabled_tools": ["write_file"]})
    session = hermes.session()
    thinking = [Thinking()] if api_mode in ("anthropic_messages", "bedrock_converse") else []
    session.say("hello", [*thinking, "Hi."])
    [slim] = session.say("remind me at 7 daily", [*thinking, "When?"]).requests
    session.eval(STARVE)
    write = Call("write_file", {"path": str(note := hermes.workdir / "note.txt"), "content": "x"})
    read = Call("terminal", {"command": "echo milk"})
    turn = session.say("make a note", [*thinking, write], [*thinking, read], [*thinking, "Done."])
    assert turn.text == "Done." and not note.exists() and "milk" in turn.requests[-1].results[-1].text
    assert not {*BRIDGE, "write_file"} & set(turn.requests[0].tool_names)
    assert {CRONJOB, "tool_search"} & set(turn.requests[0].tool_names)
    assert "ran out of time" in hermes.log
    assert decisions(hermes)[-1]["metrics"]["fallback"] == "original"

    session.eval("calls.FUEL = 10**10")
    [request] = session.say("thanks", "Welcome.").requests
    assert "error" not in decisions(hermes)[-1]["metrics"]
    assert_each_extends([slim, request])


def test_a_bad_setting_fails_open_or_sends_only_the_pins(make_hermes):
    hermes = make_hermes(config={**NO_SEARCH, "tool_slimmer.top_k": "many"})
    session = hermes.session()
    [request] = session.say(MESSAGE, "Done.").requests
    assert {CRONJOB, "memory", TODO} <= set(request.tool_names)
    assert 'top_k must be a whole number, 0 or more, not "many"' in hermes.log

    hermes.configure({"tool_slimmer.fail_open": False})
    [request] = session.say(MESSAGE, "Done.").requests
    assert request.tool_names == PINS
    assert "ERROR" in next(line for line in hermes.log.splitlines() if "FAILED" in line)


@pytest.mark.parametrize("setting", [{"dry_run": True}, {"enabled": False}], ids=str)
def test_a_dry_run_or_a_disabled_plugin_changes_no_request(make_hermes, setting):
    hermes = make_hermes(config={**NO_SEARCH, "tool_slimmer": {**setting, "disabled_tools": [TODO]}})
    session = hermes.session()
    session.say("hello", "Hi.")
    turn = session.say("remind me at 7 daily", Call(TODO, {}), "Done.")

    assert turn.requests[-1].tools == session.eval("agent.tools")
    assert turn.requests[-1].last_user_text == "remind me at 7 daily"
    assert "switched off" in turn.requests[-1].results[0].text
    logged = [event["context"]["dry_run"] for event in decisions(hermes)]
    assert logged == ([True] * 3 if "dry_run" in setting else [])


def test_loading_the_plugin_imports_nothing_heavy(hermes):
    script = (
        "import sys; from unittest.mock import Mock; import tool_slimmer.hermes as plugin;"
        "plugin.register(Mock());"
        "print([name for name in ('wasmtime', 'sqlite3', 'ruamel', 'rich', 'numpy') if name in sys.modules])"
    )
    assert hermes.run("-c", script, program="python").stdout.strip() == "[]"
