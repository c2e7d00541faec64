"""Runs real coding agents, as npm has them, with nothing of ours but a base URL."""

from __future__ import annotations

import json
import os
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from . import acp
from .programs import ROOT

#: Where the agents and the MCP servers are installed. The scheduled job names a folder of newer releases.
INSTALLED = Path(os.environ.get("CODING_AGENTS") or ROOT / "tests/clients/agent")

#: `make` puts Node 22 here if the one on `PATH` is too old for Qwen Code and pi.
PATH = os.pathsep.join([str(ROOT / ".venv-node/bin"), os.environ["PATH"]])

#: How to start each MCP server, by its name: a `command` and its `args`.
Servers = dict[str, dict[str, Any]]


def installed(pattern: str) -> str:
    """The first installed program that matches `pattern`."""
    found = sorted((INSTALLED / "node_modules").glob(pattern))
    assert found, f"{pattern} is missing from {INSTALLED}; run `make test-clients`"
    return str(found[0])


class Agent(ABC):
    """One conversation, in a new home and an empty environment. `lists_tools` turns off its own hiding."""

    #: As the proxy calls it.
    name: str
    model: str
    #: What the agent expects its base URL to end in.
    base_path = "/v1"

    def __init__(
        self, folder: Path, url: str, servers: Servers, *, model: str = "", lists_tools: bool = False
    ) -> None:
        self.home, self.project = folder / "home", folder / "project"
        self.url, self.servers, self.lists_tools = url, servers, lists_tools
        self.model = model or self.model
        self.home.mkdir(parents=True)
        self.project.mkdir()
        self.env = {
            "PATH": PATH,
            "HOME": str(self.home),
            "TMPDIR": str(folder),
            "DO_NOT_TRACK": "1",
            **self.configure(),
        }
        self._has_begun = False

    @abstractmethod
    def configure(self) -> dict[str, str]:
        """Write the agent's settings, and return its environment variables."""

    @abstractmethod
    def command(self, text: str, resumes: bool) -> Sequence[str]:
        """The command that takes one turn."""

    def say(self, text: str) -> str:
        """Take the next turn in a new process, and return what it printed."""
        done = subprocess.run(
            self.command(text, self._has_begun),
            env=self.env,
            cwd=self.project,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=180,
            check=False,
        )
        self._has_begun = True
        return done.stdout + done.stderr

    def write(self, name: str, content: str | dict[str, Any]) -> None:
        """Put a file of text or JSON in the agent's home."""
        (path := self.home / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))


class ListingAgent(Agent):
    """One that lists its MCP tools at its defaults. Its tests are long, so it can also stay running."""

    #: How it names a tool, given the server's name and the tool's.
    spelling: str

    @abstractmethod
    def acp_command(self) -> Sequence[str]:
        """The command that serves the Agent Client Protocol."""

    @contextmanager
    def running(self) -> Iterator[Callable[[str], str]]:
        """Like `say`, with one process for all the turns."""
        with acp.session(self.acp_command(), self.env, self.project) as say:
            yield say


class Opencode(ListingAgent):
    name, spelling = "opencode", "{}_{}"
    model = "claude-sonnet-4-5"
    # The package's launcher is made by an install script, and those are not run.
    _PROGRAM = "opencode-*-*/bin/opencode"

    def configure(self) -> dict[str, str]:
        servers = {
            name: {"type": "local", "command": [server["command"], *server["args"]], "timeout": 60_000}
            for name, server in self.servers.items()
        }
        settings = {
            "autoupdate": False,
            "share": "disabled",
            "model": f"anthropic/{self.model}",
            "provider": {"anthropic": {"options": {"baseURL": self.url, "apiKey": "unused"}}},
            "mcp": servers,
        }
        self.write(".config/opencode/opencode.json", settings)
        off = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        return {"npm_config_offline": "true", **{f"OPENCODE_DISABLE_{name}": "1" for name in off}}

    def command(self, text: str, resumes: bool) -> Sequence[str]:
        return [installed(self._PROGRAM), "run", "--format", "json", *["-c"] * resumes, text]

    def acp_command(self) -> Sequence[str]:
        return [installed(self._PROGRAM), "acp"]


