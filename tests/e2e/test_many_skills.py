"""Real Hermes with 300 skills sends a smaller index, and still finds and loads any of them."""

import json
import re

from harness import Call, assert_each_extends
from harness.slimmer import decisions

CHORES = [f"chore-{number}" for number in range(298)]
TIDES = "Files calendar notes for the week, and keeps them all in order by day. Knows harbour tide almanacs."
AIRSHIPS = "Prints travel lists for the week, and keeps them all in order by day."
NAMES = sorted([*CHORES, "file-calendar-notes", "print-travel-lists"])
#: What `/context` finds in a system prompt.
CONTEXT = "__import__('agent.context_breakdown').context_breakdown._SKILLS_BLOCK_RE.search({!r})[0]"
BROKEN = """
    def register(ctx):
        from agent import skill_utils

        real = skill_utils.iter_skill_index_files

        def walk(*arguments):
            if "tool_slimmer" in __import__("sys")._getframe(1).f_globals["__name__"]:
                raise TypeError("a later Hermes takes other arguments")
            return real(*arguments)

        skill_utils.iter_skill_index_files = walk
"""


def add_library(hermes):
    for name in CHORES:
        hermes.add_skill(name, "Do it.", "Does one of the dull jobs that somebody has to do now and then.")
    hermes.add_skill("file-calendar-notes", "High water is at noon.", TIDES)
    hermes.add_skill("print-travel-lists", "Drop the sand.", AIRSHIPS, tags="zeppelin, mooring, ballast")


def test_a_skill_that_is_listed_by_name_only_is_hinted_and_loaded(hermes, provider):
    add_library(hermes)
    session = hermes.session()
    [first] = session.say("hello", "Hi.").requests
    index = session.eval(CONTEXT.format(first.system))
    assert sorted(re.findall(r"^    - ([\w-]+)", index, re.MULTILINE)) == NAMES
    assert len(index) <= 16_000 < decisions(hermes)[0]["metrics"]["skills"]["bytes_before"]
    assert "Files calendar" not in index and "Prints travel" not in index
    assert "<skill_descriptions>" not in first.last_user_text

    # These words come after the 60 characters that Hermes's index has.
    load = Call("skill_view", {"name": "file-calendar-notes"})
    asked, loaded = session.say("when is the tide in the harbour, by the almanac?", load, "At noon.").requests
    assert f'- file-calendar-notes: "{TIDES}"' in asked.last_user_text
    assert "High water is at noon." in loaded.results[-1].text

    [tagged] = session.say("check the zeppelin's ballast and mooring", "Checked.").requests
    assert f'- print-travel-lists: "{AIRSHIPS}"' in tagged.last_user_text
    assert_each_extends(provider.requests)

    def skills_in(*command):
        printed = hermes.run("-m", "tool_slimmer", *command, "--json", program="python").stdout
        return json.loads(printed)["skills"]

    for command in ("select", "explain"):
        assert skills_in(command, "zeppelin ballast mooring")["hinted"] == ["print-travel-lists"]
    assert skills_in("savings").items() >= {"requests": 4, "total": 300, "hints": 2}.items()


def test_the_index_is_slimmed_even_if_the_skills_files_cannot_be_read(hermes):
    add_library(hermes)
    hermes.add_plugin("broken", BROKEN)
    [request] = hermes.chat("file my calendar notes for the week", "Filed.").requests
    assert "Files calendar" not in request.system and "find_tools" in request.tool_names
    assert '- file-calendar-notes: "Files calendar' in request.last_user_text
    assert "almanacs" not in request.last_user_text
