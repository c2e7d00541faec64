"""A short conversation over the tools of tools.yaml, with what each request really carries.

The saving is against the same agent without Tool Slimmer, which lists every tool and has a prompt cache.
The model is a script that only says "Done". Give messages as arguments to try your own.
"""

from __future__ import annotations

import json
import sys
import textwrap
from itertools import pairwise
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

#: The prices of a token read from the prompt cache and of one written there. An uncached token costs 1.
CACHE_READ, CACHE_WRITE = 0.1, 1.25


def tokens(request: dict[str, Any]) -> int:
    """An estimate, at four bytes of JSON to a token."""
    return len(json.dumps(request, separators=(",", ":"))) // 4


def bill(sizes: list[int]) -> float:
    """The cost of requests of these sizes, where each begins with the one before and so reads it cached."""
    return sum(cached * CACHE_READ + (size - cached) * CACHE_WRITE for cached, size in pairwise([0, *sizes]))


def say(text: str) -> None:
    print(textwrap.fill(text, 100, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False))


def main() -> None:
    catalog = YAML(typ="safe").load(Path(__file__).with_name("tools.yaml"))["tools"]
    toolsets = {tool["name"]: tool.pop("toolset") for tool in catalog}
    tools = [{"type": "function", "function": tool} for tool in catalog]
    rewriter = Rewriter(toolset_of=toolsets.get)

    messages: list[dict[str, str]] = []
    sent: dict[str, Any] = {"tools": [], "messages": []}
    whole: list[int] = []
    slimmed: list[int] = []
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
        whole.append(tokens(request))
        slimmed.append(tokens(sent))
        messages = [*messages, {"role": "assistant", "content": "Done."}]

    print("\nThe last message, as the model gets it:")
    print(textwrap.indent(sent["messages"][-1]["content"], "  "))
    ours, theirs = bill(slimmed), bill(whole)
    print(f"\nThe input bill is {1 - ours / theirs:.0%} lower than that of an agent that lists every tool.")
    say(f"With a prompt cache on both sides, it costs as much as {ours:,.0f} tokens against {theirs:,.0f}.")
    say("opencode, Gemini CLI and most code on an SDK list every tool.")
    say("A real system prompt, tool results and look-ups would make the percentage saved smaller.")
    print("Hermes hides its MCP tools itself, so it saves less; see `hermes tool-slimmer replay`.")
    print("Claude Code, Codex, Qwen Code and pi do too, and gain nothing by default.")


if __name__ == "__main__":
    main()
