"""A disposable Hermes home, and the ways to run real Hermes in it."""

from __future__ import annotations

import re
import subprocess
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import settings
from .catalogs import catalog
from .files import INSIDE, read_json_lines, replace_text
from .install import find_install
from .mcp import McpServer
from .provider import Provider
from .session import TIMEOUT, DriverProcess, HermesError, Session, Turn, kill_group, plain


@dataclass
class Result:
    """How a `hermes` command ended."""

    returncode: int
    stdout: str
    stderr: str

    @property
    def output(self) -> str:
        """Both streams."""
        return self.stdout + self.stderr


class Spy:
    """What the spy plugin saw."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def events(self, hook: str) -> list[dict[str, Any]]:
        """The recorded calls of one hook."""
        return [event for event in read_json_lines(self._path) if event["hook"] == hook]

    def tool_names(self, hook: str = "pre_tool_call") -> list[str]:
        """The tool names that a tool hook was given."""
        return [event["tool_name"] for event in self.events(hook)]


class Hermes:
    """Hermes under the directory `root`, talking to `provider` in one API mode.

    Attributes:
        home: HERMES_HOME.
        workdir: the empty directory in which Hermes starts.
        env: the whole environment of the processes started from now on.
    """

    def __init__(
        self,
        root: Path,
        provider: Provider,
        mode: str = "chat_completions",
        *,
        config: dict[str, Any] | None = None,
        plugins: Sequence[str] = ("tool-slimmer",),
        context_length: int = 200_000,
        env: dict[str, str] | None = None,
        install: str | Path | None = None,
    ) -> None:
        from . import compiled  # imported late, so that the provider runs on a bare Python

        self.root = root
        self.provider = provider
        self.mode = mode
        self.install = find_install(install)
        self.home = root / "hermes"
        self.workdir = root / "work"
        self.config_path = self.home / "config.yaml"
        self.servers: dict[str, McpServer] = {}
        self._processes: list[DriverProcess] = []
        for directory in (self.home, self.workdir, root / "user", root / "tmp"):
            directory.mkdir(parents=True)
        self.env = settings.clean_environment(root, self.home, self.install)
        if mode == "bedrock_converse":
            self.env.update(settings.bedrock_environment(provider.url))
        self.env.update(env or {})
        compiled.share(self.install.python, self.env["TOOL_SLIMMER_CACHE"])
        settings.prefill_caches(self.home, self.install)
        settings.write_short_ca_bundle(self.home, self.install)
        defaults = settings.offline_config(provider.url, mode, context_length)
        self.configure(settings.merged({**defaults, "plugins": {"enabled": list(plugins)}}, config or {}))

    def __enter__(self) -> Hermes:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()

    @property
    def config(self) -> dict[str, Any]:
        """config.yaml as it is on disk now."""
        import yaml

        return yaml.safe_load(self.config_path.read_bytes()) if self.config_path.exists() else {}

    @property
    def log(self) -> str:
        """Hermes's agent.log, which receives what plugins log at INFO and above."""
        path = self.home / "logs" / "agent.log"
        return path.read_text(encoding="utf-8") if path.exists() else ""

    @property
    def blocked_hosts(self) -> list[str]:
        """The hosts beyond loopback that something tried to reach, and was refused."""
        return read_json_lines(self.root / "blocked.jsonl")

    def configure(self, overrides: dict[str, Any]) -> None:
        """Merge settings into config.yaml. Top-level keys may be dotted paths."""
        import yaml

        replace_text(self.config_path, yaml.safe_dump(settings.merged(self.config, overrides)))

    def add_mcp(
        self, name: str, tools: list[dict[str, Any]], results: dict[str, Any] | None = None, **options: Any
    ) -> McpServer:
        """Configure an MCP server. `options` are further keys for its entry in `mcp_servers`."""
        server = self.servers[name] = McpServer(self.root / "mcp", name, tools, results)
        self.configure({"mcp_servers": {name: {**server.config, **options}}})
        return server

    def add_catalog(self, size: int) -> dict[str, McpServer]:
        """Configure the servers of `catalog(size)`."""
        added = {name: McpServer(self.root / "mcp", name, tools) for name, tools in catalog(size).items()}
        self.servers.update(added)
        self.configure({"mcp_servers": {name: server.config for name, server in added.items()}})
        return added

    def mcp_name(self, server: str, tool: str) -> str:
        """What this version of Hermes calls an MCP tool."""
        separator = "__" if self.install.mentions("tools/mcp_tool*.py", '= "mcp__"') else "_"
        return re.sub(r"[^A-Za-z0-9_]", "_", separator.join(["mcp", server, tool]))

    def add_plugin(self, name: str, source: str) -> None:
        """Install and enable a directory plugin whose `__init__.py` is `source`."""
        directory = self.home / "plugins" / name
        replace_text(directory / "plugin.yaml", f"name: {name}\nversion: '1.0'\ndescription: For a test\n")
        replace_text(directory / "__init__.py", textwrap.dedent(source))
        self.configure({"plugins.enabled": [*self.config["plugins"]["enabled"], name]})

    def add_spy(self) -> Spy:
        """Install a plugin that records hook calls."""
        self.add_plugin("spy", (INSIDE / "spy_plugin.py").read_text(encoding="utf-8"))
        return Spy(self.home / "spy.jsonl")

    def add_skill(
        self, name: str, body: str, description: str = "A skill for a test", tags: str = ""
    ) -> None:
        """Install a skill, which `skill_view` and `/NAME` can load."""
        metadata = f"metadata:\n  hermes:\n    tags: [{tags}]\n" if tags else ""
        header = f"---\nname: {name}\ndescription: {description}\n{metadata}---\n\n"
        replace_text(self.home / "skills" / name / "SKILL.md", header + textwrap.dedent(body))

    def add_fallback(self, provider: Provider, mode: str = "chat_completions") -> None:
        """Name a provider for Hermes to switch to when the first one fails.

        Hermes first probes a Bedrock fallback with a huge request, so set that provider's `auxiliary`.
        """
        config, name = self.config, "bedrock"
        endpoints = config.get("custom_providers", [])
        if mode == "bedrock_converse":
            self.env.update(settings.bedrock_environment(provider.url))
            entry = {"provider": name}
        else:
            name = f"fallback-{len(endpoints)}"
            endpoints.append(settings.endpoint(name, provider.url, mode))
            entry = {"provider": name, "base_url": endpoints[-1]["base_url"], "api_key": settings.API_KEY}
        chain = [*config.get("fallback_providers", []), {**entry, "model": settings.MODELS[mode]}]
        self.configure({"custom_providers": endpoints, "fallback_providers": chain})

    def run(self, *args: str, stdin: str = "", check: bool = True, program: str = "hermes") -> Result:
        """Run `hermes ARGS`, or another program of its environment, such as `python`."""
        command = [str(self.install.python.with_name(program)), *map(str, args)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(
            command, env=self.env, cwd=self.workdir, start_new_session=True, **pipes
        ) as child:
            try:
                stdout, stderr = child.communicate(stdin.encode(), TIMEOUT)
            except subprocess.TimeoutExpired as error:
                raise HermesError(f"{args} hung:\n{plain(error.stdout or b'')}\n{self.log[-4000:]}") from None
            finally:
                kill_group(child)
        result = Result(child.returncode, plain(stdout), plain(stderr))
        if check and result.returncode:
            raise HermesError(f"{args} exited with {result.returncode}:\n{result.output}")
        return result

    def chat(
        self,
        prompt: str,
        *replies: Any,
        resume: str | None = None,
        toolsets: str | None = None,
        args: Sequence[str] = (),
        check: bool = True,
    ) -> Turn:
        """Queue `replies` and run one turn in a new `hermes chat -Q -q` process."""
        self.provider.script(*replies)
        start = len(self.provider.requests)
        result = self.run("chat", "-Q", "-q", prompt, *_chat_options(resume, toolsets), *args, check=check)
        session_ids = ["", *re.findall(r"^session_id: (\S+)", result.output, re.MULTILINE)]
        return Turn(result.stdout.strip(), session_ids[-1], result.output, self.provider.requests[start:])

    def session(
        self, *, resume: str | None = None, toolsets: str | None = None, args: Sequence[str] = ()
    ) -> Session:
        """Start an interactive Hermes that lasts for many turns."""
        options = [*_chat_options(resume, toolsets), *args]
        log = self.root / f"session-{len(self._processes)}.log"
        process = DriverProcess(self.install.python, options, self.env, self.workdir, log)
        self._processes.append(process)
        session = Session(process, self.provider)
        session.eval("'started'")
        return session

    def close(self) -> None:
        """End the sessions that are still running, without waiting for their exit hooks."""
        for process in self._processes:
            process.close(gracefully=False)


def _chat_options(resume: str | None, toolsets: str | None) -> list[str]:
    return [*(["--resume", resume] if resume else []), *(["--toolsets", toolsets] if toolsets else [])]
