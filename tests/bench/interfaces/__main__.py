"""Times each interface at the usual size and at ten times that, and prints the tables."""

from __future__ import annotations

import argparse
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.clients import completion
from harness.server import Server, json_response

from .. import table
from .inputs import World
from .rows import CHIEF, ROWS

HEAD = ["Interface", "Cold, ms", "At 10×", "Warm, ms", "At 10×", "Against", "Ratio"]


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def _ratio(ours: float | None, theirs: float | None) -> str:
    return f"{_figure(ours / theirs)}×" if ours and theirs else ""


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench-interfaces", description=__doc__)
    parser.add_argument("words", nargs="*", help="time only the rows whose names have one of these")
    words = parser.parse_args().words or [""]
    if not (chosen := [name for name in ROWS if any(word in name for word in words)]):
        parser.error(f"no row has such a name; choose from {', '.join(ROWS)}")
    answer = json_response(completion("Done."))
    provider = Server(lambda *_: answer)

    @cache
    def world(scale: int) -> World:
        made = World(Path(folder, f"{scale}"), provider, scale)
        made.compile()
        return made

    @cache
    def timed(name: str, scale: int) -> tuple[float | None, float | None]:
        return ROWS[name].time(world(scale)) if scale == 1 or ROWS[name].grows else (None, None)

    def cells(name: str) -> list[str]:
        (cold, warm), (large_cold, large_warm) = timed(name, 1), timed(name, 10)
        theirs = timed(against, 1)[bool(warm)] if (against := ROWS[name].against) else None
        cold_cells = _figure(cold), _ratio(large_cold, cold)
        return [
            name,
            *cold_cells,
            _figure(warm),
            _ratio(large_warm, warm),
            against,
            _ratio(warm or cold, theirs),
        ]

    with TemporaryDirectory() as folder:
        for name in chosen:
            print(*filter(None, cells(name)), sep="  ", file=sys.stderr)
    provider.close()
    table.show("Every interface", HEAD, map(cells, chosen))
    if set(CHIEF) <= set(chosen):
        table.show("For docs/benchmarks.md", HEAD, map(cells, CHIEF))


if __name__ == "__main__":
    main()
