"""What is called inside a Python process. Each function sets up, and gives the call for a message.

Nothing of Tool Slimmer's is imported until then, so that a first call pays for it.
"""

from __future__ import annotations

import asyncio
import json
import os
from collections.abc import Callable
from pathlib import Path
from statistics import median
from time import perf_counter

import httpx
from fastapi import FastAPI
from fastapi.testclient import TestClient

Call = Callable[[str], object]
PATH, HEADERS = "/v1/chat/completions", {"content-type": "application/json"}


def timed(set_up: Callable[[], Call]) -> tuple[float, float]:
    """The milliseconds until the first call has ended, and of the median one after it."""
    started = perf_counter()
    call, times = set_up(), []
    while len(times) < 2 or (len(times) < 30 and sum(times[1:]) < 0.2):
        call(f"Post that on Slack, take {len(times)}")
        times.append(perf_counter() - started)
        started = perf_counter()
    return times[0] * 1000, median(times[1:]) * 1000


def inside(
    folder: Path, env: dict[str, str], set_up: Callable[..., Call], *given: str
) -> tuple[float, float]:
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    request = json.loads(Path("request.json").read_bytes())
    return timed(lambda: set_up(request, *given))


def _asking(request: dict, text: str) -> dict:
    return {**request, "messages": [*request["messages"][:-1], {"role": "user", "content": text}]}


def selector(request: dict, url: str) -> Call:
    from tool_slimmer import Selector

    return Selector(request["tools"]).select


def rewriter(request: dict, url: str) -> Call:
    from tool_slimmer import Rewriter

    rewrite = Rewriter({"fail_open": False}).rewrite
    return lambda text: rewrite(_asking(request, text), "conversation")


def serializer(request: dict, url: str) -> Call:
    return lambda text: json.dumps(_asking(request, text))


def client(request: dict, url: str, transport: httpx.BaseTransport | None = None) -> Call:
    post = httpx.Client(transport=transport, trust_env=False, timeout=60).post
    return lambda text: post(url + PATH, json=_asking(request, text)).raise_for_status()


def transport(request: dict, url: str) -> Call:
    from tool_slimmer import Transport

    return client(request, url, Transport({"fail_open": False}))


def async_transport(request: dict, url: str) -> Call:
    from tool_slimmer import AsyncTransport

    post = httpx.AsyncClient(transport=AsyncTransport({"fail_open": False}), timeout=60).post
    wait = asyncio.new_event_loop().run_until_complete
    return lambda text: wait(post(url + PATH, json=_asking(request, text))).raise_for_status()


def route(request: dict, url: str, method: str, path: str, body: str = "{}") -> Call:
    """`TOOL` in the body stands for another tool at each call, so that every edit changes the file."""
    from tool_slimmer.dashboard import routes

    (app := FastAPI()).include_router(routes())
    send, names = TestClient(app).request, (tool["function"]["name"] for tool in request["tools"])
    return lambda _: send(
        method, path, content=body.replace("TOOL", next(names)), headers=HEADERS
    ).raise_for_status()
