"""Finds the home that a command works in, runs the command and prints what it gave."""

from __future__ import annotations

import json
import logging
import os
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..errors import InputError, SettingsError, ToolSlimmerError
from ..escaping import printable
from ..storage.config import SECTION, environment, read_written, section
from ..storage.home import Home
from ..values import Json
from . import commands, terminal
from .commands import Output

#: The commands that print no JSON in a pipe.
_PRINT_TEXT = ("recommend_config", "proxy", "run")


def execute(options: Namespace, root: Path | None) -> int:
    """Run the command, print its result and return the exit status."""
    logging.getLogger("tool_slimmer").addFilter(terminal.clean_log_record)
    as_tables = not options.json and (options.table or sys.stdout.isatty())
    try:
        if options.handler == "run":
            return _start(options, root)
        output = _run(_home(options, root), options)
    except (ToolSlimmerError, OSError) as error:
        terminal.complain(str(error))
        is_text = options.handler in _PRINT_TEXT or getattr(options, "markdown", False)
        if options.json or not (as_tables or is_text):
            print(json.dumps(_failure(error), indent=2))
        return 1
    if output.text is not None and not options.json:
        terminal.console().out(printable(output.text), end="")
    elif output.view and as_tables:
        terminal.show(output.view(output.report))
    else:
        print(json.dumps(output.report[output.part] if output.part else output.report, indent=2))
    return 0 if output.report.get("ok", True) else 130 if output.report.get("interrupted") else 1


def _failure(error: Exception) -> Json:
    from ..reports.pipeline import NoToolsError
    from ..reports.selection import NO_SELECTION

    return {"ok": False, "error": str(error), **(NO_SELECTION if isinstance(error, NoToolsError) else {})}


def _start(options: Namespace, root: Path | None) -> int:
    """`run` has no report, and its command must not get the variables that `_home` sets."""
    from ..running import command, process

    environment = process.users_environment()
    return command.run(_home(options, root), options.words, environment)


def _run(home: Home, options: Namespace) -> Output:
    command: Callable[[Home, Namespace], Output] = getattr(commands, f"_{options.handler}")
    try:
        return command(home, options)
    except SettingsError as error:
        # The component names the key, but knows of no file.
        if getattr(options, "mode", ""):
            raise
        raise SettingsError(f"{home.config}: {error}") from error


def _home(options: Namespace, root: Path | None) -> Home:
    home = Home.find(root, options.config)
    if options.profile:
        home = Home.find(home.profile(options.profile), options.config)
    writes = options.handler == "setup" or getattr(options, "apply", False)
    if options.config and not writes and not os.path.exists(options.config):
        raise InputError(f"{options.config} does not exist; check the path after --config")
    # Each command has its own way to report a file that cannot be read.
    written: Json = {}
    with suppress(InputError):
        written = read_written(home.config)
    if options.config and not getattr(options, "rollback", None):
        _refuse_misplaced(options.config, written, writes)
    environment.export(section.section_of(written), home.root)
    # Some of Hermes's modules fix their paths from this when they are imported.
    os.environ["HERMES_HOME"] = str(home.root)
    # Without this Hermes would leave out tools that a chat has, such as cronjob. No tool runs here.
    os.environ.setdefault("HERMES_INTERACTIVE", "1")
    return home


def _refuse_misplaced(path: Path, config: Json, writes: bool) -> None:
    problems = list(section.misplaced(config))
    if not (problems or writes) and section.is_foreign(config):
        problems = [f"none of its keys is a setting; check their spelling, and put them under `{SECTION}:`"]
    if problems:
        raise InputError(f"{path}: {'; '.join(problems)}")
