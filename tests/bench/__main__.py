"""The command line of the benchmarks."""

from __future__ import annotations

import argparse
import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from . import bill, chart, find, modes, recall, sets, skills, speed, sweep

PARTS = ("recall", "find", "bill", "modes", "sweep", "skills", "speed", "chart")


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="bench", description="Measure Tool Slimmer against its peers.")
    add = parser.add_argument
    add("data", type=Path, help="the folder of benchmark sets")
    add("parts", nargs="*", metavar="part", help=f"any of {', '.join(PARTS)} (default: all)")
    add("--sets", nargs="+", metavar="SET", help="the sets for recall (default: all)")
    add("--systems", nargs="+", choices=recall.SYSTEMS, default=recall.SYSTEMS, help="what recall compares")
    add("--settings", type=json.loads, default={}, metavar="JSON", help="settings for recall and the bill")
    add("--json", type=Path, metavar="FILE", help="keep the results here, beside those of other parts")
    add("--svg", type=Path, default=Path("docs/benchmarks.svg"), metavar="FILE", help="where the chart goes")
    return parser


def main() -> None:
    command = parser()
    options = command.parse_intermixed_args()
    data, parts = options.data, options.parts or PARTS
    if unknown := set(parts).difference(PARTS):
        command.error(f"there is no part {', '.join(unknown)}; choose from {', '.join(PARTS)}")
    present = sets.names_in(data)
    needs = {
        "recall": options.sets or present or [sets.NATIVE],
        "bill": list(bill.SETS),
        "modes": list(bill.SETS),
        "find": [sets.WORKDAYS],
        "sweep": [sets.WORKDAYS, sets.LARGE],
        "skills": [sets.WORKDAYS],
        "speed": [sets.SESSIONS, sets.MCP, sets.LARGE],
    }
    if missing := [name for part in parts for name in needs.get(part, ()) if name not in present]:
        command.error(f"{data / missing[0] / 'tools.json'} does not exist; name the folder of benchmark sets")

    results = json.loads(options.json.read_bytes()) if options.json and options.json.exists() else {}
    measures = {
        "recall": (lambda: recall.run(data, needs["recall"], options.systems, options.settings), recall.show),
        "find": (lambda: find.run(data, options.settings), find.show),
        "bill": (lambda: bill.run(data, options.settings), bill.show),
        "modes": (lambda: modes.run(data, options.settings), modes.show),
        "sweep": (lambda: sweep.run(data, options.settings), sweep.show),
        "skills": (lambda: skills.run(data, options.settings), skills.show),
        "speed": (lambda: speed.run(data), speed.show),
    }
    for part, (run, show) in measures.items():
        if part in parts:
            results[part] = run()
            show(results[part])
            if options.json:
                options.json.write_text(json.dumps(results, indent=1) + "\n")
    if "chart" in parts:
        try:
            options.svg.write_text(chart.draw(results))
        except KeyError as error:
            command.error(
                f"the chart needs results for {error}; measure that too, or name a --json that has it"
            )


if __name__ == "__main__":
    # Hermes's modules write to its home as soon as they are imported.
    with TemporaryDirectory() as home:
        os.environ["HERMES_HOME"] = home
        os.environ.pop("HERMES_CONFIG", None)
        main()
