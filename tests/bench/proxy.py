"""What the proxy adds to a stream's first byte, and whether its memory is flat over many streams and keys.

    make bench-proxy            # LITELLM=1 runs LiteLLM's proxy beside it

The provider and the clients are one event loop here, and each proxy is a process with its default settings.
It reads memory from /proc, so it needs Linux.
"""

from __future__ import annotations

import argparse
import asyncio
import json
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from harness.clients import events_in, request_of
from harness.proxy import Proxy

from . import table

TOOLS, MESSAGES, STREAMS, KEYS_AT_ONCE, EVENTS = 300, 100, 200, 25, 20
MOST_MILLISECONDS = 5
#: Memory counts as flat if it ends within this share of where the first quarter of the load left it.
MOST_GROWTH = 0.05
OURS, DIRECT = "Tool Slimmer", "No proxy"
MARK = re.compile(rb"mark-\d+-")
HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"
ANSWER = "It will rain in the morning and clear up later. " * 8
ASKS = [
    "Post that on Slack",
    "Open an issue about it",
    "Book a meeting for it",
    "Export the document as a PDF",
]


def history(count=MESSAGES):
    """All but the last message: turns of a question, a call, its result and an answer."""
    messages = [{"role": "system", "content": "You are a careful assistant. " * 100}]
    for turn in range((count - 4) // 4):
        call = {"name": "get_forecast", "arguments": json.dumps({"region": "north", "city": f"Town {turn}"})}
        messages += [
            f"What is the forecast for town {turn}? I plan to walk there and would like to stay dry.",
            {
                "role": "assistant",
                "tool_calls": [{"id": f"call_{turn}", "type": "function", "function": call}],
            },
            {
                "role": "tool",
                "tool_call_id": f"call_{turn}",
                "content": "06:00 rain, 4 mm, wind 5 m/s\n" * 70,
            },
            {"role": "assistant", "content": ANSWER},
        ]
    return [*messages, "And tomorrow?", {"role": "assistant", "content": ANSWER}]


def event(finish=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "stand-in"}
    return chunk(f"data: {json.dumps({**head, 'choices': [choice]})}\n\n".encode())


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


class Provider:
    """Answers at once. A request with a mark gets every mark in it back, once a whole wave is open.

    Where there is a bridge, it first looks a tool up. The proxy then sends the same request with cards added.
    """

    def __init__(self):
        self.begin(STREAMS)

    def begin(self, streams):
        """Expect a wave of this many streams."""
        self.awaited, self.is_full = streams, asyncio.Event()
        self.first_sizes, self.answered_lookups = {}, 0

    async def serve(self, reader, writer):
        try:
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                if not head.startswith(b"POST"):
                    writer.write(b"HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\n\r\n")
                    continue
                body = await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
                writer.write(HEAD)
                await self._answer(body, writer)
                writer.write(chunk(b"data: [DONE]\n\n") + chunk(b""))
        except (asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            writer.close()

    async def _answer(self, body, writer):
        if b"mark-" not in body:
            return writer.write(event(role="assistant", content=ANSWER) + event("stop"))
        marks = b"".join(sorted(set(MARK.findall(body)))).decode()
        if b'"find_tools"' in body and marks not in self.first_sizes:
            self.first_sizes[marks] = len(body)
            function = {"name": "find_tools", "arguments": json.dumps({"query": f"export a PDF {marks}"})}
            call = {"index": 0, "id": f"call_{marks}", "type": "function", "function": function}
            return writer.write(event(tool_calls=[call]) + event("tool_calls"))
        self.answered_lookups += len(body) > self.first_sizes.get(marks, len(body))
        self.awaited -= 1
        if not self.awaited:
            self.is_full.set()
        writer.write(event(role="assistant", content=marks))
        await self.is_full.wait()
        for _ in range(EVENTS - 1):
            await asyncio.sleep(0.02)
            writer.write(event(content=marks))
        writer.write(event("stop"))


class Connection:
    """A client that costs next to nothing, so that the times are the proxies'."""

    def __init__(self, port, key="sk-bench"):
        self.port, self.key, self.streams = port, key.encode(), None

    async def ask(self, body):
        """The seconds until the first byte of the body, and the text of the answer."""
        self.streams = self.streams or await asyncio.open_connection("127.0.0.1", self.port)
        reader, writer = self.streams
        head = (
            b"POST /chat/completions HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer %b\r\n" % self.key
        )
        request = head + b"content-type: application/json\r\ncontent-length: %d\r\n\r\n%s" % (len(body), body)
        started, first, stream = time.perf_counter(), None, b""
        writer.write(request)
        status = await reader.readuntil(b"\r\n\r\n")
        assert status.startswith(b"HTTP/1.1 200"), status + await reader.read(1000)
        while size := int(await reader.readline(), 16):
            first = first or time.perf_counter() - started
            stream += (await reader.readexactly(size + 2))[:-2]
        await reader.readline()
        deltas = (choice["delta"] for each in events_in(stream.decode()) for choice in each["choices"])
        return first, "".join(delta.get("content") or "" for delta in deltas)

    def close(self):
        self.streams[1].close()


def body_of(messages):
    request = request_of("chat_completions", messages, stream=True, size=TOOLS)[1]
    return json.dumps({**request, "model": "stand-in"}).encode()


async def first_bytes(ports, count):
    """The milliseconds of each of `count` requests, which take turns among `ports`. Each is a new message."""
    earlier, times = history(), {name: [] for name in ports}
    connections = {name: Connection(port) for name, port in ports.items()}
    template = body_of([*earlier, "ASK"])
    for connection in connections.values():
        await connection.ask(body_of(earlier[:-1]))
        connection.close()
        connection.streams = None
    for number in range(-10, count):
        body = template.replace(b"ASK", f"{ASKS[number % len(ASKS)]}, take {number}".encode())
        for name, connection in connections.items():
            seconds, text = await connection.ask(body)
            assert text == ANSWER, (name, text)
            times[name] += [seconds * 1000] * (number >= 0)
            # A proxy may go on working after its answer, which must not count against the next one.
            await asyncio.sleep(0.02)
    for connection in connections.values():
        connection.close()
    return times, len(template)


async def wave(provider, port, numbers, has_own_keys):
    """Open a stream for each number, all at once. Returns how many got anything but their own mark."""
    template = body_of([*history(), "Post MARK on Slack"])
    provider.begin(len(numbers))

    async def is_wrong(mark):
        connection = Connection(port, f"sk-{mark}") if has_own_keys else Connection(port)
        _, text = await connection.ask(template.replace(b"MARK", mark.encode()))
        connection.close()
        return text != mark * EVENTS

    return sum(await asyncio.wait_for(asyncio.gather(*(is_wrong(f"mark-{each}-") for each in numbers)), 300))


class Load(NamedTuple):
    """What some waves showed. `memory` is in MB, before the first and after each."""

    streams: int
    wrong: int
    lookups: int
    seconds: float
    memory: list[int]

    def is_flat(self):
        return self.memory[-1] <= self.memory[(len(self.memory) + 2) // 4] * (1 + MOST_GROWTH)

    def row(self):
        return [
            *self[:-1],
            [self.memory[(quarter * (len(self.memory) - 1) + 3) // 4] for quarter in range(5)],
        ]


async def load(provider, process, port, waves, streams, has_own_keys=False):
    wrong, lookups, seconds, memory = 0, 0, [], [megabytes(process)]
    for first in range(0, waves * streams, streams):
        started = time.perf_counter()
        wrong += await wave(provider, port, range(first, first + streams), has_own_keys)
        lookups += provider.answered_lookups
        seconds.append(time.perf_counter() - started)
        memory.append(megabytes(process))
    return Load(waves * streams, wrong, lookups, statistics.median(seconds), memory)


def megabytes(process):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) // 1024


@contextmanager
def litellm(program, folder, upstream):
    """Its process and port. It is told to fetch and report nothing."""
    parameters = {"model": "openai/stand-in", "api_base": upstream, "api_key": "unused"}
    config = {"model_list": [{"model_name": "stand-in", "litellm_params": parameters}]}
    (folder / "litellm.yaml").write_text(
        json.dumps({**config, "general_settings": {"master_key": "sk-bench"}})
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program, "--config", folder / "litellm.yaml", "--host", "127.0.0.1", "--port", str(port)]
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    env.update(LITELLM_TELEMETRY="False", LITELLM_MODE="PRODUCTION", LITELLM_LOG="ERROR", DO_NOT_TRACK="1")
    with (folder / "litellm.log").open("w") as log:
        process = subprocess.Popen(command, env=env, cwd=folder, stdout=log, stderr=log)
    try:
        while True:
            assert process.poll() is None, (folder / "litellm.log").read_text()
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        yield process, port
    finally:
        process.kill()
        process.wait()


@contextmanager
def ours(home, upstream):
    """Its process and port."""
    with Proxy(home, upstream) as proxy:
        yield proxy.process, int(proxy.url.rpartition(":")[2])


async def added_milliseconds(ports, count):
    times, size = await first_bytes(ports, count)
    medians = {name: statistics.median(each) for name, each in times.items()}
    table.show(
        f"First byte in ms: {TOOLS} tools, {MESSAGES} messages, {size // 1000} kB",
        ["Through", "Median", "95th percentile", "Added"],
        (
            [name, medians[name], statistics.quantiles(each, n=20)[-1], medians[name] - medians[DIRECT]]
            for name, each in times.items()
        ),
    )
    return medians[OURS] - medians[DIRECT]


async def judge(options, folder):
    """Whether every target is met."""
    provider = Provider()
    server = await asyncio.start_server(provider.serve, "127.0.0.1", 0, backlog=4 * STREAMS, limit=1 << 20)
    direct = server.sockets[0].getsockname()[1]
    upstream, loads = f"http://127.0.0.1:{direct}", {}
    with ExitStack() as stack:
        proxies = {OURS: stack.enter_context(ours(folder / "waves", upstream))}
        if options.litellm:
            proxies["LiteLLM"] = stack.enter_context(litellm(options.litellm.absolute(), folder, upstream))
        ports = {DIRECT: direct, **{name: port for name, (_, port) in proxies.items()}}
        added = await added_milliseconds(ports, options.requests)
        for name, proxy in proxies.items():
            # A wave through LiteLLM takes half a minute.
            loads[name] = await load(provider, *proxy, options.waves if name == OURS else 1, STREAMS)
    # A new process, since the memory that the waves freed would hide what the keys take.
    with ours(folder / "keys", upstream) as proxy:
        waves = -(-options.keys // KEYS_AT_ONCE)
        keys = await load(provider, *proxy, waves, KEYS_AT_ONCE, has_own_keys=True)
    server.close()
    table.show(
        f"Waves of {STREAMS} streams with one key, and of {KEYS_AT_ONCE} with a new key each",
        ["Through", "Streams", "With another's data", "Look-ups", "Seconds a wave", "MB, by quarters"],
        ([name, *each.row()] for name, each in {**loads, f"{OURS}, new keys": keys}.items()),
    )
    targets = {
        f"At most {MOST_MILLISECONDS} ms added:": added <= MOST_MILLISECONDS,
        "Every stream kept apart, and its look-up answered:": all(
            each.lookups == each.streams and not each.wrong for each in (loads[OURS], keys)
        ),
        f"Flat memory over {options.waves} waves:": loads[OURS].is_flat(),
        f"Flat memory over {keys.streams} keys:": keys.is_flat(),
    }
    print("", *(table.verdict(target, met) for target, met in targets.items()), sep="\n")
    return all(targets.values())


def main():
    parser = argparse.ArgumentParser(prog="make bench-proxy", description=__doc__.partition("\n")[0])
    parser.add_argument("--litellm", type=Path, help="LiteLLM's program, to run beside ours")
    parser.add_argument("--requests", type=int, default=150, help="how many first bytes to time")
    parser.add_argument("--waves", type=int, default=70, help=f"how many waves of {STREAMS} streams to open")
    parser.add_argument("--keys", type=int, default=1_000, help="how many API keys to send a stream with")
    options = parser.parse_args()
    if min(options.requests, options.waves, options.keys) < 2:
        parser.error("each number must be 2 or more")
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not asyncio.run(judge(options, Path(folder))))


if __name__ == "__main__":
    main()
