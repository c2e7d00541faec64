"""The test's handle on a stdio MCP server, which its client starts."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

from .files import INSIDE, read_json_lines, replace_text


class McpServer:
    """Controls what a server offers, and reads back the calls that it received."""

    def __init__(
        self, directory: Path, name: str, tools: list[dict[str, Any]], results: dict[str, Any] | None = None
    ) -> None:
        self.name = name
        self.tools = tools
        self.results = dict(results or {})
        self._tools_path = directory / f"{name}.tools.json"
        self._calls_path = directory / f"{name}.calls.jsonl"
        self._publish()

    @property
    def config(self) -> dict[str, Any]:
        """The entry for Hermes's `mcp_servers`."""
        files = (INSIDE / "mcp_server.py", self._tools_path, self._calls_path)
        return {"command": sys.executable, "args": ["-I", "-S", *map(str, files)]}

    @property
    def calls(self) -> list[dict[str, Any]]:
        """Each call so far, as `{"name": ..., "arguments": ...}`."""
        return read_json_lines(self._calls_path)

    def set_tools(self, tools: list[dict[str, Any]]) -> None:
        """Replace the tools. A running server notifies its client."""
        self.tools = tools
        self._publish()

    def set_result(self, tool: str, result: str | dict[str, Any]) -> None:
        """Make a tool return this text, or this whole MCP result."""
        self.results[tool] = result
        self._publish()

    def _publish(self) -> None:
        replace_text(self._tools_path, json.dumps({"tools": self.tools, "results": self.results}))
