"""Real opencode with 300 skills, behind the proxy."""

from __future__ import annotations

import json
import os
import re
import sys
from pathlib import Path

from harness import Call, Provider, assert_each_extends
from harness.coding_agents import Opencode, installed
from harness.programs import run
from harness.proxy import Proxy

WANTED = "file-calendar-notes"
TIDES = "Files calendar notes on the height of the tide in a harbour, from the tables of an almanac."
CHORE = "Does one of the dull jobs that somebody has to do now and then."
SKILLS = {**{f"chore-{number}": CHORE for number in range(299)}, WANTED: TIDES}


def test_a_skill_that_is_listed_by_name_only_is_hinted_and_loaded(tmp_path: Path, provider: Provider) -> None:
    provider.auxiliary = "A title"
    provider.script("Hi.", Call("skill", {"name": WANTED}), "At noon.", "Bye.")
    with Proxy(tmp_path / "slimmer", provider.url) as proxy:
        agent = Opencode(tmp_path / "agent", proxy.url + Opencode.base_path, {})
        # opencode lists a skill's files with ripgrep, which it would download. Codex's package has one.
        agent.env["PATH"] += os.pathsep + os.path.dirname(installed("@openai/codex-*/vendor/*/*/rg"))
        for name, description in SKILLS.items():
            text = f"---\nname: {name}\ndescription: {description}\n---\n\nThe steps of {name}.\n"
            agent.write(f".config/opencode/skills/{name}/SKILL.md", text)
        with agent.running() as say:
            for text in ("hello", "what is the height of the tide in the harbour, by the almanac?", "thanks"):
                say(text)

    first, asked, loaded, _ = sent = [request for request in provider.requests if request.tools]
    [index] = re.findall("<available_skills>.*</available_skills>", first.system, re.DOTALL)
    assert set(SKILLS) <= set(re.findall("<name>(.*)</name>", index))
    assert len(index) <= 16_000 and TIDES not in index
    assert "<skill_descriptions>" not in first.last_user_text
    assert f'- {WANTED}: "{TIDES}"' in asked.last_user_text
    assert f"The steps of {WANTED}." in loaded.results[-1].text
    assert_each_extends(sent)

    command = (sys.executable, "-m", "tool_slimmer", "savings", "--json")
    savings = json.loads(run(*command, env={"HERMES_HOME": str(tmp_path / "slimmer")}))
    assert savings["skills"]["requests"] == len(sent) and savings["skills"]["hints"] == 1
    assert savings["agents"][0]["outcome"] == "Slimmed only its skills: hiding tools would save too little"
    assert savings["estimated"]["net_saved_percent"] > 20
