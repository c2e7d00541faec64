"""The keys of Hermes's config, outside our section, that ask for Anthropic's tool search."""

from __future__ import annotations

from typing import Any

from ...values import as_boolean


def with_hermes_keys(section: Any, config: dict[str, Any]) -> Any:
    """Our `section` with `agent.tool_search` and the servers' `defer_loading` keys of `config` merged in.

    `agent.tool_search.enabled` sets the mode; for every other key our own section has the last word.
    Values are left for the component to check.
    """
    search = _at(config, "agent", "tool_search")
    anthropic = {key: value for key, value in _mapping(search).items() if key != "enabled"}
    deferrals = {}
    for server, entry in _mapping(config.get("mcp_servers")).items():
        deferrals[str(server)] = _at(entry, "defer_loading")
        for tool, override in _mapping(_at(entry, "tool_overrides")).items():
            deferrals[f"{server}/{tool}"] = _at(override, "defer_loading")
    deferrals = {name: value for name, value in deferrals.items() if value is not None}
    enabled = as_boolean(_at(search, "enabled") if isinstance(search, dict) else search)

    own = _at(section, "anthropic")
    parts = (section, own, _at(own, "defer_loading"))
    if not (enabled or anthropic or deferrals) or not all(isinstance(part, dict | None) for part in parts):
        return section
    deferrals = {**_mapping(anthropic.get("defer_loading")), **deferrals, **_mapping(parts[2])}
    merged = {**_mapping(section), "anthropic": {**anthropic, **_mapping(own), "defer_loading": deferrals}}
    return {**merged, "mode": "anthropic_tool_search"} if enabled else merged


def _mapping(value: object) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def _at(value: object, *path: str) -> Any:
    for key in path:
        value = _mapping(value).get(key)
    return value
