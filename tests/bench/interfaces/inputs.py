"""A Hermes home that has been used for a year, and the files and the request that go with it."""

from __future__ import annotations

import json
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from functools import cached_property
from pathlib import Path

import yaml
from harness import Hermes
from harness.catalogs import catalog
from harness.clients import request_of
from harness.server import Server

from tool_slimmer import Rewriter
from tool_slimmer.storage.home import Home
from tool_slimmer.storage.inputs import Tools
from tool_slimmer.storage.state import snapshots

from ..proxy import ANSWER, history

TOOLS, MESSAGES, LOG_LINES, CONVERSATIONS = 300, 100, 10_000, 20
PROMPTS, TURNS, YEAR = 20, 5, 365 * 86_400
MODELS = ("claude-sonnet-4-6", "gpt-4o")


class World:
    """Everything at `scale` times the usual size, in `folder`. Programs start there."""

    def __init__(self, folder: Path, provider: Server, scale: int) -> None:
        self.folder, self.url, self.scale, self._chance = folder, provider.url, scale, random.Random(scale)
        servers = catalog(TOOLS * scale)
        started = {name: {"command": "true", "args": ["--stdio", name]} for name in servers}
        hermes = Hermes(folder, provider, config={"mcp_servers": started})
        self.home = Home(hermes.home, hermes.config_path)
        # The tests' audit hook and their short list of certificates would change the times.
        self.env = {key: to for key, to in hermes.env.items() if key not in ("PYTHONPATH", "SSL_CERT_FILE")}
        self.env["TOOL_SLIMMER_CACHE"] = str(folder.with_name("cache"))

        named = {f"mcp__{name}__{tool['name']}": (name, tool) for name in servers for tool in servers[name]}
        self.tools = [
            {"name": name, "description": tool["description"], "parameters": tool["inputSchema"]}
            for name, (_, tool) in named.items()
        ]
        schemas = [{"type": "function", "function": tool} for tool in self.tools]
        request = request_of("chat_completions", [*history(MESSAGES * scale), "ASK"])[1]
        self.request = {**request, "tools": schemas}
        toolsets = {name: f"mcp-{server}" for name, (server, _) in named.items()}
        snapshots.record(self.home, Tools(schemas, toolsets, "live"), {"session_id": "s", "platform": "cli"})

        prompts = [{"text": text, "expected_any": [name]} for text, name in self._asks(PROMPTS)]
        for name, content in {"tools": schemas, "request": self.request, "prompts": prompts}.items():
            (folder / f"{name}.json").write_text(json.dumps(content))
        listed = json.loads(json.dumps(self.tools))  # Shared parts would become anchors.
        (folder / "tools.yaml").write_text(yaml.dump(listed, Dumper=yaml.CSafeDumper))
        self._store_conversations()

    def time(self, *command: object, **env: str) -> float:
        """The milliseconds that a program takes, which must succeed."""
        started = time.perf_counter()
        self.run(*command, **env)
        return (time.perf_counter() - started) * 1000

    def run(self, *command: object, **env: str) -> bytes:
        words, env = list(map(str, command)), {**self.env, **env}
        done = subprocess.run(words, env=env, cwd=self.folder, input=b"", capture_output=True)
        assert done.returncode == 0, (words, done.stdout[-2000:], done.stderr[-2000:])
        return done.stdout

    def compile(self, **env: str) -> None:
        """Wait for the optimised build, whose making would slow the next rows."""
        self.run(sys.executable, "-c", "from tool_slimmer.binding import engine; engine.optimize()", **env)

    @cached_property
    def first_count(self) -> float:
        """Writes the log, and gives the milliseconds of the report that has to count all of it."""
        report = Rewriter().rewrite({**self.request, "messages": self.request["messages"][:2]}, None).report
        count, chance, now = LOG_LINES * self.scale, self._chance, time.time()
        used = [tool["name"] for tool in chance.sample(self.tools, 40)]
        with self.home.decisions.open("w") as log:
            for number in range(count):
                session, step = divmod(number, 4 * TURNS)
                context = {"session_id": f"s{session}", "platform": ("cli", "cron", "slack")[session % 3]}
                context.update(provider=("anthropic", "openai")[session % 2], model=MODELS[session % 2])
                called, revealed = (chance.sample(used, chance.randrange(2)) for _ in range(2))
                metrics = {**report, "called": called, "missed": called * (chance.random() < 0.1)}
                metrics.update(revealed=revealed, revealed_tokens=[200] * len(revealed))
                usage = {"cache_read_tokens": 6_000 + 500 * step, "cache_write_tokens": 500}
                metrics.update(usage={**usage, "output_tokens": 80}, selection_ms=chance.uniform(2, 9))
                at = now - YEAR * (1 - (number - step) / count) + step
                print(json.dumps({"timestamp": at, "context": context, "metrics": metrics}), file=log)
        return self.time(sys.executable, "-m", "tool_slimmer", "savings")

    def _asks(self, count: int) -> list[tuple[str, str]]:
        tools = self._chance.sample(self.tools, count)
        return [(tool["description"].partition(".")[0], tool["name"]) for tool in tools]

    def _store_conversations(self) -> None:
        with closing(sqlite3.connect(self.home.root / "state.db")) as db, db:
            db.executescript("""CREATE TABLE sessions (id, source, model, system_prompt, started_at);
                CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, timestamp, role, content,
                    tool_calls, tool_call_id);
                CREATE INDEX by_session ON messages (session_id)""")
            for number in range(CONVERSATIONS * self.scale):
                session, at = f"s{number}", number * 3_600
                db.execute(
                    "INSERT INTO sessions VALUES (?, 'cli', ?, ?, ?)", (session, MODELS[0], ANSWER, at)
                )
                for turn, (text, name) in enumerate(self._asks(TURNS)):
                    calls = json.dumps([{"id": f"c{turn}", "function": {"name": name}}])
                    rows = [
                        ("user", text, None, None),
                        ("assistant", "", calls, None),
                        ("tool", ANSWER, None, f"c{turn}"),
                        ("assistant", ANSWER, None, None),
                    ]
                    stamped = [(session, at + turn, *row) for row in rows]
                    db.executemany("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?)", stamped)
