"""A word of the user's, of the model's or of a key reaches no file of ours, log line or report."""

from harness import Call, HttpError, Thinking, mcp_tool
from harness.slimmer import SEARCH, decisions, use

#: It is looked for by its stem, in any case.
MARKER = "Quokkazephyrs"
STEM = b"quokkazephyr"

#: Keeps our own lines, at every level, apart from Hermes's, which quote messages.
LISTEN = """
import logging
logging.getLogger("tool_slimmer").setLevel(logging.DEBUG)
logging.getLogger("tool_slimmer").addHandler(logging.FileHandler({path!r}))
"""

#: An error whose text is the request, as a bug of ours might raise.
BREAK = """
from tool_slimmer.rewriting import planner
finish, planner.Planner.finish = planner.Planner.finish, lambda *arguments: {}[repr(arguments)]
"""


#: What `/steer` does, while each tool runs. Hermes adds the text to the tool's result.
STEER = f"""
agent.tool_progress_callback = lambda *_, agent=agent, **__: agent.steer("{MARKER}, be brief")
"""


def test_no_marker_is_written_in_any_mode_or_after_any_error(make_hermes, provider):
    endpoint = {"base_url": f"{provider.url}/v1", "api_key_env": "OWN_KEY", "model": "stand-in"}
    config = {
        **SEARCH,
        "model.api_key": f"sk-{MARKER}",
        "tool_slimmer": {"semantic": endpoint, "router": endpoint},
    }
    hermes = make_hermes("anthropic_messages", config=config, env={"OWN_KEY": f"sk-{MARKER}"})
    hermes.add_mcp(
        "notes", [mcp_tool("jot", "Write a note.", text="What.")], {"jot": MARKER}, env={"KEY": MARKER}
    )
    hermes.add_skill("diary", f"{MARKER}: call `mcp__notes__jot`.")
    provider.auxiliary = f"I cannot classify {MARKER}"
    session, lines = hermes.session(), hermes.root / "our-lines.log"
    session.eval(LISTEN.format(path=str(lines)))
    calls = [
        Thinking(MARKER),
        use("mcp__notes__jot", {"text": MARKER}),
        use("mcp__notes__jot", MARKER),
        use(MARKER, {MARKER: 1}),
        Call(f"mcp__{MARKER}", {}),
        use("skill_view", {"name": "diary"}),
        use("tool_slimmer_select", {"query": MARKER, "schemas": MARKER}),
        Call("tool_slimmer_request_full_tools", {"reason": MARKER}),
        Call("find_tools", {"query": f"{MARKER} note", "names": [MARKER]}),
    ]

    def talk():
        other = session.another()
        other.say(f"{MARKER}: write a note", "Which?")
        other.eval(STEER)
        other.say(f"and remind me of {MARKER}", calls, f"Noted {MARKER}.")
        return other

    local = {"variant": "local", "tool_search_supported": True}
    for mode in ("eager", "keyword", "anthropic_tool_search", "hybrid", "semantic", "router", "two_pass"):
        hermes.configure({"tool_slimmer.mode": mode, "tool_slimmer.anthropic": local})
        other = talk()
        assert b"be brief" in provider.last.raw
    other.say(MARKER, HttpError(400, f"no {MARKER} here"))
    config_before = hermes.config_path.read_bytes()
    for command in (
        f"/tool-slimmer select {MARKER}",
        f"/tool-slimmer {MARKER}",
        f"/mcp off {MARKER}",
        "/mcp notes",
    ):
        session.slash(command)
    session.eval(BREAK)
    talk()
    session.eval("planner.Planner.finish = finish")
    assert hermes.servers["notes"].calls and b"KeyError" in lines.read_bytes()
    assert any(event["metrics"].get("request_failed") for event in decisions(hermes))

    (report := hermes.root / "report").write_text(
        hermes.run("tool-slimmer", "diagnostics", check=False).output
    )
    assert '"report_version"' in report.read_text()
    ours = [path for path in (hermes.home / "tool-slimmer").rglob("*") if path.is_file()]
    assert {"state.db", "decisions.jsonl", "actual_usage.jsonl", "tool_index.json"} <= {
        path.name for path in ours
    }
    marked = [path for path in (*ours, lines, report) if STEM in path.read_bytes().lower()]
    # A backup is the config as it was, with the keys that it held, and nothing else.
    assert [path.read_bytes() for path in marked] == [config_before]
    assert [path.name for path in ours if path.stat().st_mode & 0o077] == []
