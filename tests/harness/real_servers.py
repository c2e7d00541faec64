"""The tools of five MCP servers from npm, as those servers list them."""

from __future__ import annotations

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from .coding_agents import PATH, installed

_PROGRAMS = {
    "github": ["mcp-server-github"],
    "filesystem": ["mcp-server-filesystem", "."],
    "memory": ["mcp-server-memory"],
    "playwright": ["playwright-mcp"],
    "notion": ["notion-mcp-server"],
}
_GREETING = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "tests", "version": "1"},
}


def list_tools(home: Path) -> dict[str, list[dict[str, Any]]]:
    """Each server's tools, by the server's name."""
    with ThreadPoolExecutor() as pool:
        return dict(
            zip(_PROGRAMS, pool.map(lambda name: _ask(home, *_PROGRAMS[name]), _PROGRAMS), strict=True)
        )


def _ask(home: Path, program: str, *arguments: str) -> list[dict[str, Any]]:
    messages = [
        {"id": 1, "method": "initialize", "params": _GREETING},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
    ]
    with subprocess.Popen(
        [installed(f".bin/{program}"), *arguments],
        env={"PATH": PATH, "HOME": str(home), "DO_NOT_TRACK": "1"},
        cwd=home,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as server:
        try:
            print(
                *(json.dumps({"jsonrpc": "2.0", **it}) for it in messages),
                sep="\n",
                file=server.stdin,
                flush=True,
            )
            return next(it for it in map(json.loads, server.stdout) if it.get("id") == 2)["result"]["tools"]
        finally:
            server.kill()
