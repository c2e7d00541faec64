"""The private parts of Hermes that the plugin reads. Each is detected, and its absence is survivable."""

from __future__ import annotations

import json
import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from types import FrameType
from typing import Any

from ..errors import describe
from ..lru import LruCache
from . import ROUTER_TASK, parts

logger = logging.getLogger("tool_slimmer")

_converted: LruCache[object, tuple[list[Any], list[Any]]] = LruCache(8)
_warned: set[str] = set()
_thread = threading.local()
#: The URLs and models whose server could not make a grammar of a schema's `pattern` or `format`.
_patternless: set[tuple[str, str]] = set()


def calling_agent() -> Any:
    """The agent whose request is passing through on this thread, or `None`."""
    if hasattr(_thread, "agent"):
        return _thread.agent
    frame: FrameType | None = sys._getframe(1)
    while frame:
        for name in {"agent", "self"}.intersection((*frame.f_code.co_varnames, *frame.f_code.co_cellvars)):
            if hasattr(found := frame.f_locals.get(name), "valid_tool_names"):
                return found
        frame = frame.f_back
    return None


@contextmanager
def same_agent() -> Iterator[None]:
    """Search the stack for it once, and not again until the block ends."""
    _thread.agent = calling_agent()
    try:
        yield
    finally:
        del _thread.agent


def default_betas() -> list[str] | None:
    """The betas that the calling agent's Anthropic client sends, or `None` if they cannot be read."""
    try:
        header = calling_agent()._anthropic_client.default_headers.get("anthropic-beta", "")
        return [beta.strip() for beta in header.split(",") if beta.strip()]
    except (AttributeError, TypeError):
        return None


def branched_from(session_id: str) -> str | None:
    """The session of which `/branch` made this one a copy."""
    with suppress(Exception):
        config = calling_agent()._session_db.get_session(session_id)["model_config"]
        return str(json.loads(config)["_branched_from"])
    return None


def parent_session() -> str:
    """The session that started the calling subagent; empty if that cannot be read."""
    return str(getattr(calling_agent(), "_parent_session_id", None) or "")


def compaction_threshold() -> int | None:
    """The tokens of a prompt at which the calling agent compacts its conversation."""
    with suppress(AttributeError, TypeError):
        return int(calling_agent().context_compressor.threshold_tokens)
    return None


def preloaded_skills() -> str:
    """The skills that `--skills` put in the calling agent's system prompt."""
    prompt = getattr(calling_agent(), "ephemeral_system_prompt", None)
    return str(prompt or "").partition('" skill preloaded. ')[2]


def is_background_review() -> bool:
    """Whether this thread runs the review that Hermes makes of a conversation after a turn."""
    return threading.current_thread().name == "bg-review"


def warn_once(message: str) -> None:
    if message not in _warned:
        _warned.add(message)
        logger.warning("tool-slimmer: %s", message)


def lacks_skills() -> bool:
    """Whether the calling agent's system prompt is known to list no skill."""
    prompt = getattr(calling_agent(), "_cached_system_prompt", None)
    return isinstance(prompt, str) and "<available_skills>" not in prompt


def is_unattended() -> bool:
    """Whether the calling agent is known to have nobody whom it could ask a question."""
    return getattr(calling_agent(), "clarify_callback", True) is None


def is_narrowed(platform: str) -> bool:
    """Whether the calling agent was denied tools that its platform usually has, as by `--toolsets`."""
    if platform == "subagent":
        return True
    with suppress(Exception):
        from hermes_cli.config import load_config
        from hermes_cli.tools_config import _get_platform_tools

        tools_of = parts.find("resolve_toolset")
        if (enabled := calling_agent().enabled_toolsets) is not None:
            usual = _get_platform_tools(load_config(), platform or "cli")
            return not set().union(*map(tools_of, usual)) <= set().union(*map(tools_of, enabled))
    return False


def ask_auxiliary_model(question: dict[str, Any], settings: dict[str, Any]) -> str:
    """The router's `Classifier` on the model that Hermes uses for side jobs."""
    from agent.auxiliary_client import call_llm

    response = call_llm(
        task=ROUTER_TASK,
        model=settings["model"] or None,
        messages=question["messages"],
        max_tokens=question["max_tokens"],
        temperature=0,
        timeout=settings["timeout_seconds"],
    )
    return response.choices[0].message.content or ""


def deferred_tools() -> list[Any] | None:
    """The tools behind Hermes's tool search that the calling agent may use, in its wire format.

    `None` if they cannot be read.
    """
    try:
        return _deferred_tools(calling_agent())
    except Exception as error:
        warn_once(f"leaving Hermes's tool search in place; its catalog is unreadable: {describe(error)}")
        return None


def mends_deferred_tools(error: BaseException) -> bool:
    """Whether `error` is llama.cpp's refusal of a pattern, which the deferred tools will lack from now on.

    Hermes has the same remedy, but applies it only to the tools that it lists itself.
    """
    with suppress(Exception):
        from agent.error_classifier import classify_api_error

        agent = calling_agent()
        reason = classify_api_error(error.__cause__ or error).reason.name
        is_new = (endpoint := (agent.base_url, agent.model)) not in _patternless
        if reason == "llama_cpp_grammar_pattern" and is_new and "tool_call" in agent.valid_tool_names:
            _patternless.add(endpoint)
            return True
    return False


def _fitted(agent: Any, tools: list[Any]) -> list[Any]:
    """`tools` as Hermes would list them. It mends schemas for the providers that refuse some."""
    with suppress(ImportError):
        from agent.moonshot_schema import is_moonshot_model, sanitize_moonshot_tools

        if agent.api_mode == "chat_completions" and is_moonshot_model(agent.model):
            tools = sanitize_moonshot_tools(tools)
    is_xai = agent.provider in ("xai", "xai-oauth") or "//api.x.ai" in str(agent.base_url)
    if is_xai or (agent.base_url, agent.model) in _patternless:
        with suppress(ImportError):
            from tools.schema_sanitizer import strip_pattern_and_format, strip_slash_enum

            tools, _ = strip_pattern_and_format(deepcopy(tools))
            tools = strip_slash_enum(tools)[0] if is_xai else tools
    return list(agent._get_transport().convert_tools(tools) or ())


def _deferred_tools(agent: Any) -> list[Any]:
    from tools.tool_search import is_deferrable_tool_name

    everything = _definitions(agent, skip_tool_search_assembly=True)
    scope = repr((agent.enabled_toolsets, agent.disabled_toolsets))
    endpoint = (agent.base_url, agent.model)
    key = (scope, agent.api_mode, endpoint, endpoint in _patternless, frozenset(agent.valid_tool_names))
    known = _converted.get(key)
    if known is None or known[0] != everything:
        # Hermes after 0.19 defers some of its own tools too.
        listed = {tool["function"]["name"] for tool in _definitions(agent)}
        named = ((tool["function"]["name"], tool) for tool in everything)
        deferred = [tool for name, tool in named if name not in listed or is_deferrable_tool_name(name)]
        known = _converted.put(key, (everything, _fitted(agent, deferred)))
    return known[1]


def _definitions(agent: Any, **options: bool) -> list[Any]:
    import model_tools

    # The call overwrites a global from which `execute_code` learns the session's tools.
    resolved = getattr(model_tools, "_last_resolved_tool_names", None)
    scope = (agent.enabled_toolsets, agent.disabled_toolsets)
    definitions: list[Any] = model_tools.get_tool_definitions(*scope, quiet_mode=True, **options)
    if resolved is not None:
        model_tools._last_resolved_tool_names = resolved
    return definitions
