"""The example catalog, in place of an application's own tools."""

from pathlib import Path
from typing import Any

import yaml

TOOLS: list[dict[str, Any]] = [
    {key: tool[key] for key in ("name", "description", "parameters")}
    for tool in yaml.safe_load((Path(__file__).parent.parent / "tools.yaml").read_bytes())["tools"]
]


def run(name: str, arguments: str) -> str:
    """Print the call rather than act on it."""
    print(f"ran {name} {arguments}")
    return "done"
