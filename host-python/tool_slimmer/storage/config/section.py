"""Finds our part of a config, and the settings that have been put beside it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from typing import Any

from ...values import Json

SECTION = "tool_slimmer"

EXCLUSION_LISTS = ("disabled_tools", "always_exclude", "disabled_toolsets", "disabled_servers")
EXCLUSIONS = (*EXCLUSION_LISTS, "include_mcp_tools", "include_native_tools")

#: The keys of our section, for when the component cannot be asked. A test keeps the two equal.
KEYS = frozenset(EXCLUSIONS) | {
    *("enabled", "mode", "delivery", "native_hosts", "dry_run", "fail_open", "log_decisions", "profiles"),
    *("always_include", "ambient_tools", "keep_core_tools", "top_k", "min_score", "min_total_tools"),
    *("min_estimated_reduction_percent", "aliases", "hints", "learning", "budgets", "lookup_cost", "prices"),
    *("max_chat_tools", "skill_tools", "semantic", "never_defer", "anthropic", "router", "two_pass"),
    "agents",
}

#: Keys by which Hermes's config is known: those that it writes itself, and others that we read.
_WRITTEN_BY_HERMES = {"model", "_config_version"}
_OF_HERMES = _WRITTEN_BY_HERMES | {"plugins", "agent", "mcp_servers", "tools", "toolsets"}


def canonical(key: object) -> str:
    """A key as the component spells it."""
    return str(key).strip().lower().replace("-", "_").replace(" ", "_")


def key_in(mapping: Mapping[str, Any], key: str) -> str:
    """`key` as `mapping` spells it."""
    return key if key in mapping else next((k for k in mapping if canonical(k) == canonical(key)), key)


def section_of(config: Json) -> Any:
    """Our part of `config`. A file of our settings alone needs no section."""
    if (key := key_in(config, SECTION)) in config:
        return config[key]
    keys = set(map(canonical, config))
    return config if "mode" in keys or (keys & KEYS and not keys & _WRITTEN_BY_HERMES) else {}


def is_foreign(config: Json) -> bool:
    """Whether `config` has keys, but is neither our settings nor Hermes's."""
    return bool(config) and not set(map(canonical, config)) & {SECTION, *KEYS, *_OF_HERMES}


def misplaced(config: Json) -> Iterator[str]:
    """What looks like our settings in `config` but is not in their place, each with its cure."""
    own, is_flat = key_in(config, SECTION), section_of(config) is config
    for key, value in config.items():
        name = canonical(key)
        if key == own or (is_flat and name in KEYS):
            continue
        if name == SECTION:
            yield f"the section {key} is ignored, since there is also {own}; merge the two"
        elif "slim" in name or SequenceMatcher(None, name, SECTION).ratio() > 0.8:
            yield f"the section {key} is ignored; did you mean {SECTION}?"
        elif name in KEYS:
            yield f"{key} is outside the section {SECTION}; move it under `{SECTION}:`"
        elif own not in config and name != "mcp_servers" and (inner := _buried(value)):
            yield f"{key}.{inner} is ignored; move it under a `{SECTION}:` that is not indented"


def _buried(value: object, depth: int = 4) -> str:
    """The path to a section or an exclusion of ours inside `value`. `disabled_toolsets` is Hermes's too."""
    for key, item in value.items() if depth and isinstance(value, dict) else ():
        name = canonical(key)
        has_settings = isinstance(item, dict) and KEYS.intersection(map(canonical, item)) - {"enabled"}
        if (name == SECTION and has_settings) or (name in EXCLUSIONS and name != "disabled_toolsets"):
            return str(key)
        if inner := _buried(item, depth - 1):
            return f"{key}.{inner}"
    return ""
