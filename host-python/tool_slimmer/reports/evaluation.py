"""A file of prompts, each sent as the first message of a conversation."""

from __future__ import annotations

import time
from collections.abc import Sequence
from statistics import fmean

from ..escaping import markdown_text
from ..storage.home import Home
from ..storage.inputs import Prompt, Tools
from ..values import Json
from .common import Progress, silent
from .selection import pipeline_for


def benchmark(
    home: Home,
    prompts: Sequence[Prompt],
    tools: Tools | None = None,
    *,
    platform: str = "",
    mode: str = "",
    progress: Progress = silent,
) -> Json:
    """Each prompt's selection, with the metrics that the decision log would get."""
    pipeline = pipeline_for(home, tools, platform, mode, progress)
    rows = []
    for done, prompt in enumerate(prompts, 1):
        started = time.perf_counter()
        exchange = pipeline.open(prompt.text, prompt.history)
        spent = round((time.perf_counter() - started) * 1000, 3)
        selected = pipeline.selected(exchange)
        rows.append(
            {
                "name": prompt.name,
                "selected": selected,
                "expected_any": prompt.expected_any,
                "expected_included": any(name in selected for name in prompt.expected_any)
                if prompt.expected_any
                else None,
                "metrics": {"reason": "error" if exchange.error else "disabled", **exchange.report},
                "selection_ms": spent,
            }
        )
        progress("Selecting", done, len(prompts))
    absent = sorted({name for prompt in prompts for name in prompt.expected_any}.difference(pipeline.sizes))
    warnings = [f"the expected tool {name} is not in the catalog" for name in absent]
    return {"ok": True, "schema_source": pipeline.tools.source, "benchmarks": rows, "warnings": warnings}


def evaluation(measured: Json) -> Json:
    """From a `benchmark`: how often the first request has an expected tool, and how much smaller it is."""
    rows = [
        {
            **{key: row[key] for key in ("name", "selected", "expected_any", "expected_included")},
            "reduction_percent": row["metrics"].get("estimated_reduction_percent", 0.0),
            "fail_open": "error" in row["metrics"],
            "reason": row["metrics"]["reason"],
        }
        for row in measured["benchmarks"]
    ]
    hits = [row["expected_included"] for row in rows if row["expected_included"] is not None]
    summary = {
        "prompts": len(rows),
        "expected_prompts": len(hits),
        "hit_rate": round(fmean(hits), 3) if hits else None,
        "average_reduction_percent": round(fmean([row["reduction_percent"] for row in rows] or [0]), 1),
        "average_selected_tools": round(fmean([len(row["selected"]) for row in rows] or [0]), 1),
        "fail_open_count": sum(row["fail_open"] for row in rows),
    }
    return {"ok": True, "summary": summary, "rows": rows, "warnings": measured["warnings"]}


def evaluation_markdown(report: Json) -> str:
    """An `evaluation` as Markdown."""
    summary = report["summary"]
    rate = "not scored" if summary["hit_rate"] is None else f"{summary['hit_rate']:.1%}"
    lines = [
        "# Tool Slimmer evaluation",
        "",
        f"- Prompts: {summary['prompts']}, of which {summary['expected_prompts']} name the tools expected",
        f"- Hit rate: {rate}",
        f"- Average reduction (estimated): {summary['average_reduction_percent']}%",
        f"- Average selected tools: {summary['average_selected_tools']}",
        f"- Failed open: {summary['fail_open_count']}",
        *(f"- Warning: {markdown_text(warning)}" for warning in report["warnings"]),
        "",
        "| Prompt | Hit | Reduction | Selected |",
        "|---|---|---:|---|",
    ]
    for row in report["rows"]:
        hit = {True: "yes", False: "no", None: ""}[row["expected_included"]]
        cells = (row["name"], hit, f"{row['reduction_percent']}%", ", ".join(row["selected"]))
        lines.append("| " + " | ".join(map(markdown_text, cells)) + " |")
    return "\n".join(lines) + "\n"
