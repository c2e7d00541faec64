"""The one rule by which every report recommends a pin."""

from __future__ import annotations

from collections.abc import Iterable

from ..binding import excluded
from ..values import Json
from .decisions import Event, misses

#: A tool is worth pinning once it is missed in this many conversations, and in this share of them all.
_CONVERSATIONS, _SHARE = 3, 0.25
_MOST_AT_ONCE = 3


def pinnable(missed: Iterable[Json], settings: Json) -> list[Json]:
    """Those of the misses that a pin would end."""
    unpinned = {miss["tool"]: miss for miss in missed if miss["tool"] not in settings["always_include"]}
    barred = excluded(settings, dict.fromkeys(unpinned))
    return [miss for tool, miss in unpinned.items() if tool not in barred]


def worth_pinning(missed: Iterable[Json], conversations: int, settings: Json) -> list[str]:
    """The tools that were missed in enough of so many `conversations`, the most widely missed first."""
    least = max(_CONVERSATIONS, _SHARE * conversations)
    ranked = sorted(pinnable(missed, settings), key=lambda miss: (-miss["conversations"], miss["tool"]))
    return [miss["tool"] for miss in ranked if miss["conversations"] >= least][:_MOST_AT_ONCE]


def pins_for(events: list[Event], settings: Json) -> list[str]:
    """The same, from logged requests."""
    return worth_pinning(misses(events), len({event.session for event in events}), settings)
