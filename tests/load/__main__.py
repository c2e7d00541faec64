"""Prints a line each time that a batch of conversations ends, and fails if anything went wrong."""

from __future__ import annotations

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

from harness import Hermes, Provider

from .rounds import rounds

parser = argparse.ArgumentParser("python -m load", description=__doc__)
defaults = {"processes": 4, "threads": 32, "conversations": 5_000, "together": 500, "turns": 10}
for option, default in defaults.items():
    parser.add_argument(f"--{option}", type=int, default=default, help=f"default: {default}")
sizes = vars(parser.parse_args())

errors: Counter[str] = Counter()
requests = 0
row = "{:>8}  {:>16}  {:>9}  {:>11}  {:>7}  {:>6}".format
print(row("requests", "CPU ms a request", "memory MB", "database MB", "logs MB", "errors"))
with tempfile.TemporaryDirectory() as root, Provider() as provider:
    for number, done in enumerate(rounds(Hermes(Path(root), provider), **sizes), 1):
        errors.update(done.errors)
        requests += done.requests
        if number % sizes["turns"]:
            continue
        database, logs = (
            sum(size for name, size in done.files.items() if kind in name) / 1e6 for kind in (".db", ".jsonl")
        )
        figures = (1e3 * done.seconds / done.requests, done.megabytes, database, logs)
        print(row(requests, *(f"{figure:.1f}" for figure in figures), errors.total()), flush=True)
for message, count in errors.most_common(20):
    print(f"{count} times: {message}", file=sys.stderr)
sys.exit(bool(errors))
