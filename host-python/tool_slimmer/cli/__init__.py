"""The command line: tables on a terminal, JSON in a pipe.

The exit status is 0 for success and for warnings, 1 for a failure, and 2 for a wrong command line.
"""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from ..escaping import printable
from .parser import add_arguments


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


def main(argv: Sequence[str] | None = None) -> int:
    """The `tool-slimmer` program."""
    parser = _Parser(prog="tool-slimmer")
    add_arguments(parser)
    return run(parser.parse_args(argv))


def run(arguments: Namespace, root: Path | None = None) -> int:
    """Run a parsed command. `root` is the home that Hermes chose, if Hermes is the program."""
    # Hermes builds our parser for other plugins' commands too, so the rest is not imported until now.
    from .execution import execute

    try:
        status = execute(arguments, root)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Python would complain again when it flushes on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
