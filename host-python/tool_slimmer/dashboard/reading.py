"""The routes that change nothing."""

from __future__ import annotations

import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, Query, Response
from fastapi.responses import FileResponse

from ..binding import component_path
from ..binding.documents import dumps, encode
from ..errors import ToolSlimmerError
from ..live import servers
from ..reports import activity, platforms, preview, selection
from ..reports.advisor import advisor
from ..reports.daily import first_day, totals_since
from ..reports.decisions import events, summary
from ..reports.diagnostics import diagnostics
from ..reports.doctor import doctor
from ..reports.evaluation import benchmark, evaluation, evaluation_markdown
from ..reports.index import find_tools, index_info
from ..reports.privacy import privacy
from ..reports.savings import savings_in
from ..reports.status import status
from ..storage.inputs import read_prompts
from ..tool_lists import name_in
from ..values import Json
from .routing import CurrentHome, Route

router = APIRouter(route_class=Route)

Limit = Annotated[int, Query(ge=1, le=10_000)]


def _ok(document: Json) -> Response:
    """Our own encoder is far quicker than FastAPI's on thousands of tools, and takes any text."""
    return Response(encode(dumps({"ok": True, **document})), media_type="application/json")


@router.get("/component.wasm")
def component() -> Response:
    return FileResponse(
        component_path(), media_type="application/wasm", headers={"Cache-Control": "no-cache"}
    )


@router.get("/status")
def get_status(home: CurrentHome) -> Response:
    """It answers even where the settings are broken, and then says why."""
    found = {"index": index_info(home, 0), "doctor": doctor(home, prove=False)}
    try:
        return _ok({**status(home), **found, "error": None})
    except ToolSlimmerError as error:
        return _ok({**found, "ok": False, "config": None, "error": str(error)})


@router.get("/platforms")
def list_platforms(home: CurrentHome) -> Response:
    return _ok({"platforms": platforms.platforms(home)})


@router.get("/summary")
def get_summary(home: CurrentHome, limit: Limit = 1_000) -> Response:
    everything = summary(home, limit, require_session=False)
    return _ok({"summary": summary(home, limit), "all_summary": everything})


@router.get("/savings")
def get_savings(home: CurrentHome, days: Annotated[int, Query(ge=1, le=3_650)] = 30) -> Response:
    since = time.time() - days * 86_400
    logged, gaps = totals_since(home, first_day(days))
    seen = {"recent": activity.recent_requests(home, since), "misses": activity.most_missed(home, logged)}
    times = {"today": time.strftime("%Y-%m-%d"), "last_request_at": activity.last_request(home)}
    return _ok({**savings_in(home, days, logged, gaps), **seen, **times})


@router.get("/events")
def get_events(home: CurrentHome, limit: Annotated[int, Query(ge=1, le=1_000)] = 100) -> Response:
    return _ok({"events": events(home, limit)})


@router.get("/conversations")
def conversations(home: CurrentHome, limit: Limit = 1_000) -> Response:
    return _ok({"conversations": activity.conversations(home, limit)})


@router.get("/index")
def index(home: CurrentHome) -> Response:
    return _ok({"index": index_info(home)})


@router.get("/tools")
def tools(home: CurrentHome, platform: str = "") -> Response:
    return _ok(activity.tool_use(home, platform))


@router.get("/servers")
def list_servers(home: CurrentHome, platform: str = "") -> Response:
    return _ok({"servers": [asdict(server) for server in servers.list_servers(home, platform)]})


@router.get("/preview")
def preview_inputs(home: CurrentHome, platform: str = "") -> Response:
    return _ok(preview.preview_inputs(home, platform))


@router.post("/vectors")
def vectors(
    home: CurrentHome,
    texts: Annotated[list[str], Body()],
    platform: Annotated[str, Body()] = "",
    of_tools: Annotated[bool, Body()] = False,
) -> Response:
    return _ok(preview.vectors(home, texts, platform, of_tools=of_tools))


@router.post("/skills")
def skills(
    home: CurrentHome, message: Annotated[str, Body()], platform: Annotated[str, Body()] = ""
) -> Response:
    return _ok({"skills": selection.skills_for(home, message, platform)})


@router.get("/advisor")
def get_advisor(home: CurrentHome, limit: Limit = 1_000) -> Response:
    return _ok({"advisor": advisor(home, limit)})


@router.get("/privacy")
def get_privacy(home: CurrentHome) -> Response:
    return _ok({"privacy": privacy(home)})


@router.get("/diagnostics")
def get_diagnostics(home: CurrentHome, limit: Limit = 200) -> Response:
    return _ok({"diagnostics": diagnostics(home, limit, prove=False)})


@router.get("/eval-report")
def eval_report(home: CurrentHome) -> Response:
    """The sample prompts on this home's tools. One that expects none of those is not scored."""
    known = find_tools(home)
    offered = set(map(name_in, known.schemas))
    samples = [
        replace(prompt, expected_any=[name for name in prompt.expected_any if name in offered])
        for prompt in read_prompts(Path(__file__).with_name("sample_prompts.yaml"))
    ]
    report = evaluation(benchmark(home, samples, known))
    return _ok({"report": report, "markdown": evaluation_markdown(report)})
