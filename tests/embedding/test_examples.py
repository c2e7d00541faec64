"""The examples that need no provider. tests/clients has the agents."""

import json

from harness.programs import built, run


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


def test_the_rust_host_relays_a_stream():
    output = run(built("examples/rust/target/debug/stream"))
    assert output.startswith("HTTP 200") and output.count("[DONE]") == 1
    assert '"name":"get_forecast"' in output and "find_tools" not in output and "use_tool" not in output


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
