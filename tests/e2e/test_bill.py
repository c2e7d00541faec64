"""What the stand-in bills for real Hermes with the plugin and without it, and what the reports say of it."""

import json

import pytest
from harness import Call, Hermes, Provider, assert_each_extends, catalog
from harness.slimmer import SEARCH, hermes_describe, hermes_search, readable, use

SIZE = 240
SCHEMAS = {
    f"mcp__{server}__{tool['name']}": tool for server, tools in catalog(SIZE).items() for tool in tools
}
ISSUE, POST, FORECAST = "mcp__github__create_issue", "mcp__slack__send_message", "mcp__weather__get_forecast"
TRACEBACK = """it crashes now
Traceback (most recent call last):
  File "app/views.py", line 12, in list_events
    return create_event(get_event(pk))
KeyError: 'list_rows'"""

#: Model-written messages, each with the tools that it leads to.
CODING = [
    ("have a look at why the import job is so slow", ["search_files", "read_file"]),
    ("make the lookup use an index", ["read_file", "write_file"]),
    (TRACEBACK, ["read_file", "write_file"]),
    ("is the retry logic covered by a test?", ["search_files"]),
    ("why did you choose a set there", []),
    ("rename the helper to something clearer", ["search_files", "write_file"]),
    ("open a github issue for the flaky test", [ISSUE]),
    ("thanks, looks good", []),
    ("now the same for the export", ["read_file", "write_file"]),
    ("let the others know it is fixed", [POST]),
] * 3
SHORT = [
    [("hello", [])],
    [("what's the forecast for Tromsø?", [FORECAST]), ("thanks", [])],
    [("what is in notes.txt", ["read_file"])],
    [("tell the others that I'm late", [POST])],
    [("explain recursion in one sentence", [])],
    [("jot this down in a file", ["write_file"]), ("and file a bug about it", [ISSUE])],
] * 2


class Model:
    """Makes the calls that a turn needs, after one look-up for a tool that it has not been shown.

    If it `searches`, Hermes's look-up takes two requests.
    """

    def __init__(self, searches):
        self.needed, self.count, self.searches, self.has_searched = [], 0, searches, False

    def __call__(self, request):
        if not self.needed:
            return "Done."
        name, self.count = self.needed[0], self.count + 1
        is_ours = "find_tools" in request.tool_names
        described = any(
            f'"{name}"' in result.text and "parameters" in result.text for result in request.results
        )
        if name not in readable(request) and (is_ours or not described):
            self.has_searched = self.searches and not is_ours and not self.has_searched
            if self.has_searched:
                return hermes_search(name.replace("_", " "))
            return Call("find_tools", {"names": [name]}) if is_ours else hermes_describe(name)
        del self.needed[0]
        if name not in SCHEMAS:
            return Call(name, {"path": f"{self.count}.txt", "content": "x", "pattern": f"x{self.count}"})
        arguments = dict.fromkeys(SCHEMAS[name]["inputSchema"]["required"], f"x{self.count}")
        return use(name, arguments) if is_ours else Call("tool_call", {"name": name, "arguments": arguments})


def bill(hermes, conversations, searches=False):
    hermes.add_catalog(SIZE)
    hermes.provider.default = model = Model(searches)
    with hermes.session() as first:
        for number, turns in enumerate(conversations):
            session, requests = first.another() if number else first, []
            for text, needed in turns:
                model.needed = list(needed)
                requests += session.say(text).requests
            if len(requests) > 1:
                assert_each_extends(requests)
    usages = [request.usage for request in hermes.provider.requests]
    return sum(usage.uncached + usage.cache_read * 0.1 + usage.cache_write * 1.25 for usage in usages)


@pytest.mark.parametrize(
    ("conversations", "searches"),
    [([CODING], False), (SHORT, False), (SHORT, True)],
    ids=["coding", "short", "searching"],
)
def test_it_costs_less_than_hermes_alone_and_the_reports_say_by_how_much(
    make_hermes, tmp_path, conversations, searches
):
    with (
        Provider() as other,
        Hermes(tmp_path, other, "anthropic_messages", config=SEARCH, plugins=[]) as plain,
    ):
        alone = bill(plain, conversations, searches)
        assert "tool_search" in other.last.tool_names
        lists_names = "create_issue" in json.dumps(other.last.tools)
    hermes = make_hermes("anthropic_messages", config=SEARCH)
    share = bill(hermes, conversations) / alone
    assert share < 0.8
    assert len(hermes.provider.requests) <= len(other.requests)
    assert len({json.dumps(request.tools) for request in hermes.provider.requests}) <= 2

    for command in ("savings", "replay"):
        report = json.loads(hermes.run("-m", "tool_slimmer", command, "--output", 0, program="python").stdout)
        # A model searches where Hermes lists no hidden names. The other habit gives the range's other end.
        other_end = "most_saved" if searches else "least_saved"
        claimed = report["estimated"][f"{'net_saved' if searches != lists_names else other_end}_percent"]
        assert claimed == pytest.approx(100 * (1 - share), abs=4), command
        assert "Hermes alone" in report["summary"] and report["loss"] is None


def test_the_ambient_tools_are_listed_where_they_can_be_used_and_the_chat_has_the_savings(hermes):
    with hermes.session() as session:
        listed = session.say("hello", "Hi.").requests[0].tool_names
        assert {"memory", "clarify"} <= set(listed) and "skill_view" not in listed
        job = session.cron("say good morning", "Morning.").requests[0]
        assert "clarify" not in job.tool_names and readable(job) == set(job.tool_names)
        assert "against Hermes alone" in session.slash("/tool-slimmer savings")
    hermes.add_skill("tides", "Look the tides up.")
    request = hermes.chat("hello", "Hi.").requests[0]
    assert "skill_view" in request.system and "skill_view" in request.tool_names
