"""A report to attach to a bug: no message, session id, alias, URL or user name."""

from __future__ import annotations

import json
import platform
from importlib import metadata
from pathlib import Path

from .. import __version__
from ..errors import ToolSlimmerError
from ..hermes_api import discovery
from ..storage.home import Home
from ..values import Json
from .decisions import summary
from .doctor import doctor
from .index import index_info
from .privacy import privacy
from .status import status

#: Settings whose text is the user's own: only their presence or number is reported.
_PRIVATE = ("aliases", "hints", "base_url", "api_key_env")


def diagnostics(home: Home, limit: int = 200, *, prove: bool = True) -> Json:
    """It is made even where the settings or the component are broken, since that is when it is needed."""
    health = doctor(home, prove=prove)
    report: Json = {
        "ok": health["ok"],
        "report_version": 1,
        "runtime": {
            "python": platform.python_version(),
            "system": f"{platform.system()} {platform.machine()}",
            "hermes": discovery.version(),
            "wasmtime": _version("wasmtime"),
        },
        "package": {"name": "tool-slimmer", "version": __version__},
        "doctor": health,
        **dict.fromkeys(("privacy", "native_hermes_tool_search", "config", "index", "decisions")),
    }
    try:
        decisions = summary(home, limit, require_session=False)
        for event in decisions["recent"]:
            event["context"].pop("session_id", None)
            # Early releases of hermes-tool-slimmer logged the words of the query.
            event["metrics"] = {key: value for key, value in event["metrics"].items() if "query" not in key}
        report.update(decisions=decisions, index=index_info(home, 0))
        state = status(home)
        report.update(
            config=_masked(state["config"]), native_hermes_tool_search=state["native_hermes_tool_search"]
        )
        disclosed = privacy(home)
        applying = [disclosure["id"] for disclosure in disclosed["disclosures"]]
        report.update(
            privacy={"raw_prompts_logged": disclosed["raw_prompts_logged"], "disclosures": applying}
        )
    except ToolSlimmerError as error:
        report.update(ok=False, error=str(error))
    user = json.dumps(str(Path.home()))[1:-1]
    return dict(json.loads(json.dumps(report).replace(user, "~"))) if len(user) > 1 else report


def _version(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def _masked(settings: Json) -> Json:
    def masked(key: str, value: object) -> object:
        if key in _PRIVATE:
            return len(value) if isinstance(value, dict) else bool(value)
        return _masked(value) if isinstance(value, dict) else value

    return {key: masked(key, value) for key, value in settings.items()}
