"""What a conversation that began with one message would be sent, and why."""

from __future__ import annotations

from dataclasses import asdict

from ..binding import Explanation, resolve_settings
from ..storage.home import Home
from ..storage.inputs import Tools
from ..storage.state import snapshots
from ..values import Json
from .common import Progress, settings_of, silent
from .learned import record
from .next_request import next_model, next_tools
from .pipeline import Pipeline

#: What stands beside the error where no tools are known, so that a script finds the keys that it reads.
NO_SELECTION: Json = {
    "schema_source": "none",
    "schema_count": 0,
    "selected": [],
    "scores": {},
    "score_details": {},
    "fail_open": False,
}


def pipeline_for(
    home: Home, tools: Tools | None, platform: str = "", mode: str = "", progress: Progress = silent
) -> Pipeline:
    """The pipeline as `home` has it: its settings for `platform`, what it has learned, and its tools."""
    settings = settings_of(home, platform or "cli")
    if mode:
        settings = resolve_settings({**settings, "mode": mode}).settings
    model = next_model(home, platform or "cli")["model"]
    return Pipeline(tools or next_tools(home, platform), settings, record(home), progress, model)


def select(
    home: Home,
    query: str,
    tools: Tools | None = None,
    *,
    platform: str = "",
    mode: str = "",
    progress: Progress = silent,
) -> Json:
    """`selected` is what the first request would carry; `ranked` is the ranking before its token budget."""
    pipeline = pipeline_for(home, tools, platform, mode, progress)
    document = _selection(pipeline, query, pipeline.selector.explain(query, limit=0))
    return {**document, "skills": None if tools else skills_for(home, query, platform, pipeline)}


def explain(
    home: Home,
    query: str,
    tools: Tools | None = None,
    *,
    platform: str = "",
    mode: str = "",
    top: int = 10,
    progress: Progress = silent,
) -> Json:
    """As `select`, with the grounds for each ranked tool, the `top` runners-up and the excluded."""
    pipeline = pipeline_for(home, tools, platform, mode, progress)
    explanation = pipeline.selector.explain(query)
    document = _selection(pipeline, query, explanation)
    document["skills"] = None if tools else skills_for(home, query, platform, pipeline)
    passed_over = [tool.name for tool in explanation.tools if tool.verdict == "dropped"][top:]
    sent = {*document["selected"], *document["bridge_tools"]}
    hidden = set(passed_over) - sent
    reports = [tool for tool in explanation.tools if tool.name not in hidden]
    return {**document, "tools": [{**asdict(tool), "sent": tool.name in sent} for tool in reports]}


def skills_for(home: Home, query: str, platform: str = "", pipeline: Pipeline | None = None) -> Json | None:
    """What becomes of the skills of Hermes's latest request, if their index is large enough to be slimmed."""
    has_own = platform and snapshots.snapshot_path(home, platform).exists()
    if not (library := snapshots.read(snapshots.skills_path(home, platform if has_own else ""))):
        return None
    return (pipeline or pipeline_for(home, None, platform)).skills(query, library)


def _selection(pipeline: Pipeline, query: str, explanation: Explanation) -> Json:
    exchange = pipeline.open(query)
    report, places = exchange.report, {name: at for at, name in enumerate(explanation.names)}
    selected = sorted(pipeline.selected(exchange), key=lambda name: places.get(name, len(places)))
    ranked = [tool for tool in explanation.tools if tool.name in places]
    return {
        "ok": True,
        "mode": pipeline.settings["mode"],
        "schema_source": pipeline.tools.source,
        "schema_count": len(pipeline.sizes),
        "selected": selected,
        "ranked": explanation.names,
        "always_included": [tool.name for tool in ranked if tool.verdict == "pinned"],
        "bridge_tools": [name for name in report.get("selected", ()) if name not in selected],
        "scores": {tool.name: round(tool.score, 3) for tool in ranked},
        "score_details": {
            tool.name: {label: round(value, 3) for label, value in tool.parts.items()} for tool in ranked
        },
        "fail_open": exchange.error is not None,
        "reason": report.get("reason") or report.get("skip_reason") or explanation.reason,
        "approx_tokens_before": report.get("approx_tokens_before", explanation.tokens_before),
        "approx_tokens_after": report.get("approx_tokens_after", explanation.tokens_before),
        "estimated_reduction_percent": report.get("estimated_reduction_percent", 0.0),
        "warnings": pipeline.selector.warnings,
    }
