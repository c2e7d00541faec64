"""What is sent when the component fails: the stored plan, else the request less what is forbidden."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..binding.documents import dumps
from ..values import Json
from .call import FIND_TOOLS, FULL_TOOLS, HYDRATE_TOOLS, USE_TOOL, Call
from .view import View
from .wire.base import name_in

#: The component's defaults for the settings that a fallback obeys. A test keeps the two equal.
DEFAULTS: Json = {
    "enabled": True,
    "dry_run": False,
    "fail_open": True,
    "log_decisions": True,
    "always_include": ["terminal", "read_file", "write_file", "patch", "search_files"],
    "max_chat_tools": 128,
}


@dataclass(frozen=True)
class Policy:
    """The little that is known of the settings without the component."""

    settings: Json
    excluded: frozenset[str]

    @classmethod
    def recall(cls, known: str, given: object) -> Policy:
        """The policy that was last `known`, updated by what is plain to read in the `given` settings."""
        last = read_object(known)
        settings = {**DEFAULTS, **last.get("settings", {})}
        given = given if isinstance(given, Mapping) else {}
        for key, default in DEFAULTS.items():
            if isinstance(default, bool) and given.get(key) is not None:
                settings[key] = str(given[key]).strip().lower() not in ("false", "no", "off", "0")
        if "always_include" in given:
            settings["always_include"] = _names(given["always_include"])
        named = _names(given.get("disabled_tools")) + _names(given.get("always_exclude"))
        return cls(settings, frozenset([*last.get("excluded", ()), *named]))

    @staticmethod
    def remember(known: str, settings: Json, offered: list[str | None], excluded: list[str]) -> str:
        """`known`, updated with what the component said of the `offered` tools."""
        others = set(read_object(known).get("excluded", ())).difference(offered)
        return dumps(
            {"settings": {key: settings[key] for key in DEFAULTS}, "excluded": sorted(others.union(excluded))}
        )

    @property
    def applies(self) -> bool:
        """Whether requests may be changed at all."""
        return bool(self.settings["enabled"] and not self.settings["dry_run"])


def read_object(text: str) -> Json:
    """The object in stored `text`; an empty one if it is damaged."""
    try:
        value = json.loads(text or "{}")
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def _names(value: object) -> list[str]:
    listed = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
    return [name.strip() for name in listed if isinstance(name, str)]


def replayed(plan: Json, view: View, policy: Policy) -> Json | None:
    """The stored actions, cut to what still fits the request; `None` once the model asks for all tools."""
    since = [call.name for entry in view.entries[plan["items"] :] for call in entry.calls]
    search = plan.get("search")
    if FULL_TOOLS in since or not plan["apply"] or (search and view.wire.name != "anthropic"):
        return None
    send = [name for name in dict.fromkeys([*plan["send"], *view.forced]) if name not in policy.excluded]
    roles = [entry.role for entry in view.entries]
    thinking = [at for at, entry in enumerate(view.entries) if entry.thinking]
    if search:
        search = {
            **search,
            "defer": [name for name in search["defer"] if name not in view.forced],
            "refer": [each for each in search["refer"] if roles[each["item"] : each["item"] + 1] == ["tool"]],
        }
    return {
        "send": send,
        "search": search,
        "define": plan["define"],
        "system": plan["system"],
        "attach": [
            each for each in plan["attach"] if roles[each["item"] : each["item"] + 1] in (["user"], ["tool"])
        ],
        "drop_thinking": [at for at in thinking if at in plan["drop_thinking"] or send != plan["send"]],
    }


def unplanned(
    view: View, plain: Mapping[str, str], policy: Policy, *, pins_only: bool, had_plan: bool
) -> Json:
    """Actions that send the request's own tools, less the forbidden ones and within the cap.

    `plain` maps each tool's name in the request to the name that the settings know it by.
    """
    permitted = [name for name in plain if plain[name] not in policy.excluded]
    first = [
        name for name in permitted if plain[name] in policy.settings["always_include"] or name in view.forced
    ]
    wanted = (first or permitted[:1]) if pins_only else list(dict.fromkeys(first + permitted))
    if view.wire.name == "chat" and policy.settings["max_chat_tools"]:
        wanted = wanted[: policy.settings["max_chat_tools"]]
    send = list(filter(set(wanted).__contains__, permitted))
    # Providers refuse an empty list.
    filler = [
        {"name": FULL_TOOLS, "description": "No tools are available.", "parameters": {"type": "object"}}
    ]
    voided = had_plan or (pins_only and len(send) < len(plain))
    return {
        "send": send or [FULL_TOOLS],
        "define": [] if send else filler,
        "attach": [],
        "drop_thinking": [at for at, entry in enumerate(view.entries) if entry.thinking and voided],
    }


def outcome(call: Call, tools: list[Any], policy: Policy) -> Json:
    """What becomes of a call, by exact names alone, so that a replayed plan's bridge still works."""
    permitted = {name: tool for tool in tools if (name := name_in(tool)) and name not in policy.excluded}
    inner = call.inner() if call.name == USE_TOOL else None
    if inner and inner.name in permitted and inner.name != USE_TOOL:
        return {**outcome(inner, tools, policy), "made": "bridged"}
    answer = None
    if call.name == FULL_TOOLS:
        answer = dumps(
            {"ok": True, "tool_slimmer_full_tools_requested": True, "message": "All tools are loaded."}
        )
    elif call.name in (FIND_TOOLS, USE_TOOL, HYDRATE_TOOLS):
        asked = _names(call.parsed().get("tools" if call.name == HYDRATE_TOOLS else "names"))
        schemas = [dumps(permitted[name]) for name in asked if name in permitted]
        advice = f"Only exact names work at the moment. Ask for some by name, or call {FULL_TOOLS}."
        answer = "\n".join(schemas).replace("<", "\\u003c") or advice
    elif call.name in policy.excluded:
        answer = f"{call.name} is switched off by the user's settings."
    facts = {"known": call.name in permitted, "missed": False, "found": []}
    return {"name": call.name, "arguments": call.text, "made": None, "answer": answer, **facts}
