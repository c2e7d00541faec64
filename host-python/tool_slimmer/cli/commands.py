"""What each command does: it reads its options, asks for a report, and says how that is to be shown."""

from __future__ import annotations

import json
import logging
import os
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from .. import reports
from ..errors import InputError, SettingsError, ToolSlimmerError
from ..escaping import printable
from ..install import steps
from ..install.setup import setup_steps
from ..install.uninstall import uninstall_steps
from ..packages import own_command
from ..reports.pipeline import NoToolsError
from ..reports.selection import NO_SELECTION
from ..storage.config import SECTION, environment, read_written, section
from ..storage.home import Home
from ..storage.inputs import Tools, read_prompts, read_tools
from ..values import Json
from . import terminal
from .terminal import Parts, progress
from .views import advice, bill, health, live, selection

#: The commands that print no JSON in a pipe.
_PRINT_TEXT = ("recommend_config", "proxy", "run")


@dataclass(frozen=True)
class Output:
    """A report, and its `view` for a terminal. `text` is printed instead unless `--json` is given.

    Where the JSON is only a part of the report, `part` is its key.
    """

    report: Json
    view: Callable[[Json], Parts] | None = None
    text: str | None = None
    part: str = ""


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
            facts = NO_SELECTION if isinstance(error, NoToolsError) else {}
            print(json.dumps({"ok": False, "error": str(error), **facts}, indent=2))
        return 1
    if output.text is not None and not options.json:
        terminal.console().out(printable(output.text), end="")
    elif output.view and as_tables:
        terminal.show(output.view(output.report))
    else:
        print(json.dumps(output.report[output.part] if output.part else output.report, indent=2))
    return 0 if output.report.get("ok", True) else 130 if output.report.get("interrupted") else 1


def _start(options: Namespace, root: Path | None) -> int:
    """`run` has no report, and its command must not get the variables that `_home` sets."""
    from ..running import command, process

    environment = process.users_environment()
    return command.run(_home(options, root), options.words, environment)


def _run(home: Home, options: Namespace) -> Output:
    command: Callable[[Home, Namespace], Output] = globals()[f"_{options.handler}"]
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


def _tools(options: Namespace) -> Tools | None:
    return read_tools(options.schemas) if options.schemas else None


def _trial(options: Namespace) -> dict[str, Any]:
    return {"tools": _tools(options), "platform": options.platform, "mode": options.mode}


def _prices(options: Namespace) -> dict[str, float]:
    given = {field.name: getattr(options, field.name, None) for field in fields(reports.Prices)}
    return {name: price for name, price in given.items() if price is not None}


def _status(home: Home, options: Namespace) -> Output:
    report = reports.status(home, options.platform)
    return Output({**report, "setup_command": own_command(home.root, "setup")}, health.status)


def _doctor(home: Home, options: Namespace) -> Output:
    with progress("Checking"):
        report = reports.doctor(
            home, _tools(options), provider=options.provider, model=options.model, prove=not options.quick
        )
    return Output(report, health.doctor)


def _privacy(home: Home, options: Namespace) -> Output:
    return Output(reports.privacy(home), health.privacy)


def _diagnostics(home: Home, options: Namespace) -> Output:
    with progress("Checking"):
        return Output(reports.diagnostics(home, options.limit))


def _select(home: Home, options: Namespace) -> Output:
    with progress("Selecting") as tell:
        report = reports.select(home, " ".join(options.query), **_trial(options), progress=tell)
    return Output(report, selection.select)


def _explain(home: Home, options: Namespace) -> Output:
    with progress("Selecting") as tell:
        query = " ".join(options.query)
        report = reports.explain(home, query, **_trial(options), top=options.top, progress=tell)
    return Output(report, selection.explain)


def _benchmark(home: Home, options: Namespace) -> Output:
    with progress("Selecting") as tell:
        report = reports.benchmark(home, read_prompts(options.prompts), **_trial(options), progress=tell)
    return Output(report, selection.benchmark)


def _eval_live(home: Home, options: Namespace) -> Output:
    # Most commands need no httpx, which is slow to import.
    from .live import evaluate

    report = evaluate(home, options)
    return Output(report, live.evaluation, live.markdown(report) if options.markdown else None)


