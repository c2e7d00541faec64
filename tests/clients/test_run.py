"""`tool-slimmer run` around coding agents, whose own settings name the stand-in provider."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest
from harness import Call, McpServer, Provider
from harness.coding_agents import Agent, ClaudeCode, Codex, GeminiCli, ListingAgent, Opencode, QwenCode
from harness.real_servers import list_tools

from tool_slimmer.files import cache_folder

#: The program under test. Set the variable to try an installed one, such as `uvx --from WHEEL tool-slimmer`.
PROGRAM = shlex.split(os.environ.get("TOOL_SLIMMER_PROGRAM", "")) or [sys.executable, "-m", "tool_slimmer"]
ISSUES = {"owner": "acme", "repo": "site"}


@pytest.fixture(scope="module")
def catalog(tmp_path_factory: pytest.TempPathFactory) -> dict[str, Any]:
    return list_tools(tmp_path_factory.mktemp("servers"))


@pytest.fixture
def github(tmp_path: Path, catalog: dict[str, Any]) -> McpServer:
    """One server with the tools of all, which starts sooner than five."""
    return McpServer(tmp_path, "github", [tool for tools in catalog.values() for tool in tools])


def say(agent: Agent, text: str, *, resumes: bool = False) -> tuple[str, str]:
    """What the agent printed, and our line."""
    done = subprocess.run(
        [*PROGRAM, "run", *agent.command(text, resumes)],
        env={**agent.env, "TOOL_SLIMMER_CACHE": str(cache_folder())},
        cwd=agent.project,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=180,
    )
    assert done.returncode == 0 and done.stderr.count("tool-slimmer:") == 1, done.stdout + done.stderr
    return done.stdout, done.stderr.splitlines()[-1]


@pytest.mark.parametrize("kind", [Opencode, GeminiCli])
def test_an_agent_that_lists_its_tools_is_slimmed_and_resumed(
    tmp_path: Path, github: McpServer, provider: Provider, kind: type[ListingAgent]
) -> None:
    agent = kind(tmp_path / "agent", provider.url + kind.base_path, {"github": github.config})
    name = kind.spelling.format("github", "list_issues")
    provider.auxiliary = "A title"
    provider.script(Call("use_tool", {"name": name, "arguments": ISSUES}), "Listed.", "Bye.")
    printed, line = say(agent, "List the open issues of acme/site on GitHub")
    say(agent, "Thanks", resumes=True)

    assert not provider.pending and "use_tool" not in printed and "which saved about" in line, line
    assert [call["arguments"] for call in github.calls] == [ISSUES]
    _, before, resumed = (request for request in provider.requests if request.tools)
    assert name not in resumed.tool_names and resumed.difference(before, loose=True, textual=True) is None


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, QwenCode])
def test_an_agent_that_hides_its_own_tools_works_as_before(
    tmp_path: Path, github: McpServer, provider: Provider, kind: type[Agent]
) -> None:
    agent = kind(tmp_path / "agent", provider.url + kind.base_path, {"github": github.config})
    provider.auxiliary = "A title"
    provider.script("Hello there.")
    printed, line = say(agent, "Hello")

    assert "Hello there." in printed and "nothing to slim" in line and "its MCP tools" in line, line
