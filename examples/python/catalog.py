"""What the examples have in place of an application: its tools, and the messages on the command line."""

import json
import sys
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

TOOLS: list[dict[str, Any]] = [
    {key: tool[key] for key in ("name", "description", "parameters")}
    for tool in YAML(typ="safe").load(Path(__file__).parent.parent / "tools.yaml")["tools"]
]

MESSAGES = [word for word in sys.argv[1:] if not word.startswith("--")]
STREAM = "--stream" in sys.argv


def run(name: str, arguments: object) -> str:
    """Print the call rather than act on it."""
    print(f"\nran {name} {arguments if isinstance(arguments, str) else json.dumps(arguments)}")
    return "done"


def show(text: str | None) -> None:
    print(text or "", end="", flush=True)
