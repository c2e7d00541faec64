"""The report of `eval --live`, for a terminal and as Markdown."""

from __future__ import annotations

from collections.abc import Callable

from ...escaping import markdown_text
from ...values import Json
from ..terminal import Parts, counted, remarks, table, text

_FIGURES: dict[str, Callable[[Json], str]] = {
    "Expected tool, valid arguments": lambda side: (
        "not scored" if side["hit_rate"] is None else f"{side['hit_rate']:.0%} ({side['hits']})"
    ),
    "95% interval": lambda side: " to ".join(f"{end:.0%}" for end in side["interval"] or ()),
    "Look-ups": lambda side: f"{side['look_ups']:,}",
    "Refusals by the provider": lambda side: f"{side['refusals']:,}",
    "Seconds a prompt, median": lambda side: f"{side['median_seconds']:.2f}",
    "Input tokens, not cached": lambda side: f"{side['input_tokens']:,}",
    "Read from the cache": lambda side: f"{side['cache_read_tokens']:,}",
    "Written to the cache": lambda side: f"{side['cache_write_tokens']:,}",
    "Output tokens": lambda side: f"{side['output_tokens']:,}",
}


def _title(report: Json) -> str:
    endpoint, summary = report["endpoint"], report["summary"]
    sample = f"{counted(summary['prompts'], 'prompt')}, {summary['expected_prompts']} scored"
    return f"{endpoint['model']} at {endpoint['url']}: {sample}"


def _outcome(result: Json) -> str:
    called = f": {', '.join(result['called'])}" if result["outcome"] == "other_tool" else ""
    looked = f" ({counted(result['look_ups'], 'look-up')})" if result["look_ups"] else ""
    return f"{result['outcome'].replace('_', ' ')}{called}{looked}"


def _tables(report: Json) -> list[list[list[str]]]:
    """The prompts and the totals, each with its header first."""
    names = [name.replace("_", " ") for name in report["sides"]]
    prompts = [[row["name"], *map(_outcome, row["sides"].values())] for row in report["rows"]]
    totals = [[label, *map(figure, report["sides"].values())] for label, figure in _FIGURES.items()]
    return [[["Prompt", *names], *prompts], [["", *(f">{name}" for name in names)], *totals]]


def evaluation(report: Json) -> Parts:
    yield text(_title(report), "bold")
    yield from (table(header, rows) for header, *rows in _tables(report))
    yield text(report["verdict"])
    yield from remarks("warn", report["warnings"])
    yield from remarks("fail", [report["error"]] if "error" in report else [])


def markdown(report: Json) -> str:
    lines = ["# Tool Slimmer live evaluation", "", markdown_text(_title(report)), ""]
    for header, *rows in _tables(report):
        lines.append("| " + " | ".join(name.removeprefix(">") for name in header) + " |")
        lines.append("|" + "".join("---:|" if name.startswith(">") else "---|" for name in header))
        lines += [*("| " + " | ".join(map(markdown_text, row)) + " |" for row in rows), ""]
    lines += [f"- {report['verdict']}", *(f"- Warning: {markdown_text(each)}" for each in report["warnings"])]
    lines += [f"- Error: {markdown_text(report['error'])}"] if "error" in report else []
    return "\n".join(lines) + "\n"
