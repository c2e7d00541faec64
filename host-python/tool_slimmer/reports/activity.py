"""What the log says of each conversation, each request and each tool."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from dataclasses import asdict

from ..binding import Catalog
from ..binding.documents import dumps
from ..errors import InputError
from ..storage.home import Home
from ..tool_lists import BRIDGE_TOOLS
from ..values import Json
from .common import mapping, names, number, settings_of
from .decisions import Event, misses, read_events
from .index import find_tools, index_info

_KEPT_CONVERSATIONS, _KEPT_REQUESTS = 100, 40
_TEXTS = ("mode", "reason", "skip_reason", "head_change", "error")
_FIGURES = ("selected_tools", "total_tools", "approx_tokens_before", "approx_tokens_after", "selection_ms")


def recent_requests(home: Home, since: float = 0, count: int = 60) -> list[Json]:
    """The last requests that were made in a conversation and were no dry run, oldest first."""
    real = [e for e in read_events(home, 1_000) if e.session and not e.is_dry and e.time >= since]
    return [_request(event) for event in real[-count:]]


def conversations(home: Home, limit: int = 1_000) -> list[Json]:
    """The conversations of the last `limit` requests, the latest first."""
    grouped: dict[str, list[Event]] = {}
    for event in reversed(read_events(home, limit)):
        if event.session:
            grouped.setdefault(event.session, []).insert(0, event)
    kept = list(grouped.values())[:_KEPT_CONVERSATIONS]
    platforms = {_platform(events[-1]) for events in kept}
    pins = {platform: _pins(home, platform) for platform in platforms}
    return [_conversation(events, pins[_platform(events[-1])]) for events in kept]


def tool_use(home: Home, platform: str = "", limit: int = 1_000) -> Json:
    """Each indexed tool with its size, its standing on `platform`, and its part in the last requests."""
    settings, events = settings_of(home, platform), [e for e in read_events(home, limit) if e.session]
    catalog = Catalog(dumps(find_tools(home, ask_hermes=False).document), dumps(settings))
    sent = _times_sent([event for event in events if not event.is_dry])
    called = Counter(name for event in events for name in names(event.metrics.get("called")))
    missed = {miss["tool"]: miss["misses"] for miss in misses(events)}
    tools = [
        {
            **asdict(tool),
            "pinned": tool.name in settings["always_include"],
            "bridge": tool.name in BRIDGE_TOOLS,
            "sent": sent[tool.name],
            "called": called[tool.name],
            "missed": missed.get(tool.name, 0),
        }
        for tool in catalog.tools()
    ]
    return {"index": index_info(home, 0), "requests": len(events), "tools": tools}


def _times_sent(events: list[Event]) -> Counter[str]:
    """A tool that was revealed or looked up goes with each later request of its conversation."""
    sent = Counter[str]()
    shown: dict[str, set[str]] = {}
    for event in events:
        later = shown.setdefault(event.session, set())
        later.update(names(event.metrics.get("revealed")))
        sent.update(later.union(names(event.metrics.get("selected"))))
        later.update(names(event.metrics.get("found")))
    return sent


def _pins(home: Home, platform: str) -> list[str]:
    """None while the settings are broken, which is when the log is needed most."""
    with suppress(InputError):
        return names(settings_of(home, platform)["always_include"])
    return []


def _platform(event: Event) -> str:
    return str(event.context.get("platform") or "")


def _conversation(events: list[Event], pins: list[str]) -> Json:
    last = events[-1]
    head = next((names(e.metrics["selected"]) for e in reversed(events) if "selected" in e.metrics), [])
    revealed = (name for event in events for name in names(event.metrics.get("revealed")))
    return {
        "id": last.session,
        "platform": _platform(last),
        "model": str(last.context.get("model") or ""),
        "dry_run": last.is_dry,
        "head": [name for name in head if name not in BRIDGE_TOOLS],
        "pins": pins,
        "revealed": list(dict.fromkeys(revealed)),
        "misses": misses(events),
        "total_requests": len(events),
        "requests": [_request(event) for event in events[-_KEPT_REQUESTS:]],
    }


def _request(event: Event) -> Json:
    metrics = event.metrics
    leaders = metrics.get("top_candidates")
    return {
        "timestamp": event.time,
        **{key: str(metrics.get(key) or "") for key in _TEXTS},
        **{key: number(metrics.get(key)) for key in _FIGURES},
        **{key: names(metrics.get(key)) for key in ("revealed", "found", "called", "missed")},
        "best": [
            {"name": str(leader.get("name")), "score": number(leader.get("score"))}
            for leader in map(mapping, leaders[:3] if isinstance(leaders, list) else ())
        ],
    }
