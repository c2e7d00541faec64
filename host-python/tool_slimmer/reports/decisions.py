"""The decision log, ours or hermes-tool-slimmer's, and its totals."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..storage.home import Home
from ..storage.state import log
from ..values import Json
from .common import mapping, names, number

USAGE = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")

_SIZES = [
    f"{unit}_{when}" for unit in ("schema_bytes", "approx_tokens") for when in ("before", "after", "saved")
]


class Billing(NamedTuple):
    """What a request's prices depend on."""

    provider: str = ""
    model: str = ""
    platform: str = ""
    #: The lifetime that it asked of the cache, if that was logged.
    cache_ttl: str = ""


@dataclass(frozen=True)
class Event:
    """One request."""

    time: float
    context: Json
    metrics: Json

    @property
    def session(self) -> str:
        return str(self.context.get("session_id") or "")

    @property
    def model(self) -> str:
        return str(self.context.get("model") or "")

    @cached_property
    def usage(self) -> dict[str, float]:
        """Each of `USAGE`, as the provider reported it."""
        reported = mapping(self.metrics.get("usage"))
        return {key: number(reported.get(key)) for key in USAGE}

    @cached_property
    def prompt(self) -> float:
        """The tokens of its prompt, cached or not. It is 0 where no usage was reported."""
        return sum(self.usage[key] for key in USAGE[:3])

    @property
    def platform(self) -> str:
        return str(self.context.get("platform") or "")

    @property
    def billing(self) -> Billing:
        ttl, provider = self.metrics.get("cache_ttl"), str(self.context.get("provider") or "")
        return Billing(provider, self.model, self.platform, str(ttl) if ttl in ("5m", "1h") else "")

    @property
    def removed(self) -> float:
        """The tokens of schemas that were not sent."""
        return number(self.metrics.get("approx_tokens_saved"))

    @property
    def is_relayed(self) -> bool:
        """Whether it came through a transport or the proxy, and not from Hermes."""
        return bool(self.context.get("relayed"))

    @property
    def is_dry(self) -> bool:
        return bool(self.context.get("dry_run"))

    @property
    def has_failed(self) -> bool:
        """Whether the provider refused it, or no answer came."""
        return bool(self.metrics.get("request_failed"))

    @property
    def skills(self) -> Json:
        """What became of the index of skills, if it was slimmed."""
        return mapping(self.metrics.get("skills"))

    @property
    def why_all_tools(self) -> str:
        """Why no tool was hidden, if none was. A request whose skills were slimmed has no `skip_reason`."""
        is_only_skills = self.skills and "min_total_tools" in self.metrics
        return str(self.metrics.get("reason" if is_only_skills else "skip_reason") or "")

    def as_json(self) -> Json:
        return {"timestamp": self.time, "context": self.context, "metrics": self.metrics}


@contextmanager
def readable(path: Path) -> Iterator[None]:
    """Around the reading of a log."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}; check its permissions") from error


def event_in(line: Json) -> Event | None:
    if not isinstance(line.get("metrics"), dict):
        return None
    return Event(number(line.get("timestamp")), mapping(line.get("context")), line["metrics"])


def latest_events(home: Home, limit: int | None = None) -> Iterator[Event]:
    """The last `limit` events, newest first, each read only when it is asked for."""
    with readable(home.decisions):
        yield from filter(None, map(event_in, islice(log.newest_first(home.decisions), limit)))


def read_events(home: Home, limit: int | None = None) -> list[Event]:
    """The last `limit` events, oldest first."""
    return list(latest_events(home, limit))[::-1]


def events(home: Home, limit: int = 100) -> list[Json]:
    """The last `limit` events as they were logged, oldest first."""
    return [event.as_json() for event in read_events(home, limit)]


def summary(home: Home, limit: int = 1_000, *, require_session: bool = True) -> Json:
    """Totals over the last `limit` events. Sizes are estimates, and a dry run adds nothing to them."""
    everything = read_events(home, limit)
    kept = [event for event in everything if event.session or not require_session]
    applied = [event for event in kept if not event.is_dry]
    timed = [event for event in kept if "selection_ms" in event.metrics]

    def total(key: str, among: list[Event]) -> float:
        return round(sum(number(event.metrics.get(key)) for event in among), 3)

    def mean(key: str, among: list[Event]) -> float:
        return round(total(key, among) / len(among), 2) if among else 0.0

    def tally(key: str) -> dict[str, int]:
        return dict(Counter(str(event.context.get(key) or "unknown") for event in kept).most_common())

    def top(key: str) -> dict[str, int]:
        return dict(Counter(name for event in kept for name in names(event.metrics.get(key))).most_common(20))

    return {
        "log_path": str(home.decisions),
        "ignored_events": len(everything) - len(kept),
        "require_session": require_session,
        "last_event_at": kept[-1].time if kept else None,
        "totals": {
            "events": len(kept),
            "skipped_events": sum(bool(event.metrics.get("skipped")) for event in kept),
            "dry_run_events": len(kept) - len(applied),
            "error_events": sum(bool(event.metrics.get("error")) for event in kept),
            **{key: total(key, applied) for key in (*_SIZES, "selected_tools", "total_tools")},
            "recovery_calls": total("recovery_calls", applied),
            "selection_ms": total("selection_ms", timed),
            "selection_ms_events": len(timed),
        },
        "averages": {
            "reduction_percent": mean("estimated_reduction_percent", applied),
            "selected_tools": mean("selected_tools", applied),
            "total_tools": mean("total_tools", applied),
            "selection_ms": mean("selection_ms", timed),
        },
        "modes": dict(Counter(str(event.metrics.get("mode") or "unknown") for event in kept).most_common()),
        "providers": tally("provider"),
        "platforms": tally("platform"),
        "top_selected_tools": top("selected"),
        "top_called_tools": top("called"),
        "recent": [event.as_json() for event in kept[-20:]],
    }


def missed_by(event: Event, found: list[str]) -> tuple[list[str], list[str], list[str]]:
    """The tools that it called unseen, those it called of what searches had `found`, and what is found now.

    A search shows several tools. Only the one that is then called was missed.
    """
    unseen = set(names(event.metrics.get("missed")))
    looked_up = set(found).intersection(names(event.metrics.get("called"))) - unseen
    shown = (set(found) - looked_up).union(names(event.metrics.get("found")))
    return sorted(unseen), sorted(looked_up), sorted(shown)


def misses(among: list[Event]) -> list[Json]:
    """The tools that the model used without having been shown them: called blind, or looked up first."""
    blind, looked_up, sessions = Counter[str](), Counter[str](), set[tuple[str, str]]()
    found: dict[str, list[str]] = {}
    for event in among:
        unseen, recovered, found[event.session] = missed_by(event, found.get(event.session, []))
        blind.update(unseen)
        looked_up.update(recovered)
        sessions.update((name, event.session) for name in unseen + recovered)
    return miss_rows(blind, looked_up, Counter(name for name, _ in sessions))


def miss_rows(
    blind: Mapping[str, float], looked_up: Mapping[str, float], spread: Mapping[str, float]
) -> list[Json]:
    """From counts by tool, which give 0 for any other. `spread` counts the conversations with a miss."""
    counts = {name: blind[name] + looked_up[name] for name in (*blind, *looked_up)}
    return [
        {
            "tool": name,
            "misses": count,
            "looked_up": looked_up[name],
            "called_unseen": blind[name],
            "conversations": spread[name],
        }
        for name, count in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    ]
