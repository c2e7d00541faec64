"""The example catalog, in place of an application's own tools."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

TOOLS: list[dict[str, Any]] = [
    {key: tool[key] for key in ("name", "description", "parameters")}
    for tool in YAML(typ="safe").load(Path(__file__).parent.parent / "tools.yaml")["tools"]
]


def run(name: str, arguments: str) -> str:
    """Print the call rather than act on it."""
    print(f"ran {name} {arguments}")
    return "done"
