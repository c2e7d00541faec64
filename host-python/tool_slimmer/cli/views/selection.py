"""Views of which tools are chosen: select, explain, eval, benchmark and the index."""

from __future__ import annotations

from statistics import median
from typing import TYPE_CHECKING

from ...tool_lists import BRIDGE_TOOLS
from ...values import Json
from ..terminal import Parts, counted, facts, mark, remarks, table, text

if TYPE_CHECKING:
    from rich.text import Text

_SOURCES = {
    "file": "the file",
    "index": "the index",
    "live": "the latest request",
    "live_request": "the latest request",
    "hermes": "Hermes",
}


def _skills(skills: Json | None) -> Json:
    if not skills:
        return {}
    sizes = f"about {skills['bytes_after'] // 4:,} tokens instead of {skills['bytes_before'] // 4:,}"
    return {
        "Skills": f"{skills['total']:,} listed, {skills['described']:,} with descriptions: {sizes}",
        "Hinted": skills["hinted"] or "no skill",
    }


def _headline(report: Json) -> Parts:
    source = _SOURCES[report["schema_source"]]
    before, after = report["approx_tokens_before"], report["approx_tokens_after"]
    yield facts(
        {
            "Sent": text(f"{len(report['selected'])} of {counted(report['schema_count'], 'tool')}", "bold"),
            "Tokens": f"about {after:,} instead of {before:,} ({-report['estimated_reduction_percent']:+}%)",
            "Added": report["bridge_tools"] or None,
            **_skills(report.get("skills")),
            "Reason": f"{report['reason']} ({report['mode']} mode, tools from {source})",
        }
    )
    yield from remarks("warn", report["warnings"])


def select(report: Json) -> Parts:
    def row(name: str) -> tuple[object, ...]:
        if name in report["always_included"]:
            return name, "", text("pinned", "dim")
        if name not in report["scores"]:
            return name, "", ""
        return text(name, "bold"), f"{report['scores'][name]:.2f}", _parts(report["score_details"][name])

    yield table(("Tool", ">Score", "From"), map(row, report["selected"]))
    yield from _headline(report)


def _parts(parts: Json) -> str:
    ranked = sorted(parts.items(), key=lambda part: -abs(part[1]))
    return ", ".join(f"{label}\N{NO-BREAK SPACE}{value:.2f}" for label, value in ranked if round(value, 2))


def explain(report: Json) -> Parts:
    def row(tool: Json) -> tuple[object, ...]:
        verdict, why = tool["verdict"], tool["why"]
        if tool["sent"] and tool["name"] in BRIDGE_TOOLS:
            verdict, why = "sent", "reaches the hidden tools"
        elif tool["sent"] != (verdict in ("pinned", "kept")):
            verdict, why = ("sent", report["reason"]) if tool["sent"] else ("hidden", "not worth sending yet")
        grounds = text(f"{verdict}: {why}", "red" if verdict == "excluded" else "")
        if verdict not in ("pinned", "excluded") and (parts := _parts(tool["parts"])):
            words = f"\nmatches: {', '.join(tool['matches'])}" if tool["matches"] else ""
            grounds += text(f"\n{parts}{words}", "dim")
        name = (mark("pass") if tool["sent"] else text(" ")) + text(f" {tool['name']}")
        return name, f"{tool['score']:.2f}", tool["tokens"], grounds

    yield table(("  Tool", ">Score", ">Tokens", "Why"), map(row, report["tools"]))
    yield from _headline(report)


def _scored(row: Json) -> Text:
    sign = (
        text(" ")
        if row["expected_included"] is None
        else mark("pass" if row["expected_included"] else "fail")
    )
    return sign + text(f" {row['name']}")


def evaluation(report: Json) -> Parts:
    def row(each: Json) -> tuple[object, ...]:
        found = [name for name in each["expected_any"] if name in each["selected"]]
        expected = text(found) if found else text(" or ".join(each["expected_any"]), "red")
        return _scored(each), len(each["selected"]), f"{each['reduction_percent']}%", expected

    summary = report["summary"]
    hits = sum(each["expected_included"] is True for each in report["rows"])
    rate = summary["hit_rate"]
    yield table(("  Prompt", ">Tools", ">Smaller", "Expected"), map(row, report["rows"]))
    yield facts(
        {
            "Hit rate": "not scored: no prompt has expected_any"
            if rate is None
            else text(f"{rate:.1%} ({hits} of {summary['expected_prompts']})", "bold"),
            "Tools sent": f"{summary['average_selected_tools']} on average",
            "Smaller by": f"{summary['average_reduction_percent']}% on average (estimated)",
        }
    )
    yield from remarks("warn", report["warnings"])
    yield from remarks("fail", [report["error"]] if "error" in report else [])


def benchmark(report: Json) -> Parts:
    def row(each: Json) -> tuple[object, ...]:
        sizes = (each["metrics"].get(f"approx_tokens_{when}") for when in ("before", "after"))
        return _scored(each), len(each["selected"]), *sizes, f"{each['selection_ms']:.1f}"

    rows = report["benchmarks"]
    yield table(("  Prompt", ">Tools", ">Tokens before", ">After", ">ms"), map(row, rows))
    middle = median(each["selection_ms"] for each in rows)
    yield text(f"A first request took {middle:.1f} ms at the median. Tokens are estimates.")
    yield from remarks("warn", report["warnings"])


def index(report: Json) -> Parts:
    documents, total = report["documents"], report["total_tools"]
    if not total:
        yield text("No tools are saved yet. Send Hermes a message, or run `tool-slimmer index rebuild`.")
        return
    rows = ((each.get("name"), each.get("toolset"), each["token_count"]) for each in documents)
    yield table(("Tool", "Toolset", ">Tokens"), rows)
    rest = f" --top {total} lists them all." if len(documents) < total else ""
    yield text(f"{counted(total, 'tool')} in {report['path']}.{rest}")


def rebuilt(report: Json) -> Parts:
    tools, source = counted(report["total_tools"], "tool"), _SOURCES[report["source"]]
    if report["preserved_existing_index"]:
        yield from remarks("pass", [f"{report['path']} already has the {tools} from {source}"])
    else:
        yield from remarks("pass", [f"Saved {tools} from {source} in {report['path']}"])
    unlisted = [
        f"{server} listed nothing, and keeps its {counted(kept, 'tool')}. --connect starts the servers."
        for server, kept in report["unlisted_servers"].items()
    ]
    yield from remarks("warn", unlisted)
