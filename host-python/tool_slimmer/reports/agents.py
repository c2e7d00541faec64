"""Which agents came through the proxy or a transport, what was done for each, and why."""

from __future__ import annotations

from collections import defaultdict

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


def agents_seen(events: list[Event]) -> list[Json]:
    """A row for each agent and outcome, the most frequent first. An unrecognised client has no `agent`."""
    groups: dict[tuple[str, str, bool], list[Event]] = defaultdict(list)
    for event in events:
        if event.is_relayed:
            has_skills = bool(event.skills) and not event.is_dry
            groups[str(event.metrics.get("agent") or ""), _reason(event), has_skills].append(event)
    return [
        {
            "agent": agent or None,
            "requests": len(among),
            "slimmed": has_skills or not reason,
            "reason": reason or None,
            "outcome": _outcome(reason, has_skills),
        }
        for (agent, reason, has_skills), among in sorted(
            groups.items(), key=lambda pair: (-len(pair[1]), pair[0])
        )
    ]


def _reason(event: Event) -> str:
    return "dry_run" if event.is_dry else event.why_all_tools


def _outcome(reason: str, has_skills: bool) -> str:
    if not reason:
        return "Slimmed its tools and skills" if has_skills else "Slimmed"
    done = "Slimmed only its skills" if has_skills else "Stood aside"
    return f"{done}: {_REASONS.get(reason, reason.replace('_', ' '))}"
