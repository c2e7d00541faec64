"""Views of the installation: status, doctor, privacy, setup and uninstall."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from ...packages import own_command
from ...values import Json
from ..terminal import Parts, counted, facts, grid, mark, remarks, text

_STEPS = {
    "done": ("pass", "{}"),
    "planned": ("info", "Would: {}"),
    "declined": ("warn", "Not done: {}. --yes does it without asking"),
    "left": ("warn", "{}"),
    "failed": ("fail", "Failed: {}"),
}


def status(report: Json) -> Parts:
    hermes, search = report["core_integration"], report["native_hermes_tool_search"]
    if not report["enabled"]:
        state = ("warn", "is off: enabled is false")
    elif not hermes["plugin_enabled"]:
        state = ("warn", f"is not enabled in Hermes; run `{report['setup_command']}`")
    elif report["dry_run"]:
        state = ("warn", "is in a dry run: it logs its choices, and every tool is sent")
    else:
        state = ("pass", "is on")
    yield from remarks(state[0], [f"Tool Slimmer {report['version']} {state[1]}"], "bold")
    settings, version = report["config"], hermes["hermes_version"]
    excluded = [*settings["disabled_tools"], *settings["disabled_toolsets"], *settings["disabled_servers"]]
    yield facts(
        {
            "Mode": report["mode"],
            "Delivery": report["delivery"],
            "Picks": f"up to {report['top_k']}, with a score of {report['min_score']:g} or more",
            "Pins": report["always_include"] or "none",
            "Excluded": excluded or None,
            "Index": counted(report["total_tools_indexed"], "tool"),
            "Hermes": f"{version}, through {hermes['surface']}" if version else "not in this Python",
            "Its tool search": search["policy"] if search["available"] else None,
            "Config": report["config_path"],
        }
    )
    yield from remarks("warn", report["warnings"])


def doctor(report: Json) -> Parts:
    checks = report["checks"]
    yield grid(
        (mark(check["status"]), text(f"{name} ", "dim"), check["message"]) for name, check in checks.items()
    )
    yield _tally(checks)


def _tally(checks: Json) -> str:
    counts = Counter(check["status"] for check in checks.values())
    return f"{counts['pass']} passed, {counted(counts['warn'], 'warning')}, {counts['fail']} failed."


def privacy(report: Json) -> Parts:
    told = [disclosure["message"] for disclosure in report["disclosures"]]
    yield from remarks(
        "warn",
        [f"{each['message']} (Profiles: {', '.join(each['profiles'])}.)" for each in report["disclosures"]],
    )
    yield from remarks("pass", [note for note in report["notes"] if note not in told])
    folder = report["decision_log_path"].removesuffix("decisions.jsonl")
    yield text(f"In {folder}", "bold")
    yield facts(
        {
            file["path"].removeprefix(folder): file["holds"] + ("" if file["exists"] else " (none yet)")
            for file in report["files"]
        }
    )


def _steps(report: Json, nothing: str) -> Parts:
    rows = []
    for step in report["steps"]:
        sign, form = _STEPS[step["status"]]
        rows.append((mark(sign), form.format(step["step"]) + (f": {step['error']}" if step["error"] else "")))
    yield grid(rows or [(mark("pass"), nothing)])


def setup(report: Json) -> Parts:
    yield from _steps(report, f"Already set up in {report['home']}")
    if report["doctor"]:
        checks = report["doctor"]["checks"]
        # Most warnings that come with a failure only say what it kept from being checked.
        shown = "warn" if report["doctor"]["ok"] else "fail"
        notable = [
            (mark(check["status"]), check["message"])
            for name, check in checks.items()
            if check["status"] == shown or (name, check["status"]) == ("core_selector_hook", "pass")
        ]
        yield grid([(mark("info"), f"doctor: {_tally(checks)}"), *notable])
        if report["ok"] and report["steps"]:
            yield text(
                "Restart Hermes, its gateway and its dashboard.\n"
                "`hermes tool-slimmer replay` estimates what you will save."
            )
    if others := report["other_profiles"]:
        command = own_command(Path(), "--profile", "NAME", "setup")
        yield text(f"Not set up in {', '.join(others)}: run `{command}`.", "dim")


def uninstall(report: Json) -> Parts:
    yield from _steps(report, "Nothing to undo")
    if any(step["status"] == "done" for step in report["steps"]):
        yield text("Restart Hermes, its gateway and its dashboard.\nYour settings stay in config.yaml.")
