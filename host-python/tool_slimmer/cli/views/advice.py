"""Views of tuning: the advisor, its edits, and what was learned."""

from __future__ import annotations

from pathlib import Path

from ...values import Json
from ..terminal import Parts, counted, grid, mark, remarks, snippet, table, text


def advisor(report: Json) -> Parts:
    yield text(report["summary"], "bold")
    yield grid((mark(item["status"]), item["message"]) for item in report["setup_checklist"])
    if advice := report["recommendations"]:
        yield grid((mark(item["severity"]), item["message"]) for item in advice)
    if any(item["settings"] for item in advice):
        yield text("`tool-slimmer advisor --apply` makes the settings:")
        yield snippet(report["recommended_yaml"])


def applied(report: Json) -> Parts:
    done = report["apply"]
    if not done["changed"]:
        yield from remarks("pass", [f"{done['path']} needs no change"])
        return
    yield snippet(done["diff"].split("\n", 2)[2])
    if done["backup_path"]:
        yield from remarks("pass", [f"Changed {done['path']}", _undo(done["backup_path"])])
    else:
        yield from remarks("info", [f"A dry run: {done['path']} is as it was"])


def rolled_back(report: Json) -> Parts:
    if report["changed"]:
        yield from remarks("pass", [f"Restored {report['path']}", _undo(report["undo_path"])])
    else:
        yield from remarks("pass", [f"{report['path']} is already the same as that backup"])


def _undo(backup: str) -> str:
    return f"To undo: `tool-slimmer advisor --rollback {Path(backup).name}`"


def learned(report: Json) -> Parts:
    if not report["tools"]:
        yield text("Nothing is learned yet. `tool-slimmer replay --learn` starts from past conversations.")
    else:
        columns = {"Tool": "name", ">Turns": "turns", ">%": "percent", "Used with": "used_with"}
        columns.update({"After the words": "words"} if report["stored_words"] else {})
        yield table(list(columns), ([tool[key] for key in columns.values()] for tool in report["tools"]))
        words = counted(report["stored_words"], "word")
        yield text(f"From {counted(report['turns'], 'turn')}, with {words} of your messages stored.")
    yield from remarks(
        "warn", [] if report["enabled"] else ["learning.enabled is false, so none of it is used"]
    )


def forgotten(report: Json) -> Parts:
    yield from remarks("pass", ["Forgot what was learned" if report["reset"] else "Nothing was learned"])
