"""The interfaces, each with the way to time it."""

from __future__ import annotations

import json
import multiprocessing
import shutil
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from harness.coding_agents import INSTALLED, Opencode
from harness.proxy import Proxy

from . import calls
from .inputs import CONVERSATIONS, World

#: Gives the milliseconds in a new process and, for what stays running, those of a later call.
Timer = Callable[[World], tuple[float, float | None]]

PYTHON = (sys.executable,)
OURS = (*PYTHON, "-m", "tool_slimmer")

# An app has these loaded anyway, and they would take longer than most rows.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload([calls.__name__])


class Row(NamedTuple):
    time: Timer
    #: The name of the row that does the same without us.
    against: str = ""
    #: Whether its time can depend on the size.
    grows: bool = True


def program(*command: object, env: Callable[[World], dict[str, str]] = lambda _: {}) -> Timer:
    """The best of three runs, or of as many as begin within a second."""

    def time(world: World) -> tuple[float, None]:
        times: list[float] = []
        while len(times) < 3 and sum(times) < 1000:
            times.append(world.time(*command, **env(world)))
        return min(times), None

    return time


def counted(time: Timer) -> Timer:
    """In a home that has its log and its totals."""
    return lambda world: (world.first_count, time(world))[1]


def command(line: str) -> Timer:
    def time(world: World) -> tuple[float, float | None]:
        words = line.format(url=world.url, conversations=CONVERSATIONS * world.scale).split()
        return program(*OURS, *words)(world)

    return counted(time)


def python(set_up: Callable[..., calls.Call], *given: str) -> Timer:
    def time(world: World) -> tuple[float, float]:
        with _PROCESSES.Pool(1) as pool:
            return pool.apply(calls.inside, (world.folder, world.env, set_up, world.url, *given))

    return time


def node(name: str) -> Timer:
    script = Path(__file__).with_name("calls.mjs")
    return lambda world: tuple(json.loads(world.run(shutil.which("node"), script, name, world.url)))


def proxy(world: World) -> tuple[float, float]:
    with ExitStack() as stack:

        def set_up() -> calls.Call:
            running = stack.enter_context(Proxy(world.folder / "proxy", world.url, **world.env))
            return calls.client(world.request, running.url)

        return calls.timed(set_up)


def opencode(*before: object) -> Timer:
    def time(world: World) -> tuple[float, float | None]:
        agent = Opencode(Path(mkdtemp(dir=world.folder)), world.url, {})
        path = agent.command("", False)[0]
        world.run(path, "debug", "config", **agent.env)  # Its very first start makes its database.
        return program(*before, path, "--version", env=lambda _: agent.env)(world)

    return time


def uncompiled(world: World) -> tuple[float, None]:
    empty = {"TOOL_SLIMMER_CACHE": mkdtemp(dir=world.folder)}
    taken = world.time(*OURS, "select", "hello", **empty)
    world.compile(**empty)
    return taken, None


def _new_home(world: World) -> dict[str, str]:
    home = mkdtemp(dir=world.folder)
    shutil.copy(world.home.config, home)
    return {"HERMES_HOME": home}


#: The words of each command, after those of its name. Those that change the home come last.
_COMMANDS = {
    "--version": "",
    "status": "",
    "select": "post it on Slack",
    "select --schemas tools.json": "post it on Slack",
    "select --schemas tools.yaml": "post it on Slack",
    "explain": "post it on Slack",
    "eval": "--prompts prompts.json",
    "eval --live": "{url}/v1 --model stand-in --yes --prompts prompts.json",
    "benchmark": "--prompts prompts.json",
    "savings": "",
    "savings --table": "",
    "replay": "--limit {conversations}",
    "advisor": "",
    "advisor --apply": "--dry-run",
    "analyze-config": "",
    "recommend-config": "",
    "index show": "",
    "learned show": "",
    "learned reset": "",
    "privacy": "",
    "doctor --quick": "",
    "doctor": "",
    "diagnostics": "",
    "setup": "--dry-run",
    "uninstall": "--dry-run",
    "index rebuild --schemas tools.json": "",
}

_READING = (
    "status platforms summary savings?days=365 events conversations index tools servers preview advisor"
)
_READING += " privacy diagnostics eval-report component.wasm"
#: `/vectors` is left out, since its time is the embedding model's.
_POSTED = {
    "skills": {"message": "post it on Slack"},
    "settings": {"values": {"always_include": ["TOOL"]}},
    "tools/standing": {"tool": "TOOL", "standing": "pinned"},
    "servers/switch": {"name": "docs", "on": False},
    "advisor/apply": {"dry_run": True},
    "advisor/tool-preference": {"tool": "TOOL", "action": "always_include"},
    "index/rebuild": {},
}

ROWS = {
    "bare Python": Row(program(*PYTHON, "-c", ""), grows=False),
    "json.dumps": Row(python(calls.serializer)),
    "httpx": Row(python(calls.client)),
    "Selector": Row(python(calls.selector)),
    "Rewriter": Row(python(calls.rewriter), "json.dumps"),
    "Transport": Row(python(calls.transport), "httpx"),
    "AsyncTransport": Row(python(calls.async_transport), "httpx"),
    "proxy": Row(proxy, "httpx"),
    "JSON.stringify": Row(node("serializer")),
    "fetch": Row(node("client")),
    "JS Selector": Row(node("selector")),
    "JS Rewriter": Row(node("rewriter"), "JSON.stringify"),
    "createFetch": Row(node("createFetch"), "fetch"),
    "run python": Row(program(*OURS, "run", *PYTHON, "-c", ""), "bare Python"),
    "select, empty compile cache": Row(uncompiled, "select", False),
    "select, asking Hermes": Row(program(*OURS, "select", "hello", env=_new_home), "select", False),
    "index rebuild, asking Hermes": Row(program(*OURS, "index", "rebuild", env=_new_home), grows=False),
    "savings, first count": Row(lambda world: (world.first_count, None), "savings"),
    **{name: Row(command(f"{name} {more}"), "bare Python") for name, more in _COMMANDS.items()},
    **{f"GET /{path}": Row(counted(python(calls.route, "GET", f"/{path}"))) for path in _READING.split()},
    **{
        f"POST /{path}": Row(counted(python(calls.route, "POST", f"/{path}", json.dumps(body))))
        for path, body in _POSTED.items()
    },
}
if (INSTALLED / "node_modules").is_dir():
    ROWS["opencode"] = Row(opencode(), grows=False)
    ROWS["run opencode"] = Row(opencode(*OURS, "run"), "opencode", grows=False)

#: The rows that docs/benchmarks.md shows.
CHIEF = ("Transport", "proxy", "createFetch", "run python", "select", "savings", "doctor", "GET /status")
