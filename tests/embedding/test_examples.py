"""Each example in examples/, on its real library and against the stand-in provider."""

import json

import pytest
from harness import Call, Thinking, assert_each_extends
from harness.programs import ROOT, built, run

FORECAST, POST, SQL = "mcp__weather__get_forecast", "mcp__slack__post_message", "mcp__postgres__query"
AGENTS = ["python/openai_sdk.py", "python/anthropic_sdk.py", "python/langchain_agent.py", "node/agent.js"]


@pytest.mark.parametrize("example", AGENTS)
def test_an_agent_sends_few_tools_and_reaches_the_rest(provider, example):
    place, post, query = {"location": "Oslo"}, {"channel": "general", "text": "Rain"}, {"sql": "select 1"}
    provider.script(
        [Thinking(), Call(FORECAST, place)],
        "Rain.",
        [Thinking(), Call("use_tool", {"name": POST, "arguments": post})],
        Call("find_tools", {"names": [SQL]}),
        [Call("use_tool", {"name": SQL, "arguments": query}), Call("use_tool", {"name": "no_such_tool"})],
        "Posted.",
    )
    if example.endswith(".py"):
        program = built(".venv-examples/bin/python")
    else:
        built("examples/node/node_modules")
        program = "node"
    env = {
        "OPENAI_BASE_URL": f"{provider.url}/v1",
        "OPENAI_API_KEY": "unused",
        "ANTHROPIC_BASE_URL": provider.url,
        "ANTHROPIC_API_KEY": "unused",
        "LANGSMITH_TRACING": "false",
    }
    messages = ["What is the weather forecast for Oslo?", "Post a message about it on Slack"]
    lines = run(program, ROOT / "examples" / example, *messages, env=env).splitlines()

    calls = [line.split(" ", 2)[1:] for line in lines if line.startswith("ran ")]
    assert [(name, json.loads(text)) for name, text in calls] == [
        (FORECAST, place),
        (POST, post),
        (SQL, query),
    ]
    assert lines[-1] == "Posted."
    first, last = provider.requests[0], provider.last
    assert FORECAST in first.last_user_text and len(first.tool_names) <= 12
    assert not {POST, SQL} & set(first.tool_names)
    assert "postgres" in first.description("find_tools")
    assert_each_extends(provider.requests)
    assert POST in last.last_user_text, "the second message reveals its tool"
    assert [call.name for call in last.calls] == [FORECAST, "use_tool", "find_tools", "use_tool", "use_tool"]
    assert "\n sql: " in last.results[2].text and "no_such_tool" in last.results[4].text


def test_the_rust_host_selects():
    program = built("examples/rust/target/debug/tool-slimmer-rust-host")
    rain, greeting = run(program, "Will it rain in Oslo?", "hello").splitlines()
    assert rain.startswith('Will it rain in Oslo?: ["get_forecast"') and greeting == "hello: []"


def test_the_rust_host_rewrites_a_conversation():
    first, _, last = map(json.loads, run(built("examples/rust/target/debug/conversation")).splitlines())
    assert first["tools"] == last["tools"] and "send_invoice" not in [
        tool["function"]["name"] for tool in last["tools"]
    ]
    _, _, found, call, result = last["messages"]
    assert "city?: string" in found["content"] and result["content"] == 'The caller ran "get_forecast".'
    assert call["tool_calls"][0]["function"]["name"] == "use_tool", "the model sees its call as it made it"


def test_the_page_ranks_as_the_user_types():
    built("host-js/dist/index.js")
    script = """
        import { onPage } from "./tests/harness/browser.js";
        await onPage(new URL(".", import.meta.url), "examples/browser/index.html", async (page) => {
          const best = page.getByRole("listitem").first();
          console.log(await best.textContent());
          await page.getByLabel("Message").fill("send the customer an invoice");
          console.log(await best.textContent());
        });
    """
    lines = run("node", "--input-type=module", stdin=script).splitlines()
    assert [line.split()[0] for line in lines] == ["get_forecast", "send_invoice"]
