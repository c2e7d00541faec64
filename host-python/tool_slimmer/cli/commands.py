"""What each command does: it reads its options, asks for a report, and says how that is to be shown.

Each imports what it uses, since importing everything takes longer than most reports do.
"""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..install import steps
from ..storage.home import Home
from ..values import Json
from . import terminal
from .terminal import Parts, progress

if TYPE_CHECKING:
    from ..storage.inputs import Tools


@dataclass(frozen=True)
class Output:
    """A report, and its `view` for a terminal. `text` is printed instead unless `--json` is given.

    Where the JSON is only a part of the report, `part` is its key.
    """

    report: Json
    view: Callable[[Json], Parts] | None = None
    text: str | None = None
    part: str = ""


def _tools(options: Namespace) -> Tools | None:
    from ..storage.inputs import read_tools

    return read_tools(options.schemas) if options.schemas else None


def _trial(options: Namespace) -> dict[str, Any]:
    return {"tools": _tools(options), "platform": options.platform, "mode": options.mode}


def _prices(options: Namespace) -> dict[str, float]:
    from ..reports.prices import Prices

    given = {field.name: getattr(options, field.name, None) for field in fields(Prices)}
    return {name: price for name, price in given.items() if price is not None}


def _status(home: Home, options: Namespace) -> Output:
    from ..packages import own_command
    from ..reports.status import status
    from .views import health

    report = status(home, options.platform)
    return Output({**report, "setup_command": own_command(home.root, "setup")}, health.status)


def _doctor(home: Home, options: Namespace) -> Output:
    from ..reports.doctor import doctor
    from .views import health

    with progress("Checking"):
        report = doctor(
            home, _tools(options), provider=options.provider, model=options.model, prove=not options.quick
        )
    return Output(report, health.doctor)


def _privacy(home: Home, options: Namespace) -> Output:
    from ..reports.privacy import privacy
    from .views import health

    return Output(privacy(home), health.privacy)


def _diagnostics(home: Home, options: Namespace) -> Output:
    from ..reports.diagnostics import diagnostics

    with progress("Checking"):
        return Output(diagnostics(home, options.limit))


def _select(home: Home, options: Namespace) -> Output:
    from ..reports.selection import select
    from .views import selection

    with progress("Selecting") as tell:
        report = select(home, " ".join(options.query), **_trial(options), progress=tell)
    return Output(report, selection.select)


def _explain(home: Home, options: Namespace) -> Output:
    from ..reports.selection import explain
    from .views import selection

    with progress("Selecting") as tell:
        query = " ".join(options.query)
        report = explain(home, query, **_trial(options), top=options.top, progress=tell)
    return Output(report, selection.explain)


def _benchmark(home: Home, options: Namespace) -> Output:
    from ..reports.evaluation import benchmark
    from ..storage.inputs import read_prompts
    from .views import selection

    with progress("Selecting") as tell:
        report = benchmark(home, read_prompts(options.prompts), **_trial(options), progress=tell)
    return Output(report, selection.benchmark)


def _eval_live(home: Home, options: Namespace) -> Output:
    from .live import evaluate
    from .views import live

    report = evaluate(home, options)
    return Output(report, live.evaluation, live.markdown(report) if options.markdown else None)


def _eval(home: Home, options: Namespace) -> Output:
    from ..reports.evaluation import evaluation, evaluation_markdown
    from .views import selection

    if options.live is not None:
        return _eval_live(home, options)
    if options.model or options.format or options.key_env or options.delivery:
        options.refuse("--model, --format, --key-env and --delivery go with --live")
    if not options.prompts:
        options.refuse("the following arguments are required: --prompts")
    report = evaluation(_benchmark(home, options).report)
    summary, least = report["summary"], options.min_hit_rate
    if summary["fail_open_count"]:
        report.update(ok=False, error=f"{summary['fail_open_count']} prompt(s) met an error; run doctor")
    elif least and (summary["hit_rate"] or 0) < least:
        report.update(ok=False, error=f"the hit rate, {summary['hit_rate'] or 0}, is below {least}")
    markdown = evaluation_markdown(report) if options.markdown else None
    return Output(report, selection.evaluation, markdown)


def _index_show(home: Home, options: Namespace) -> Output:
    from ..reports.index import index_info
    from .views import selection

    return Output(index_info(home, options.top), selection.index, part="documents")


def _index_rebuild(home: Home, options: Namespace) -> Output:
    from ..reports.index import rebuild_index
    from .views import selection

    with progress("Indexing"):
        report = rebuild_index(home, _tools(options), connect=options.connect)
    index = report.pop("index")
    report.update({key: index[key] for key in ("path", "checksum", "total_tools")})
    return Output(report, selection.rebuilt)


def _savings(home: Home, options: Namespace) -> Output:
    from ..reports.savings import savings
    from .views import bill

    with progress("Adding up the requests that were not counted yet, which is done only once"):
        return Output(savings(home, options.days, _prices(options)), bill.savings)


def _replay(home: Home, options: Namespace) -> Output:
    from ..reports.replay import replay
    from .views import bill

    chosen = {key: getattr(options, key) for key in ("limit", "days", "learn", "words")}
    with progress("Replaying") as tell:
        report = replay(home, **_trial(options), **chosen, prices=_prices(options), progress=tell)
    return Output(report, bill.replay)


def _analyze_config(home: Home, options: Namespace) -> Output:
    from ..reports.advisor import advisor
    from .views import advice

    return Output(advisor(home, options.limit), advice.advisor)


def _advisor(home: Home, options: Namespace) -> Output:
    from ..reports.edits import apply_advice, rollback
    from .views import advice

    if options.rollback and (options.apply or options.dry_run):
        raise InputError("--rollback goes with neither --apply nor --dry-run; leave those out")
    if options.rollback:
        return Output(rollback(home, options.rollback), advice.rolled_back)
    before = _analyze_config(home, options)
    if not options.apply:
        return before
    done = apply_advice(home, limit=options.limit, dry_run=options.dry_run)
    return Output({"ok": True, "advisor": before.report, "apply": done}, advice.applied)


def _recommend_config(home: Home, options: Namespace) -> Output:
    from ..reports.advisor import advisor

    report = advisor(home, options.limit)
    return Output(report, text=report["recommended_yaml"], part="recommended_config")


def _learned_show(home: Home, options: Namespace) -> Output:
    from ..reports.learned import learned
    from .views import advice

    return Output(learned(home), advice.learned)


def _learned_reset(home: Home, options: Namespace) -> Output:
    from ..reports.learned import reset_learned
    from .views import advice

    return Output(reset_learned(home), advice.forgotten)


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
    from ..install.setup import setup_steps
    from ..reports.doctor import doctor
    from .views import health

    report = _perform(setup_steps(home, options.dry_run), options)
    report.update(home=str(home.root), other_profiles=steps.profiles_without_plugin(home), doctor=None)
    if not options.dry_run:
        with progress("Sending a test request through Hermes"):
            report["doctor"] = doctor(home)
        report["ok"] = report["ok"] and report["doctor"]["ok"]
    return Output(report, health.setup)


def _uninstall(home: Home, options: Namespace) -> Output:
    from ..install.uninstall import uninstall_steps
    from .views import health

    report = _perform(uninstall_steps(home, package=options.package, purge=options.purge), options)
    return Output(report, health.uninstall)
