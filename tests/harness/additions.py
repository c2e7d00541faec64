"""What Anthropic, OpenAI and Kimi refuse of tools that are added in the middle of a conversation."""

from __future__ import annotations

import re
from typing import Any

from .request import Request

BETA = "inline-tools-2026-09-15"

#: For each API mode, a model that takes additions.
NATIVE_MODELS = {
    "anthropic_messages": "claude-opus-5",
    "codex_responses": "gpt-5.6",
    "chat_completions": "kimi-k3",
}

_MODELS = {
    "anthropic_messages": r"opus-4-8|(opus|fable|mythos)-5|(sonnet|haiku)-5-5",
    "codex_responses": r"",
    "chat_completions": r"kimi-k3",
}
_SCHEMA_KEYS = {
    "anthropic_messages": "input_schema",
    "codex_responses": "parameters",
    "chat_completions": "function",
}


def additions_unsupported(request: Request) -> str | None:
    """An addition or its beta, on an endpoint that lacks them."""
    if BETA in request.headers.get("anthropic-beta", ""):
        return f"Unexpected value(s) `{BETA}` for the `anthropic-beta` header"
    return "Extra inputs are not permitted" if request.added else None


def addition_for_other_model(request: Request) -> str | None:
    """An addition for a model that takes none."""
    is_refused = request.added and not re.search(_MODELS[request.mode], request.model)
    return f"{request.model} does not support tools in messages" if is_refused else None


def addition_without_beta(request: Request) -> str | None:
    """A definition in a message to Anthropic, without the beta that allows it."""
    betas = request.headers.get("anthropic-beta", "").replace(" ", "").split(",")
    is_refused = request.added and request.mode == "anthropic_messages" and BETA not in betas
    return f"tool_definition requires the beta {BETA}" if is_refused else None


def malformed_addition(request: Request) -> str | None:
    """A carrier or a definition that is not in its provider's shape."""
    for _, carrier in _carriers(request):
        if request.mode == "anthropic_messages":
            is_right = carrier["role"] == "system"
        elif request.mode == "codex_responses":
            is_right = carrier.get("role") == "developer" and carrier["tools"]
        else:
            is_right = carrier["role"] == "system" and carrier["tools"] and "content" not in carrier
        if not is_right:
            return f"a message of role {carrier.get('role')} with the keys {[*carrier]} cannot add tools"
    functions = [tool for tool in request.added if tool.get("type") not in ("namespace", "custom")]
    lacking = [tool for tool in functions if _SCHEMA_KEYS[request.mode] not in tool]
    return f"an added tool lacks {_SCHEMA_KEYS[request.mode]}" if lacking else None


def misplaced_addition(request: Request) -> str | None:
    """An addition to Anthropic that is not between a user's message and an assistant's, or the end."""
    if request.mode != "anthropic_messages":
        return None
    roles = [message["role"] for message in request.body["messages"]]
    for at, _ in _carriers(request):
        before, after = ([role for role in part if role != "system"] for part in (roles[:at], roles[at:]))
        if before[-1:] != ["user"] or after[:1] == ["user"]:
            return f"messages.{at}: role 'system' must follow a user's message and precede an assistant's"
    return None


def addition_name_conflict(request: Request) -> str | None:
    """A tool that is both in the list and added. No provider promises to take that."""
    both = sorted(set(request.added_names) & set(request.tool_names))
    return f"tool_name_conflict: {both}" if both else None


RULES = (
    addition_for_other_model,
    malformed_addition,
    misplaced_addition,
    addition_without_beta,
    addition_name_conflict,
)


def _carriers(request: Request) -> list[tuple[int, dict[str, Any]]]:
    """The messages that add tools, with their places."""

    def adds(message: dict[str, Any]) -> bool:
        if request.mode == "anthropic_messages":
            blocks = message["content"] if isinstance(message["content"], list) else []
            return any("definition" in block.get("tool", ()) for block in blocks)
        return "tools" in message and message.get("type") != "tool_search_output"

    messages = request.body.get("input" if request.mode == "codex_responses" else "messages")
    return [
        (at, each) for at, each in enumerate(messages if isinstance(messages, list) else ()) if adds(each)
    ]
