"""Selects from tools.yaml for each message in prompts.yaml, or for the messages given as arguments."""

from __future__ import annotations

import sys
from pathlib import Path

from ruamel.yaml import YAML

from tool_slimmer import Explanation, Selector

HERE = Path(__file__).parent

#: A pin's grounds are shown too where it scores this much.
CLEAR_MATCH = 8


def show(message: str, explanation: Explanation) -> None:
    """Print the selected tools with their grounds, and the saving."""
    print(f'\n"{message}"')
    print("  pinned:", ", ".join(tool.name for tool in explanation.tools if tool.verdict == "pinned"))
    for tool in sorted(explanation.tools, key=lambda tool: -tool.score):
        if tool.verdict == "kept" or tool.score >= CLEAR_MATCH:
            name = tool.name if tool.verdict == "kept" else f"{tool.name} (pinned)"
            largest = sorted(tool.parts, key=tool.parts.__getitem__, reverse=True)[:2]
            grounds = ", ".join(f"{label} {tool.parts[label]:.1f}" for label in largest) or tool.why
            words = f" ({' '.join(tool.matches[:4])})" if tool.matches else ""
            print(f"  {tool.score:5.1f}  {name:<38} {grounds}{words}")
    before, after = explanation.tokens_before, explanation.tokens_after
    print(
        f"  {explanation.reason}: {before:,} tokens before, {after:,} after ({1 - after / before:.0%} fewer)"
    )


def main() -> None:
    tools = YAML(typ="safe").load(HERE / "tools.yaml")["tools"]
    prompts = YAML(typ="safe").load(HERE / "prompts.yaml")["prompts"]
    selector = Selector(tools, {"top_k": 4})
    print(f"{len(tools)} tools in the catalog. The pins and up to 4 more are kept for each message.")
    for message in sys.argv[1:] or [prompt["text"] for prompt in prompts]:
        show(message, selector.explain(message, limit=0))


if __name__ == "__main__":
    main()