class GeminiCli(ListingAgent):
    name, spelling = "Gemini CLI", "mcp_{}_{}"
    model, base_path = "gemini-2.5-pro", ""

    def configure(self) -> dict[str, str]:
        self.write(".gemini/settings.json", _gemini_settings("gemini-api-key", self.servers))
        return {
            "GEMINI_API_KEY": "unused",
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def command(self, text: str, resumes: bool) -> Sequence[str]:
        options = ["-m", self.model, "--yolo", "-o", "stream-json", *["-r", "latest"] * resumes]
        return [installed(".bin/gemini"), *options, "-p", text]

    def acp_command(self) -> Sequence[str]:
        return [installed(".bin/gemini"), "-m", self.model, "--yolo", "--acp"]


class QwenCode(Agent):
    name = "Qwen Code"
    model = "qwen3-coder-plus"

    def configure(self) -> dict[str, str]:
        settings = _gemini_settings("openai", self.servers)
        if self.lists_tools:
            settings["tools"] = {"toolSearch": {"enabled": False}}
        self.write(".qwen/settings.json", settings)
        return {"OPENAI_API_KEY": "unused", "OPENAI_BASE_URL": self.url, "OPENAI_MODEL": self.model}

    def command(self, text: str, resumes: bool) -> Sequence[str]:
        return [installed(".bin/qwen"), "--yolo", "-o", "stream-json", *["-c"] * resumes, text]


class Pi(Agent):
    name = "pi"
    model = "stand-in-model"

    def configure(self) -> dict[str, str]:
        provider = {"baseUrl": self.url, "api": "openai-completions", "apiKey": "unused"}
        self.write(
            ".pi/agent/models.json", {"providers": {"local": {**provider, "models": [{"id": self.model}]}}}
        )
        exposure = {"exposure": "direct"} if self.lists_tools else {}
        servers = {name: {**server, **exposure} for name, server in self.servers.items()}
        self.write(".pi/agent/mcp.json", {"mcpServers": servers})
        return {"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1", "PI_TELEMETRY": "0"}

    def command(self, text: str, resumes: bool) -> Sequence[str]:
        options = ["--provider", "local", "--model", self.model, "--mode", "json", *["-c"] * resumes]
        return [installed(".bin/pi"), *options, "-p", text]


class Codex(Agent):
    """With no `model` it uses its default. It lists its MCP tools only for a model that it does not know."""

    name = "Codex"
    model = ""

    def configure(self) -> dict[str, str]:
        model = "stand-in-model" if self.lists_tools else self.model
        settings = {
            **({"model": model} if model else {}),
            "model_provider": "local",
            "model_providers.local.name": "Local",
            "model_providers.local.base_url": self.url,
            "model_providers.local.env_key": "OPENAI_API_KEY",
            "check_for_update_on_startup": False,
            "analytics.enabled": False,
            "feedback.enabled": False,
            "otel.metrics_exporter": "none",
            "features.plugins": False,
        }
        for name, server in self.servers.items():
            entry = {**server, "required": True, "default_tools_approval_mode": "approve"}
            settings |= {f"mcp_servers.{name}.{key}": value for key, value in entry.items()}
        self.write(
            ".codex/config.toml", "".join(f"{key} = {json.dumps(it)}\n" for key, it in settings.items())
        )
        return {"OPENAI_API_KEY": "unused"}

    def command(self, text: str, resumes: bool) -> Sequence[str]:
        options = ["--json", "--skip-git-repo-check", *["resume", "--last"] * resumes]
        return [installed(".bin/codex"), "exec", *options, text]


class ClaudeCode(Agent):
    name = "Claude Code"
    model, base_path = "", ""

    def configure(self) -> dict[str, str]:
        self.write(".claude.json", {"hasCompletedOnboarding": True, "mcpServers": self.servers})
        self.write(
            ".claude/settings.json", {"permissions": {"allow": [f"mcp__{name}" for name in self.servers]}}
        )
        return {
            "ANTHROPIC_API_KEY": "unused",
            "ANTHROPIC_BASE_URL": self.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            **({"ENABLE_TOOL_SEARCH": "false"} if self.lists_tools else {}),
        }

    def command(self, text: str, resumes: bool) -> Sequence[str]:
        # As with opencode, this is the program to which the install script would link.
        return [installed("@anthropic-ai/claude-code-*/claude"), *["-c"] * resumes, "-p", text]


def _gemini_settings(auth: str, servers: Servers) -> dict[str, Any]:
    """Qwen Code is a fork of Gemini CLI, and reads the same keys."""
    return {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "security": {"auth": {"selectedType": auth}, "folderTrust": {"enabled": False}},
        "mcpServers": servers,
    }
