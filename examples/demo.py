"""A short conversation over the tools of tools.yaml, with what each request really carries.

The model is a script that only says "Done". Give messages as arguments to try your own.
"""

from __future__ import annotations

import json
import sys
import textwrap
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from tool_slimmer import Rewriter

MESSAGES = [
    "Good morning!",
    "Set up a 30-minute meeting with the design team on Tuesday afternoon.",
    "Let #design know about it.",
    "Fix the typo in the second heading of README.md.",
    "Do I need an umbrella in Lisbon tomorrow?",
]


def tokens(request: dict[str, Any]) -> int:
    """An estimate, at four bytes of JSON to a token."""
    return len(json.dumps(request, separators=(",", ":"))) // 4


def say(text: str) -> None:
    print(textwrap.fill(text, 100, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False))


def main() -> None:
    catalog = YAML(typ="safe").load(Path(__file__).with_name("tools.yaml"))["tools"]
    toolsets = {tool["name"]: tool.pop("toolset") for tool in catalog}
    tools = [{"type": "function", "function": tool} for tool in catalog]
    rewriter = Rewriter(toolset_of=toolsets.get)

    messages: list[dict[str, str]] = []
    sent: dict[str, Any] = {"tools": [], "messages": []}
    whole = slimmed = 0
    for message in sys.argv[1:] or MESSAGES:
        messages.append({"role": "user", "content": message})
        request = {"tools": tools, "messages": messages}
        last, exchange = sent, rewriter.rewrite(request, "demo")
        sent = exchange.request
        if sent["tools"] != last["tools"]:
            print(f"The agent has {len(tools)} tools. Requests list these {len(sent['tools'])}:")
            say(", ".join(tool["function"]["name"] for tool in sent["tools"]))
        print(f"\n> {message}")
        say("attached: " + (", ".join(exchange.report.get("revealed", ())) or "nothing"))
        say(f"{tokens(sent):,} tokens, where every tool would make it {tokens(request):,}")
        whole, slimmed = whole + tokens(request), slimmed + tokens(sent)
        messages = [*messages, {"role": "assistant", "content": "Done."}]

    print("\nThe last message, as the model gets it:")
    print(textwrap.indent(sent["messages"][-1]["content"], "  "))
    print(f"\nIn all: {slimmed:,} tokens in place of {whole:,}, or {1 - slimmed / whole:.0%} fewer.")
    print("Hermes hides some tools itself. `hermes tool-slimmer replay` shows the saving against that.")


if __name__ == "__main__":
    main()
