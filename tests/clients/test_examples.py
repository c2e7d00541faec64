"""Each agent in examples/, on its real library and against the stand-in provider."""

import json

import pytest
from harness import Call, Thinking, assert_each_extends
from harness.programs import ROOT, built, run

FORECAST, POST, SQL = "mcp__weather__get_forecast", "mcp__slack__post_message", "mcp__postgres__query"
AGENTS = [
    "python/openai_sdk.py",
    "python/anthropic_sdk.py",
    "python/google_genai.py",
    "python/pydantic_ai_agent.py",
    "python/openai_agents.py",
    "python/langchain_agent.py",
    "python/langchain_agent.py --async",
    "node/agent.js",
]


@pytest.mark.parametrize("streams", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("agent", AGENTS)
def test_an_agent_keeps_its_prefix_and_never_sees_the_bridge(provider, agent, streams):
    place, post, query = {"location": "Oslo"}, {"channel": "general", "text": "Rain"}, {"sql": "select 1"}
    provider.script(
        [Thinking(), Call("use_tool", {"name": FORECAST, "arguments": place})],
        "Rain.",
        [Thinking("Which tool?"), "Let me look.", Call("find_tools", {"names": [POST]})],
        [Thinking("That one."), Call("use_tool", {"name": POST, "arguments": post})],
        Call("use_tool", {"name": "no_such_tool"}),
        Call("use_tool", {"name": SQL, "arguments": query}),
        "Posted.",
        "Bye.",
    )
    example, *options = agent.split()
    built("examples/node/node_modules")
    program = built(".venv-examples/bin/python") if example.endswith(".py") else "node"
    env = {
        **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"), "unused"),
        **dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"), provider.url),
        "OPENAI_BASE_URL": f"{provider.url}/v1",
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
        "LANGSMITH_TRACING": "false",
    }
    messages = ["What is the weather forecast for Oslo?", "Do the usual with that", "Thanks"]
    printed = run(program, ROOT / "examples" / example, *options, *["--stream"][:streams], *messages, env=env)

    calls = [line.split(" ", 2)[1:] for line in printed.splitlines() if line.startswith("ran ")]
    assert [(name, json.loads(text)) for name, text in calls] == [
        (FORECAST, place),
        (POST, post),
        (SQL, query),
    ]
    assert printed.split()[-2:] == ["Posted.", "Bye."]
    assert "find_tools" not in printed and "use_tool" not in printed
    first, last = provider.requests[0], provider.last
    assert [request.stream for request in provider.requests] == [streams] * 8
    assert FORECAST in first.last_user_text, "the first message reveals its tool"
    assert "find_tools" in first.tool_names and FORECAST not in first.tool_names
    # Gemini caches only a long prompt, so its list is made longer.
    if last.mode != "gemini":
        assert len(first.tool_names) <= 13 and not {POST, SQL} & set(first.tool_names)
    # The look-up and the refused call were set aside, with all that the model said in those rounds.
    assert [call.name for call in last.calls] == ["use_tool"] * 3
    assert "was refused" in last.results[1].text and "Let me look." not in json.dumps(last.body)
    assert_each_extends([provider.requests[at] for at in (0, 1, 3, 5, 6, 7)])
    if last.mode == "anthropic_messages":
        thoughts = [item.text for item in last.messages if item.kind == "thinking"]
        assert thoughts == ["Let me think.", "That one."]


@pytest.mark.parametrize("agent", [agent for agent in AGENTS if " " not in agent])
def test_an_agent_has_at_most_three_lines_of_ours(agent):
    lines = (ROOT / "examples" / agent).read_text().splitlines()
    ours = ("tool_slimmer", "tool-slimmer", "Transport", "createFetch")
    assert 2 <= sum(any(word in line for word in ours) for line in lines) <= 3
