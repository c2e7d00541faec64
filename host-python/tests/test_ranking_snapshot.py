"""A change to the ranking shows as a diff of ranking_snapshot.txt. UPDATE_SNAPSHOTS=1 rewrites that file."""

import os
from pathlib import Path

from tool_slimmer import Selector
from tool_slimmer.storage.inputs import read_prompts, read_tools

EXAMPLES = Path(__file__).parents[2] / "examples"
SNAPSHOT = Path(__file__).with_name("ranking_snapshot.txt")


def test_the_top_picks_are_those_of_the_snapshot() -> None:
    # Without pins, which would head every list.
    selector = Selector(read_tools(EXAMPLES / "tools.yaml").schemas, {"always_include": []})
    picks = (
        "# The first three picks for each of examples/prompts.yaml on examples/tools.yaml, with no pins.\n"
    )
    for prompt in read_prompts(EXAMPLES / "prompts.yaml"):
        names = selector.select(prompt.text, prompt.history).names[:3]
        picks += f"\n{prompt.text}\n    {', '.join(names) or '(none)'}\n"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        SNAPSHOT.write_text(picks, encoding="utf-8")
    assert picks == SNAPSHOT.read_text(encoding="utf-8"), "if that is meant, run with UPDATE_SNAPSHOTS=1"
