"""The decision log, ours or hermes-tool-slimmer's, and its totals."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..errors import InputError
from ..storage.home import Home
from ..storage.state import log
from ..values import Json
from .common import mapping, names, number

USAGE = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")

_SIZES = [
    f"{unit}_{when}" for unit in ("schema_bytes", "approx_tokens") for when in ("before", "after", "saved")
]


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


def read_log(path: Path, limit: int | None = None) -> list[Json]:
    try:
        return log.read(path, limit)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}; check its permissions") from error


def read_events(home: Home, limit: int | None = None) -> list[Event]:
    """The last `limit` events, oldest first."""
    return [
        Event(number(line.get("timestamp")), mapping(line.get("context")), line["metrics"])
        for line in read_log(home.decisions, limit)
        if isinstance(line.get("metrics"), dict)
    ]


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


def misses(among: list[Event]) -> list[Json]:
    """The tools that the model used without having been shown them: called blind, or looked up first."""
    blind, looked_up = Counter[str](), Counter[str]()
    found: dict[str, set[str]] = {}
    sessions: dict[str, set[str]] = {}
    for event in among:
        pending = found.setdefault(event.session, set())
        unseen = set(names(event.metrics.get("missed")))
        # A search shows several tools. Only the one that is then called was missed.
        recovered = pending.intersection(names(event.metrics.get("called"))) - unseen
        blind.update(unseen)
        looked_up.update(recovered)
        pending.difference_update(recovered)
        pending.update(names(event.metrics.get("found")))
        for name in unseen | recovered:
            sessions.setdefault(name, set()).add(event.session)
    return [
        {
            "tool": name,
            "misses": count,
            "looked_up": looked_up[name],
            "called_unseen": blind[name],
            "conversations": len(sessions[name]),
        }
        for name, count in sorted((blind + looked_up).items(), key=lambda pair: (-pair[1], pair[0]))
    ]
