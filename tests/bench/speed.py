"""Speed and memory. Times that are compared are taken by turns, so that load slows both alike."""

from __future__ import annotations

import json
from bisect import bisect_left
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from time import perf_counter
from types import SimpleNamespace
from unittest.mock import patch

from tool_slimmer import ComponentError, Selector
from tool_slimmer.binding import Catalog, calls
from tool_slimmer.binding.documents import dumps
from tool_slimmer.hermes import hooks
from tool_slimmer.hermes import tools as bridge
from tool_slimmer.hermes.requests import middleware
from tool_slimmer.live import runtime
from tool_slimmer.storage.state import log

from . import agents, long_conversation, peers, sets, table
from .replay import Model, Send, replay
from .sets import Json

MOST_MEGABYTES = 64
GROWTH = 10


def by_turns(
    jobs: dict[str, Callable[..., object]], inputs: Sequence[object], run: int = 1
) -> dict[str, float]:
    """Each job's median milliseconds over `inputs`, after one call to warm up. A turn is `run` inputs."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for turn in [inputs[:1], *(inputs[at : at + run] for at in range(0, len(inputs), run))]:
        for name, job in jobs.items():
            times[name] += [_milliseconds(job, given) for given in turn]
    return {name: median(taken[1:]) for name, taken in times.items()}


def _milliseconds(job: Callable[..., object], *arguments: object) -> float:
    started = perf_counter()
    job(*arguments)
    return (perf_counter() - started) * 1000


class Plugin:
    """The plugin as Hermes calls it, with its log and its database, and a stopwatch."""

    def __init__(self, tools: list[Json]) -> None:
        ours: list[Json] = []
        bridge.register(SimpleNamespace(register_tool=lambda **t: ours.append({**t["schema"], **t})))
        agents.register(tools + ours)
        self._tools = sets.as_chat(tools + ours)
        self._conversation = ""
        self.added: list[float] = []
        self.dumps: list[float] = []

    def complete(self, conversation: str, messages: list[Json], send: Send) -> Json:
        self._conversation = conversation
        request = {"model": "scripted", "tools": list(self._tools), "messages": messages}
        context = {"session_id": conversation, "platform": "cli", "api_mode": "chat_completions"}
        responses: list[Json] = []
        waited: list[float] = []

        def next_call(rewritten: Json) -> Json:
            waited.append(_milliseconds(lambda: responses.append(send(rewritten))))
            return responses[0]

        self.added.append(
            _milliseconds(lambda: middleware.execute(request, next_call, **context)) - waited[0]
        )
        self.dumps.append(_milliseconds(json.dumps, self._tools))
        return responses[0]

    def answer(self, name: str, arguments: Json) -> str | None:
        return hooks.answer(name, arguments, self._conversation) if name == "find_tools" else None


def plugin_overhead(tools: list[Json], sessions: list[Json]) -> tuple[float, float]:
    """The milliseconds that the plugin adds to the median request, and those of one `json.dumps`."""
    plugin = Plugin(tools)
    for session in sessions:
        replay(plugin, Model(tools), session)
    logged = log.read(runtime.current().home.decisions)
    if len(logged) != len(plugin.added) or any(event["metrics"].get("error") for event in logged):
        raise RuntimeError("the plugin did not slim and log every request, so its time says nothing")
    return median(plugin.added), median(plugin.dumps)


def guest_megabytes(tools: list[Json], messages: list[str]) -> float:
    """The lowest cap on the guest's memory, to within 3%, under which it can index `tools` and select."""

    def suffices(cap: int) -> bool:
        with patch.object(calls, "MEMORY_BYTES", cap):
            try:
                selector = Selector(tools)
                return all(selector.select(message).reason for message in messages)
            except ComponentError:
                return False

    caps = [int(2 ** (20 + step / 25)) for step in range(251)]
    return caps[bisect_left(caps, True, key=suffices)] / 1e6


def multiplied(tools: list[Json], times: int) -> list[Json]:
    """`tools` as if each of their servers were connected several times under different names."""
    return [
        {
            **tool,
            "name": tool["name"].replace("mcp__", f"mcp__{copy}_", 1),
            "toolset": tool["toolset"].replace("mcp-", f"mcp-{copy}_", 1),
        }
        for copy in range(times)
        for tool in tools
    ]


def run(data: Path) -> list[Json]:
    native, mcp, large = (sets.load(data, name) for name in (sets.SESSIONS, sets.MCP, sets.LARGE))
    messages = [case.message for case in mcp.cases()]
    rows = []

    def row(what: str, tools: list[Json], ours: float, against: str, theirs: float, most: float) -> None:
        figures = {"ours": ours, "against": against, "theirs": theirs, "ratio": ours / theirs, "most": most}
        rows.append({"what": what, "tools": len(tools), **figures})

    for tools in (mcp.tools, large.tools):
        searches = {name: peers.PEERS[name](tools) for name in ("ratel-ai", "bm25s")}
        # Between single calls the others push each one's code and data out of the processor's caches.
        for what, run in (("select, ms", len(messages)), ("select call by call, ms", 1)):
            for peer, most in (("ratel-ai", 0.4), ("bm25s", 1)):
                times = by_turns({"ours": Selector(tools).select, peer: searches[peer]}, messages * 40, run)
                row(what, tools, times["ours"], peer, times[peer], most)

    both = native.tools + mcp.tools
    added, dump = plugin_overhead(both, native.sessions)
    row("plugin per request, ms", both, added, "json.dumps", dump, 0.6)
    runs = [
        [long_conversation.milliseconds(sets.as_chat(both), size) for size in (10, 10**7)] for _ in range(5)
    ]
    plain, with_image = map(median, zip(*runs, strict=True))
    row("request of 400 messages and a 10 MB image, ms", both, with_image, "without it", plain, 1.1)
    for tools in (both, large.tools):
        times = by_turns({"ours": Selector, "dump": json.dumps}, [tools] * 15)
        row("index, ms", tools, times["ours"], "json.dumps", times["dump"], 10)
    memory = guest_megabytes(large.tools, messages)
    row("guest memory, MB", large.tools, memory, "the limit", MOST_MEGABYTES, 1)

    once, huge = multiplied(large.tools, 1), multiplied(large.tools, GROWTH)
    base = f"{len(once)} tools"
    times = by_turns({"ours": Selector, "dump": json.dumps}, [huge] * 5)
    row("index, ms", huge, times["ours"], "json.dumps", times["dump"], 10)
    # Python's own serialising grows faster than linearly at this size, so it is left out here.
    small, big = dumps(once), dumps(huge)
    times = by_turns({"once": lambda _: Catalog(small, ""), "huge": lambda _: Catalog(big, "")}, range(7))
    row("index from JSON, ms", huge, times["huge"], base, times["once"], GROWTH)
    times = by_turns({"once": Selector(once).select, "huge": Selector(huge).select}, messages * 10)
    row("select, ms", huge, times["huge"], base, times["once"], GROWTH)
    row("guest memory, MB", huge, guest_megabytes(huge, messages), base, memory, GROWTH)
    return rows


def show(results: list[Json]) -> None:
    keys = ("what", "tools", "ours", "against", "theirs", "ratio")
    rows = [
        [*map(row.get, keys), table.verdict(f"{row['most']}", row["ratio"] <= row["most"])] for row in results
    ]
    table.show(
        "Speed and memory", ["Measure", "Tools", "Ours", "Against", "Theirs", "Ratio", "At most"], rows
    )
