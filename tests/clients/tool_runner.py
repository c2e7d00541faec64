"""Anthropic's `tool_runner` at its defaults, on the examples' tools. It prints each call that it runs."""

import json
import sys
from typing import Any

from anthropic import Anthropic, DefaultHttpxClient, beta_tool
from catalog import TOOLS

from tool_slimmer import Transport


def runnable(tool: dict[str, Any]) -> Any:
    def function(**arguments: Any) -> str:
        print(json.dumps([tool["name"], arguments]))
        return "done"

    return beta_tool(
        function, name=tool["name"], description=tool["description"], input_schema=tool["parameters"]
    )


client = Anthropic(http_client=DefaultHttpxClient(transport=Transport()))
runner = client.beta.messages.tool_runner(
    model="claude-sonnet-4-6",
    max_tokens=1024,
    tools=[runnable(tool) for tool in TOOLS],
    messages=[{"role": "user", "content": sys.argv[1]}],
)
print(json.dumps(runner.until_done().content[0].text))
