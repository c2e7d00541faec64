"""Has Hermes define its tools. Their checks may install packages, so only `listing_process` calls this."""

from __future__ import annotations

import inspect
from contextlib import suppress
from functools import partial

from ..binding.documents import dumps, encode
from ..storage.inputs import Tools
from ..tool_lists import name_in, names_of
from .registry import toolset_of


def tools(platform: str) -> Tools:
    """Those that Hermes would list on `platform`, and then those behind its own search."""
    from hermes_cli.config import load_config
    from hermes_cli.tools_config import _get_platform_tools
    from model_tools import get_tool_definitions

    config = load_config()
    enabled = sorted(_get_platform_tools(config, platform))
    disabled = (config.get("agent") or {}).get("disabled_toolsets") or None
    unhidden = "skip_tool_search_assembly"
    options = {unhidden: True} if unhidden in inspect.signature(get_tool_definitions).parameters else {}
    define = partial(get_tool_definitions, enabled, disabled, quiet_mode=True)
    listed, whole = list(define()), list(define(**options))

    names = set(names_of(listed))
    schemas = sorted(whole, key=lambda tool: name_in(tool) not in names)
    facts = {"deferred_from": sum(name_in(tool) in names for tool in whole)}
    with suppress(ImportError):
        from agent.prompt_builder import build_skills_system_prompt

        facts["no_skills"] = "<available_skills>" not in build_skills_system_prompt()
    facts.update({"baseline_bytes": len(encode(dumps(listed)))} if listed != whole else {})
    return Tools(schemas, {name: toolset_of(name) for name in names_of(whole) if name}, "hermes", facts)
