"""What the log says of each conversation, each request and each tool."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import cache, partial
from itertools import islice

from ..binding.documents import dumps
from ..errors import InputError
from ..lru import LruCache
from ..storage.home import Home
from ..tool_lists import BRIDGE_TOOLS
from ..values import Json
from .common import mapping, names, number
from .decisions import Event, latest_events, misses, read_events
from .index import find_tools, index_info
from .learned import record
from .platforms import idleness, in_force, known_platforms
from .standings import Standings
from .totals import Totals

_KEPT_CONVERSATIONS, _KEPT_REQUESTS = 100, 40
_TEXTS = ("mode", "reason", "skip_reason", "head_change", "error")
_FIGURES = ("selected_tools", "total_tools", "approx_tokens_before", "approx_tokens_after", "selection_ms")

#: The standings of each tool, by the tools and settings. Indexing them is a third of Overview's time.
_places: LruCache[int, dict[str, Json]] = LruCache(16)


def recent_requests(home: Home, since: float = 0, count: int = 60) -> list[Json]:
    """The last requests that were made in a conversation and were no dry run, oldest first."""
    real = (e for e in latest_events(home, 1_000) if e.session and not e.is_dry and e.time >= since)
    return [_request(event) for event in islice(real, count)][::-1]


def conversations(home: Home, limit: int = 1_000) -> list[Json]:
    """The conversations of the last `limit` requests, the latest first."""
    grouped: dict[str, list[Event]] = {}
    for event in latest_events(home, limit):
        if event.session:
            grouped.setdefault(event.session, []).insert(0, event)
    kept = list(grouped.values())[:_KEPT_CONVERSATIONS]
    standings, pins = _standings_on(home), cache(partial(_pins, home))
    return [_conversation(events, pins(events[-1].platform), standings) for events in kept]


def most_missed(home: Home, logged: Totals) -> list[Json]:
    """The misses, each with a platform on which a pin would end it, if there is one."""
    real, standings = logged.merged.where(lambda group: group.is_real), _standings_on(home)
    missed: dict[str, set[str]] = {}
    for group in reversed(real.in_order()):
        sums = real.sheets[group].sums
        missed.setdefault(group.platform, set()).update(
            sums.get("called_unseen", ()), sums.get("looked_up", ())
        )

    def place(tool: str) -> Json:
        latest = None
        for found in (standings(platform, tool) for platform, tools in missed.items() if tool in tools):
            if found["standing"] == "ranked":
                return found
            latest = latest or found
        return latest or {}

    return [{**miss, **place(miss["tool"])} for miss in real.misses()]


def last_request(home: Home) -> float | None:
    """When the latest request of a conversation was made."""
    return next((event.time for event in latest_events(home, 1_000) if event.session), None)


def last_turn(home: Home, platform: str) -> list[Json] | None:
    """What the latest slimmed turn on `platform` revealed, and why. A turn begins with a ranking."""
    events = [e for e in read_events(home, 200) if e.session and e.platform == platform and not e.is_dry]
    own = [event for event in events if event.session == events[-1].session]
    starts = [at for at, event in enumerate(own) if "top_candidates" in event.metrics]
    if not starts:
        return None
    first, *later = own[starts[-1] :]
    return [
        *({"tool": name, "why": _grounds(first, name)} for name in names(first.metrics.get("revealed"))),
        *(
            {"tool": name, "why": "a tool's result made it likely"}
            for event in later
            for name in names(event.metrics.get("revealed"))
        ),
    ]


def _grounds(event: Event, tool: str) -> str:
    leaders = event.metrics["top_candidates"]
    for leader in map(mapping, leaders if isinstance(leaders, list) else ()):
        if leader.get("name") == tool and (parts := mapping(leader.get("details"))):
            main = max(parts, key=lambda label: number(parts[label]))
            return f"it scored {number(leader.get('score')):.1f} for the message, mostly by {main}"
    return "it was likely enough to be worth its tokens"


def tool_use(home: Home, platform: str = "", limit: int = 1_000) -> Json:
    """Each tool of `platform` with its size, its standing there, and its part in its last requests."""
    platform = platform or known_platforms(home)[0]
    settings = in_force(home, platform)
    events = [
        e for e in read_events(home, limit) if e.session and e.platform == platform and not e.is_relayed
    ]
    standings = Standings(find_tools(home, platform, ask_hermes=False), settings, record(home))
    sent = _times_sent([event for event in events if not event.is_dry])
    called = Counter(name for event in events for name in names(event.metrics.get("called")))
    missed = {miss["tool"]: miss["misses"] for miss in misses(events)}
    tools = [
        {
            **asdict(tool),
            **(place := standings.of(name)),
            "pinned": place["standing"] == "pinned",
            "bridge": name in BRIDGE_TOOLS,
            "sent": sent[name],
            "called": called[name],
            "missed": missed.get(name, 0),
        }
        for name, tool in standings.tools.items()
    ]
    about = {"platform": platform, "idle": idleness(home, settings), "index": index_info(home, 0)}
    return {**about, "requests": len(events), "tools": tools}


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


def _standings_on(home: Home) -> Callable[[str, str], Json]:
    """Tells where a tool stands on a platform. Nothing is known while the settings are broken."""

    @cache
    def on(platform: str) -> dict[str, Json] | None:
        with suppress(InputError):
            tools, settings = find_tools(home, platform, ask_hermes=False), in_force(home, platform)
            if (places := _places.get(key := hash(dumps([vars(tools), settings])))) is None:
                known = Standings(tools, settings)
                places = _places.put(key, {name: known.of(name) for name in known.tools})
            return places
        return None

    def standing(platform: str, tool: str) -> Json:
        places = on(platform)
        unlisted = {"standing": "unknown" if places is None else "absent", "why": ""}
        return {"platform": platform, **(places or {}).get(tool, unlisted)}

    return standing


def _pins(home: Home, platform: str) -> list[str]:
    """None while the settings are broken, which is when the log is needed most."""
    with suppress(InputError):
        return names(in_force(home, platform)["always_include"])
    return []


def _conversation(events: list[Event], pins: list[str], standings: Callable[[str, str], Json]) -> Json:
    last = events[-1]
    head = next((names(e.metrics["selected"]) for e in reversed(events) if "selected" in e.metrics), [])
    revealed = (name for event in events for name in names(event.metrics.get("revealed")))
    return {
        "id": last.session,
        "platform": last.platform,
        "model": str(last.context.get("model") or ""),
        "dry_run": last.is_dry,
        "head": [name for name in head if name not in BRIDGE_TOOLS],
        "pins": pins,
        "revealed": list(dict.fromkeys(revealed)),
        "misses": [{**miss, **standings(last.platform, miss["tool"])} for miss in misses(events)],
        "total_requests": len(events),
        "requests": [_request(event) for event in events[-_KEPT_REQUESTS:]],
    }


def _request(event: Event) -> Json:
    metrics = event.metrics
    leaders = metrics.get("top_candidates")
    return {
        "timestamp": event.time,
        "failed": event.has_failed,
        **{key: str(metrics.get(key) or "") for key in _TEXTS},
        **{key: number(metrics.get(key)) for key in _FIGURES},
        **{key: names(metrics.get(key)) for key in ("revealed", "found", "called", "missed")},
        "best": [
            {"name": str(leader.get("name")), "score": number(leader.get("score"))}
            for leader in map(mapping, leaders[:3] if isinstance(leaders, list) else ())
        ],
    }
