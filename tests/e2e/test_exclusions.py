"""No switch, profile or subagent lifts an exclusion, and no cap costs a turn, on real Hermes."""

from harness import Call
from harness.slimmer import SEARCH


def test_an_excluded_tool_stays_blocked_while_slimming_is_off(make_hermes):
    hermes = make_hermes(config={"tool_slimmer.disabled_tools": ["write_file"]})
    write = Call("write_file", {"path": str(note := hermes.workdir / "note.txt"), "content": "x"})
    session = hermes.session()
    session.slash("/tool-slimmer dry-run on")
    for change in ({}, {"tool_slimmer.profiles": {"cli": {"enabled": False}}}):
        hermes.configure(change)
        request = session.say("write a note", write, "Done.").requests[-1]
        assert "write_file" in request.tool_names and "switched off" in request.results[-1].text
    assert not note.exists()


def test_a_subagents_profile_lies_over_its_parents(make_hermes, provider):
    profiles = {
        "cli": {"disabled_tools": ["write_file"]},
        "subagent": {"always_include": ["write_file", "patch"]},
    }
    hermes = make_hermes(config={"tool_slimmer.profiles": profiles})
    write = Call("write_file", {"path": str(note := hermes.workdir / "note.txt"), "content": "x"})

    def is_subagent(request):
        return "Write the note" in request.messages[0].text

    provider.default = lambda request: write if is_subagent(request) and not request.results else "Done."
    hermes.session().say("hand it over", Call("delegate_task", {"goal": "Write the note"}))
    request = provider.wait_for(lambda request: is_subagent(request) and request.results)
    assert "patch" in request.tool_names and not {"write_file", "terminal"} & set(request.tool_names)
    assert "switched off" in request.results[0].text and not note.exists()


def test_all_tools_arrive_until_an_endpoint_shows_that_it_has_a_cap(make_hermes, provider):
    hermes = make_hermes(config=SEARCH)
    hermes.add_catalog(200)
    session, everything = hermes.session(), Call("tool_slimmer_request_full_tools")
    assert len(session.say("hello", everything, "Done.").requests[-1].tools) > 220

    provider.expect_rejection("too_many_tools")
    capped = session.another()
    capped.eval("cli._init_agent(); cli.agent.model = 'capped'")
    turn = capped.say("hello", everything, "Done.")
    assert turn.text == "Done." and len(turn.requests[-1].tools) == 128
    assert "find_tools" in turn.requests[-1].tool_names
