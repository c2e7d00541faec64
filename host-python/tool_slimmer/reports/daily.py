"""Keeps the daily totals abreast of the decision log, which forgets.

A report counts what is new before it reads them. So does a process that logs, many times for each rotation.
"""

from __future__ import annotations

import logging
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import describe
from ..storage.home import Home
from ..storage.state import log
from ..storage.state.totals import TotalsFile, set_aside
from ..values import Json
from .decisions import Event, event_in, readable
from .older_usage import with_older_usage
from .prices import GivenPrices, price_list
from .tally import IDLE_SECONDS, Group, Sheet, Tally, day_of
from .totals import Totals

logger = logging.getLogger("tool_slimmer")


@dataclass
class Progress:
    """How far the log has been counted."""

    #: The bytes read of each of its files, by the file's mark, the newest last.
    read: dict[str, int] = field(default_factory=dict)
    #: The time of the last request that was counted.
    latest: float = 0
    #: If requests may have left the log uncounted, the time of the first one after them.
    whole_since: float = 0
    heads: Json = field(default_factory=dict)


def first_day(days: float | None) -> str:
    """A period takes in the whole of the day on which it begins."""
    return day_of(time.time() - days * 86_400) if days else ""


def totals_since(home: Home, day: str, prices: GivenPrices = None) -> tuple[Totals, list[str]]:
    """The totals from that day on, and a sentence for each reason why they may lack requests."""
    caveats = []
    try:
        sheets, progress = _stored(home, day)
    except (sqlite3.Error, OSError) as error:
        caveats.append(
            f"{home.totals} cannot be used ({error}), so only what the log still holds is counted."
        )
        sheets, progress = _count(home, None, day)
    if progress.whole_since and (start := day_of(progress.whole_since)) >= day:
        caveats.append(f"Complete records reach back only to {start}, so earlier requests may be left out.")
    return Totals(sheets, price_list(home, prices)), caveats


def catch_up(home: Home) -> None:
    """Count what is new in the log."""
    _stored(home, day_of(time.time()))


def _stored(home: Home, day: str) -> tuple[dict[Group, Sheet], Progress]:
    has_data = any(path.exists() for path in (home.totals, home.decisions, log.previous(home.decisions)))
    try:
        return _count(home, home.totals if has_data else None, day)
    except sqlite3.DatabaseError as error:
        # Python raises the base class itself only for a file that is damaged or is no database.
        if type(error) is not sqlite3.DatabaseError:
            raise
    set_aside(home.totals)
    return _count(home, home.totals, day)


def _count(home: Home, path: Path | None, day: str) -> tuple[dict[Group, Sheet], Progress]:
    # Only the limits of the cache are needed for counting, and Hermes's table has none.
    limits = price_list(home, ask_hermes=False)
    with closing(TotalsFile(path)) as file:
        progress = Progress(**file.get("progress", ""))
        read_before = progress.read
        tally = Tally(limits, progress.heads, lambda key: file.get("conversations", key))
        with readable(home.decisions):
            for event in with_older_usage(home, _uncounted(home.decisions, progress)):
                tally.count(event)
        changed = {
            group: Sheet(**file.get("sheets", group)).extend(new) for group, new in tally.sheets.items()
        }
        sheets = {Group(*key): Sheet(**sheet) for key, sheet in file.sheets_from(day)}
        if path and progress.read != read_before:
            progress.heads = tally.heads
            _save(file, progress, changed, tally)
    return sheets | {group: sheet for group, sheet in changed.items() if group.day >= day}, progress


def _save(file: TotalsFile, progress: Progress, sheets: dict[Group, Sheet], tally: Tally) -> None:
    try:
        file.save(
            vars(progress),
            ((group, vars(sheet)) for group, sheet in sheets.items()),
            ((key, vars(own)) for key, own in tally.conversations.items()),
            min(progress.latest, time.time()) - IDLE_SECONDS,
        )
    except sqlite3.OperationalError as error:
        # A lock means that another process is storing the same.
        if "locked" not in str(error):
            logger.warning("tool-slimmer: the daily totals were not stored: %s", describe(error))


def _uncounted(path: Path, progress: Progress) -> Iterator[Event]:
    """The requests that are new to `progress`, which it moves past them."""
    with log.opened(path) as files:
        known = {
            mark: offset
            for mark, offset in progress.read.items()
            if mark in files and offset <= files[mark].seek(0, os.SEEK_END)
        }
        # The file that was read last is gone if the log was rotated twice since, or cut by hand.
        is_astray = next(reversed(progress.read), None) not in known
        has_gap = is_astray and log.previous(path).exists()
        counted_until = progress.latest if is_astray and progress.read else None
        progress.read = {mark: known.get(mark, 0) for mark in files}
        for mark, file in files.items():
            for end, line in log.lines_from(file, progress.read[mark]):
                progress.read[mark] = end
                if not (event := event_in(line)):
                    continue
                if counted_until is not None and event.time <= counted_until:
                    has_gap = False
                    continue
                progress.whole_since = event.time if has_gap else progress.whole_since
                progress.latest, counted_until, has_gap = event.time, None, False
                yield event
