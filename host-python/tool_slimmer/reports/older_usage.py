"""hermes-tool-slimmer logged a decision before its request, and the usage afterwards in another file."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from ..storage.home import Home
from ..storage.state import log
from .common import number
from .decisions import USAGE, Event, readable

#: Its log has no bound, so it is not held whole.
_AT_ONCE = 2_000
_LONGEST_REQUEST = 3_600


def with_older_usage(home: Home, events: Iterator[Event]) -> Iterator[Event]:
    """`events`, those of the older plugin with their usage."""
    reported = None
    while batch := list(islice(events, _AT_ONCE)):
        # A request that failed has no usage, so the later decisions take theirs first.
        for event in reversed(batch):
            if event.session and not {"delivery", "error", "usage"} & event.metrics.keys():
                reported = _by_session(home) if reported is None else reported
                own = reported[event.session]
                at = bisect_left(own, (event.time,))
                if at < len(own) and own[at][0] - event.time < _LONGEST_REQUEST:
                    event.metrics["usage"] = dict(zip(USAGE, own.pop(at)[1:], strict=True))
        yield from batch


def _by_session(home: Home) -> defaultdict[str, list[tuple[float, ...]]]:
    """The time and the `USAGE` of each response, in order."""
    found = defaultdict[str, list[tuple[float, ...]]](list)
    with readable(home.usage):
        for row in log.newest_first(home.usage):
            prompt, read, written, output = (
                number(row.get(f"{key}_tokens"))
                for key in ("prompt", "cache_read", "cache_creation", "completion")
            )
            counts = (max(prompt - read - written, 0), read, written, output)
            found[str(row.get("session_id"))].append((number(row.get("timestamp")), *counts))
    for rows in found.values():
        rows.sort()
    return found
