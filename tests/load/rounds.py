"""Starts the workers, and deals each round's turns among them."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from harness import Hermes


@dataclass
class Round:
    """One turn of every running conversation."""

    requests: int
    #: Processor time in all workers, which includes the building and checking of each request.
    seconds: float
    errors: list[str]
    #: The memory of the largest process, and the size of each of our files.
    megabytes: float
    files: dict[str, int]


def rounds(
    hermes: Hermes, processes: int, threads: int, conversations: int, together: int, turns: int
) -> Iterator[Round]:
    """Run the conversations, `together` at a time. Each moves to the next process at every turn."""
    path = os.pathsep.join([hermes.env["PYTHONPATH"], str(Path(__file__).parents[1])])
    command = [str(hermes.install.python), "-m", "load.worker", str(threads)]
    options: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": hermes.workdir}
    with ExitStack() as stack:
        workers = [
            stack.enter_context(subprocess.Popen(command, env={**hermes.env, "PYTHONPATH": path}, **options))
            for _ in range(processes)
        ]
        assert all(worker.stdout.readline() == "ready\n" for worker in workers), "a worker did not start"
        previous: dict[str, Any] = {}
        for first, turn in product(range(0, conversations, together), range(turns)):
            for at, worker in enumerate(workers):
                numbers = range(
                    first + (at + turn) % processes, min(first + together, conversations), processes
                )
                jobs = [[number, turn, previous.get(str(number))] for number in numbers]
                print(json.dumps(jobs), file=worker.stdin, flush=True)
            answers = [json.loads(worker.stdout.readline()) for worker in workers]
            previous = {number: last for answer in answers for number, last in answer["previous"].items()}
            files = [file for file in (hermes.home / "tool-slimmer").rglob("*") if file.is_file()]
            yield Round(
                2 * len(previous),
                sum(answer["seconds"] for answer in answers),
                [error for answer in answers for error in answer["errors"]],
                max(answer["megabytes"] for answer in answers),
                {file.name: file.stat().st_size for file in files},
            )
