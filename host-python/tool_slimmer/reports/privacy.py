"""What is kept and what leaves the machine, under the settings of every profile."""

from __future__ import annotations

from urllib.parse import urlsplit

from ..storage.home import Home
from ..storage.state import snapshots
from ..values import Json
from ..variables import expand
from .common import every_profile
from .decisions import read_events

CONTEXT_FIELDS = """provider model platform session_id api_mode dry_run schema_count relayed
    lookup_requests""".split()  # noqa: SIM905
METRIC_FIELDS = """mode delivery reason total_tools selected_tools selected always_included revealed
    head_change schema_bytes_before schema_bytes_after schema_bytes_saved approx_tokens_before
    approx_tokens_after approx_tokens_saved estimated_reduction_percent token_estimate_note skipped
    min_total_tools min_estimated_reduction_percent pre_skip_selected selected_scores
    expanded_query_token_count skip_reason top_candidates selection_ms usage called missed found
    recovery_calls request_failed error fallback native skills""".split()  # noqa: SIM905

_ALWAYS = [
    "The logs hold tool and skill names, scores, sizes, counts and session ids: no message, argument or key.",
    "Backups are copies of the whole config.yaml, with any keys that it holds. Every file is private to you.",
]


def privacy(home: Home) -> Json:
    """`disclosures` lists each opt-in that stores or sends something of a message."""
    disclosures: dict[str, Json] = {}
    for profile, settings in every_profile(home).items():
        for key, text in _disclosures(settings).items():
            disclosures.setdefault(text, {"id": key, "message": text, "profiles": []})["profiles"].append(
                profile
            )
    logged = {key for event in read_events(home, 200) for key in event.metrics}
    files = {
        home.decisions: "one line a request: names, scores, sizes and usage",
        home.totals: "that log's sums for each day, with names of tools, and the ids of recent sessions",
        home.usage: "one line a request: the tokens that the provider reported",
        home.database: "each conversation's tool list, and counts of the tools called",
        home.proxy_database: "the same for the proxy, with the cards sent and digests of messages and keys",
        home.index: "tool definitions",
        snapshots.snapshot_path(home): "the tool definitions of the latest request",
        snapshots.snapshot_path(home, "cli").parent: "the same for each platform",
        snapshots.skills_path(home): "a large index of skills, with their descriptions, tags and headings",
        home.backups: "config.yaml before each edit, and older plugins that setup moved",
    }
    return {
        "ok": True,
        "raw_prompts_logged": False,
        "decision_log_path": str(home.decisions),
        "event_fields": ["timestamp", "context", "metrics"],
        "context_fields": CONTEXT_FIELDS,
        "metric_fields": [*METRIC_FIELDS, *sorted(logged.difference(METRIC_FIELDS))],
        "files": [
            {"path": str(path), "holds": holds, "exists": path.exists()} for path, holds in files.items()
        ],
        "disclosures": list(disclosures.values()),
        "notes": [
            *(disclosures or ["Nothing of a message is stored, or sent anywhere but to your model."]),
            *_ALWAYS,
        ],
    }


def _host(url: str) -> str:
    """The host alone, since the rest of a URL may hold a key."""
    try:
        return urlsplit(url).hostname or "the configured URL"
    except ValueError:
        return "the configured URL"


def _disclosures(settings: Json) -> dict[str, str]:
    found, mode = {}, settings["mode"] if settings["enabled"] else None
    if settings["learning"]["words"] and settings["learning"]["enabled"]:
        found["learning.words"] = (
            "learning.words is on: single words of your messages are stored in state.db, with the tools that "
            "they led to. `tool-slimmer learned reset` removes them. The proxy stores its own in proxy.db, "
            "which you may delete."
        )
    if mode == "semantic" and (url := expand(settings["semantic"]["base_url"])):
        found["semantic.base_url"] = (
            f"semantic.base_url is set: your messages and the tools' descriptions are sent to {_host(url)} "
            "to be embedded."
        )
    elif mode == "semantic":
        found["semantic.model"] = (
            "mode is semantic: the embedding model is downloaded once, unless it is a folder, and runs on "
            "this machine. Messages do not leave it."
        )
    if mode == "router":
        url = expand(settings["router"]["base_url"])
        found["router"] = (
            "mode is router: the first message of a conversation, with the names of the toolsets and of some "
            f"tools, is sent to {_host(url) if url else 'the model that Hermes uses for side jobs'}."
        )
    if mode == "anthropic_tool_search":
        found["anthropic_tool_search"] = (
            "mode is anthropic_tool_search: where Anthropic's server-side search is used, its blocks, with "
            "the queries that the model writes, are stored in state.db, as later requests must repeat them."
        )
    return found
