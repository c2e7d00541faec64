"""Adds `hermes tool-slimmer`. The command line is imported only when Hermes builds its own."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from .tools import deferred


def register(ctx: Any) -> None:
    ctx.register_cli_command(
        "tool-slimmer",
        "Check, try and tune Tool Slimmer, and see what it saves",
        deferred(".cli.parser", "add_arguments"),
        _run,
    )


def _run(arguments: Namespace) -> None:
    from hermes_constants import get_hermes_home

    # Hermes throws away what a command returns.
    raise SystemExit(deferred(".cli", "run")(arguments, get_hermes_home()))