def _eval(home: Home, options: Namespace) -> Output:
    if options.live is not None:
        return _eval_live(home, options)
    if options.model or options.format or options.key_env or options.delivery:
        options.refuse("--model, --format, --key-env and --delivery go with --live")
    if not options.prompts:
        options.refuse("the following arguments are required: --prompts")
    report = reports.evaluation(_benchmark(home, options).report)
    summary, least = report["summary"], options.min_hit_rate
    if summary["fail_open_count"]:
        report.update(ok=False, error=f"{summary['fail_open_count']} prompt(s) met an error; run doctor")
    elif least and (summary["hit_rate"] or 0) < least:
        report.update(ok=False, error=f"the hit rate, {summary['hit_rate'] or 0}, is below {least}")
    markdown = reports.evaluation_markdown(report) if options.markdown else None
    return Output(report, selection.evaluation, markdown)


def _index_show(home: Home, options: Namespace) -> Output:
    return Output(reports.index_info(home, options.top), selection.index, part="documents")


def _index_rebuild(home: Home, options: Namespace) -> Output:
    with progress("Indexing"):
        report = reports.rebuild_index(home, _tools(options), connect=options.connect)
    index = report.pop("index")
    report.update({key: index[key] for key in ("path", "checksum", "total_tools")})
    return Output(report, selection.rebuilt)


def _savings(home: Home, options: Namespace) -> Output:
    return Output(reports.savings(home, options.days, _prices(options)), bill.savings)


def _replay(home: Home, options: Namespace) -> Output:
    chosen = {key: getattr(options, key) for key in ("limit", "days", "learn", "words")}
    with progress("Replaying") as tell:
        report = reports.replay(home, **_trial(options), **chosen, prices=_prices(options), progress=tell)
    return Output(report, bill.replay)


def _analyze_config(home: Home, options: Namespace) -> Output:
    return Output(reports.advisor(home, options.limit), advice.advisor)


def _advisor(home: Home, options: Namespace) -> Output:
    if options.rollback and (options.apply or options.dry_run):
        raise InputError("--rollback goes with neither --apply nor --dry-run; leave those out")
    if options.rollback:
        return Output(reports.rollback(home, options.rollback), advice.rolled_back)
    before = _analyze_config(home, options)
    if not options.apply:
        return before
    done = reports.apply_advice(home, limit=options.limit, dry_run=options.dry_run)
    return Output({"ok": True, "advisor": before.report, "apply": done}, advice.applied)


def _recommend_config(home: Home, options: Namespace) -> Output:
    report = reports.advisor(home, options.limit)
    return Output(report, text=report["recommended_yaml"], part="recommended_config")


def _learned_show(home: Home, options: Namespace) -> Output:
    return Output(reports.learned(home), advice.learned)


def _learned_reset(home: Home, options: Namespace) -> Output:
    return Output(reports.reset_learned(home), advice.forgotten)


def _proxy(home: Home, options: Namespace) -> Output:
    try:
        from ..proxy.server import serve
    except ModuleNotFoundError as error:
        raise InputError(f"the proxy needs {error.name}; install tool-slimmer[proxy]") from error
    names = ("upstream", "host", "port", "allow_host", "allow_origin", "max_body", "store")
    serve(home, **{name: getattr(options, name) for name in names})
    return Output({"ok": True}, text="")


def _perform(plan: steps.Plan, options: Namespace) -> Json:
    done = steps.perform(plan, lambda question: options.yes or terminal.confirm(question), options.dry_run)
    return {"ok": all(step["status"] != "failed" for step in done), "dry_run": options.dry_run, "steps": done}


def _setup(home: Home, options: Namespace) -> Output:
    report = _perform(setup_steps(home, options.dry_run), options)
    report.update(home=str(home.root), other_profiles=steps.profiles_without_plugin(home), doctor=None)
    if not options.dry_run:
        with progress("Sending a test request through Hermes"):
            report["doctor"] = reports.doctor(home)
        report["ok"] = report["ok"] and report["doctor"]["ok"]
    return Output(report, health.setup)


def _uninstall(home: Home, options: Namespace) -> Output:
    report = _perform(uninstall_steps(home, package=options.package, purge=options.purge), options)
    return Output(report, health.uninstall)
