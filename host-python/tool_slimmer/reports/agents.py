"""Which agents came through the proxy or a transport, what was done for each, and why."""

from __future__ import annotations

import json
from collections.abc import Mapping

from ..values import Json
from .decisions import Event

#: Why nothing was hidden, by the logged `skip_reason`.
_REASONS = {
    "agent_hides_tools": "it hides its MCP tools itself",
    "agent_runs_code": "it calls its MCP tools from code",
    "saves_too_little": "hiding tools would save too little",
    "below_min_estimated_reduction_percent": "hiding tools would save too little",
    "several_answers": "the request asks for several answers",
    "provider_tools": "a look-up would run the provider's own tools twice",
    "stored_conversation": "the provider stores the conversation",
    "background": "the request runs in the background",
    "stream_form": "the response is streamed in a form that we do not read",
}


def treatment(event: Event) -> str:
    """Its agent, why no tool was hidden, and whether its skills were slimmed, as one name to count under."""
    reason = "dry_run" if event.is_dry else event.why_all_tools
    return json.dumps(
        [str(event.metrics.get("agent") or ""), reason, bool(event.skills) and not event.is_dry]
    )


def agents_seen(treatments: Mapping[str, float]) -> list[Json]:
    """A row for each agent and outcome, the most frequent first. An unrecognised client has no `agent`."""
    return [
        {
            "agent": agent or None,
            "requests": -fewer,
            "slimmed": has_skills or not reason,
            "reason": reason or None,
            "outcome": _outcome(reason, has_skills),
        }
        for fewer, (agent, reason, has_skills) in sorted(
            (-count, json.loads(name)) for name, count in treatments.items()
        )
    ]


def _outcome(reason: str, has_skills: bool) -> str:
    if not reason:
        return "Slimmed its tools and skills" if has_skills else "Slimmed"
    done = "Slimmed only its skills" if has_skills else "Stood aside"
    return f"{done}: {_REASONS.get(reason, reason.replace('_', ' '))}"
