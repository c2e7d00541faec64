"""Anthropic's own agent loop, which knows only the tools that it was given."""

import json

from harness import Call, Provider
from harness.programs import ROOT, built, run

POST, ARGUMENTS = "mcp__slack__post_message", {"channel": "general", "text": "Rain"}


def test_the_tool_runner_completes_a_look_up_and_a_hidden_call(provider: Provider) -> None:
    provider.script(
        Call("find_tools", {"names": [POST]}),
        Call("use_tool", {"name": POST, "arguments": ARGUMENTS}),
        "Posted.",
    )
    env = {
        "ANTHROPIC_API_KEY": "unused",
        "ANTHROPIC_BASE_URL": provider.url,
        "PYTHONPATH": str(ROOT / "examples/python"),
    }
    printed = run(built(".venv-examples/bin/python"), "tests/clients/tool_runner.py", "Do the usual", env=env)

    assert [json.loads(line) for line in printed.splitlines()] == [[POST, ARGUMENTS], "Posted."]
    assert len(provider.requests) == 3 and POST not in provider.last.tool_names
