"""What the next chat on a platform would tell the component, for every report that looks ahead."""

from __future__ import annotations

import re
from dataclasses import replace

from ..hermes_api import FORMATS
from ..hermes_api.prompt_cache import cache_ttl
from ..live import servers
from ..storage.home import Home
from ..storage.inputs import Tools
from ..values import Json
from .common import hermes_config, mapping
from .decisions import latest_events
from .index import find_tools


def next_tools(home: Home, platform: str, *, ask_hermes: bool = True) -> Tools:
    """Its tools, with the MCP servers in the states that they have now."""
    tools = find_tools(home, platform, ask_hermes=ask_hermes)
    if not tools.facts or not (listed := servers.list_servers(home, platform or "cli")):
        return tools
    now = {**mapping(tools.facts.get("servers")), **servers.as_event(listed)}
    return replace(tools, facts={**tools.facts, "servers": now})


def next_model(home: Home, platform: str) -> Json:
    """Its `format`, `model`, `cache_ttl` and `endpoint`: the latest request's, or else the config's."""
    config = hermes_config(home)
    written = mapping(config.get("model")) or {"default": config.get("model")}
    model = str(written.get("default") or written.get("model") or "")
    provider, ttl = written.get("provider"), cache_ttl(config, model, platform)
    api_mode = written.get("api_mode") or ("anthropic_messages" if provider == "anthropic" else "")
    if latest := next((each for each in latest_events(home, 200) if each.platform == platform), None):
        model, ttl = latest.model or model, latest.metrics.get("cache_ttl")
        provider, api_mode = latest.context.get("provider"), latest.context.get("api_mode")
    elif "claude" in model.lower():
        ttl = ttl or "5m"
    # Only the host, since the rest may hold a key.
    url = re.sub(r"(?s)//(?:[^/]*@)?([^/?#]*).*", r"//\1", str(written.get("base_url") or ""))
    return {
        "format": FORMATS.get(str(api_mode), "chat"),
        "model": model,
        "cache_ttl": ttl,
        "endpoint": {"url": url, "model": model, "betas": []} if url or provider == "anthropic" else None,
    }
