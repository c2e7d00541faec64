"""The requests that real providers refuse. A rule's function name is the name that tests expect."""

from __future__ import annotations

import itertools
from collections import Counter
from typing import Any

from . import additions as added
from . import histories
from .formats.anthropic import search_tool
from .formats.responses import input_of
from .ids import is_sealed
from .request import Rejection, Request
from .signatures import first_invalid

MAX_CHAT_TOOLS = 128
MAX_CACHE_MARKERS = 4
#: Gemini takes this in place of a signature. Gemini CLI sends it for every call of a resumed conversation.
NO_SIGNATURE = "skip_thought_signature_validator"


def tool_search_unsupported(request: Request) -> str | None:
    """Any part of tool search, on an endpoint that lacks it."""
    if tool := search_tool(request):
        return f"tools: Input tag '{tool['type']}' does not match any of the expected tags"
    if any("defer_loading" in tool for tool in request.tools):
        return "tools: defer_loading: Extra inputs are not permitted"
    if any(item.references or item.kind == "search" for item in request.messages):
        return "messages: tool_reference blocks are not supported"
    betas = request.headers.get("anthropic-beta", "")
    if "advanced-tool-use" in betas or "tool-search-tool" in betas:
        return f"Unexpected value(s) `{betas}` for the `anthropic-beta` header"
    return None


def too_many_tools(request: Request) -> str | None:
    """More tools than chat completions takes, for OpenAI's models and any that is named as capped."""
    is_capped = request.mode == "chat_completions" and request.model.startswith(("gpt-", "capped"))
    if is_capped and len(request.tools) > MAX_CHAT_TOOLS:
        return f"Invalid 'tools': array too long. The maximum is {MAX_CHAT_TOOLS}, got {len(request.tools)}."
    return None


def object_without_required(request: Request) -> str | None:
    """An object schema with no `required` list, on Kimi."""
    lacking = "kimi" in request.model and any(
        "required" not in each for each in _objects_in(request.tools + request.added)
    )
    return "tools.function.parameters is not a valid moonshot flavored json schema" if lacking else None


def object_without_properties(request: Request) -> str | None:
    """An object schema that names no property, on Gemini. `parametersJsonSchema` may hold one."""
    tools = [tool for tool in request.tools if "parametersJsonSchema" not in tool]
    lacking = "gemini" in request.model and not all(each.get("properties") for each in _objects_in(tools))
    return "parameters.properties: should be non-empty for OBJECT type" if lacking else None


def empty_tools(request: Request) -> str | None:
    """A tool list that is present but empty."""
    present = "toolConfig" in request.body or request.body.get("tools") is not None
    return "tools must hold at least one tool" if present and not request.tools else None


def duplicate_tools(request: Request) -> str | None:
    """Two tools with one name."""
    repeated = [name for name, count in Counter(request.tool_names).items() if count > 1]
    return f"tool names must be unique: {repeated}" if repeated else None


def tool_choice_without_tools(request: Request) -> str | None:
    """A tool choice, other than none, with nothing to choose from."""
    if not request.tools + request.added and _tool_choice(request) not in (None, "none", {"type": "none"}):
        return "tool_choice is only allowed when tools are given"
    return None


def tool_choice_absent(request: Request) -> str | None:
    """A tool choice that names an undeclared tool."""
    absent = [name for name in _names_in(_tool_choice(request)) if name not in request.tool_names]
    return f"tool_choice names {absent}, which is not in tools" if absent else None


def too_many_cache_markers(request: Request) -> str | None:
    """A fifth cache marker."""
    body = request.body
    if request.mode == "bedrock_converse":
        lists = [body.get("system", []), body.get("toolConfig", {}).get("tools", [])]
        lists += [message["content"] for message in body["messages"]]
        count = sum("cachePoint" in block for blocks in lists for block in blocks)
    else:
        count = sum("cache_control" in holder for holder in [body, *request.tools, *request.added])
        count += sum(block.marked for block in request.system_blocks + request.blocks)
    if count > MAX_CACHE_MARKERS:
        return f"A maximum of {MAX_CACHE_MARKERS} blocks with cache_control may be provided. Found {count}."
    return None


def result_for_server_tool(request: Request) -> str | None:
    """A client's answer to a search that the server ran."""
    ids = [result.id for result in request.results if result.id.startswith("srvtoolu_")]
    return f"tool_result blocks cannot answer server tool calls: {ids}" if ids else None


def result_without_call(request: Request) -> str | None:
    """A result that answers no open call, or a search result without its search."""
    waiting: set[str] = {
        b.content["id"] for b in request.blocks if b.content.get("type") == "server_tool_use"
    }
    for item in request.messages:
        if item.kind == "call":
            waiting.add(item.id)
        elif item.kind in ("result", "search"):
            if item.id not in waiting:
                return f"the result for {item.id} has no matching call before it"
            waiting.remove(item.id)
    return None


def call_without_result(request: Request) -> str | None:
    """A call still unanswered when the conversation moves on or ends."""
    waiting: set[str] = set()
    answering = False
    for item in request.messages:
        if item.kind == "result":
            waiting.discard(item.id)
            answering = bool(waiting)
        elif waiting and (answering or item.kind in ("user", "system")):
            break
        elif item.kind == "call":
            waiting.add(item.id)
    return f"calls {sorted(waiting)} are not directly followed by their results" if waiting else None


def tool_history_without_config(request: Request) -> str | None:
    """Converse history that uses tools, in a request that declares none."""
    if request.mode == "bedrock_converse" and request.calls and "toolConfig" not in request.body:
        return "toolConfig must be defined when messages hold toolUse or toolResult blocks"
    return None


def all_tools_deferred(request: Request) -> str | None:
    """No tool left in view."""
    return "at least one tool must not be deferred" if request.tools and not request.visible_tools else None


def deferred_cache_marker(request: Request) -> str | None:
    """A cache marker on a deferred tool."""
    names = [tool["name"] for tool in request.tools if tool.get("defer_loading") and "cache_control" in tool]
    return f"{names} cannot have both defer_loading and cache_control" if names else None


def dangling_tool_reference(request: Request) -> str | None:
    """A reference to an undeclared tool."""
    absent = {name for item in request.messages for name in item.references} - set(request.tool_names)
    return f"tool_reference {sorted(absent)} not found in tools" if absent else None


def reference_beside_text(request: Request) -> str | None:
    """A result with both references and text, which Anthropic does not promise to take."""
    mixed = [result.id for result in request.results if result.references and result.text]
    return f"tool_result {mixed} mixes tool_reference blocks with other content" if mixed else None


def search_without_its_tool(request: Request) -> str | None:
    """A server-side search in the history, by a tool that is no longer declared."""
    used = {b.content["name"] for b in request.blocks if b.content.get("type") == "server_tool_use"}
    absent = used - set(request.tool_names)
    return f"server_tool_use names {sorted(absent)}, which is not in tools" if absent else None


def thinking_signature(request: Request) -> str | None:
    """Signed thinking replayed after something before it changed."""
    index = first_invalid(request) if request.mode == "anthropic_messages" else None
    return None if index is None else f"block {index}: Invalid `signature` in `thinking` block"


def thought_signature(request: Request) -> str | None:
    """A signature that Gemini did not make, or none on the first call of a step in the current turn."""
    if request.mode != "gemini":
        return None
    unsigned, is_first = None, True
    for role, part, _ in request.blocks:
        signature = part.get("thoughtSignature", NO_SIGNATURE)
        if signature != NO_SIGNATURE and not is_sealed(signature):
            return "Corrupted thought signature."
        if "functionCall" in part:
            if is_first and "thoughtSignature" not in part:
                unsigned = part["functionCall"]["name"]
            is_first = False
        elif role == "user":
            unsigned, is_first = None if "text" in part else unsigned, True
    return unsigned and f"Function call {unsigned} is missing a thought_signature."


def reasoning_without_its_item(request: Request) -> str | None:
    """A reasoning item without the item that followed it. Both ids end alike, if the second is sent."""
    for item, following in itertools.pairwise([*_items(request), {}]):
        if item.get("type") == "reasoning" and "id" in item:
            is_models = following.get("role") == "assistant" or following.get("type") == "function_call"
            is_stripped = is_models and "id" not in following and "encrypted_content" in item
            if _ending(following) != _ending(item) and not is_stripped:
                return f"Item '{item['id']}' of type 'reasoning' lacks its required following item."
    return None


def item_without_its_reasoning(request: Request) -> str | None:
    """The id of an item that followed a reasoning item, which is not there."""
    for before, item in itertools.pairwise([{}, *_items(request)]):
        if item.get("type") != "reasoning" and is_sealed(_ending(item)) and _ending(before) != _ending(item):
            return f"Item '{item['id']}' was provided without its required 'reasoning' item."
    return None


RULES = (
    too_many_tools,
    empty_tools,
    duplicate_tools,
    object_without_required,
    object_without_properties,
    tool_choice_without_tools,
    tool_choice_absent,
    too_many_cache_markers,
    result_for_server_tool,
    result_without_call,
    call_without_result,
    tool_history_without_config,
    all_tools_deferred,
    deferred_cache_marker,
    dangling_tool_reference,
    reference_beside_text,
    search_without_its_tool,
    thinking_signature,
    thought_signature,
    reasoning_without_its_item,
    item_without_its_reasoning,
    *added.RULES,
)
RULE_NAMES = {
    "malformed",
    *histories.RULE_NAMES,
    *(rule.__name__ for rule in (tool_search_unsupported, added.additions_unsupported, *RULES)),
}


def first_broken(request: Request, *, tool_search: bool, additions: bool) -> Rejection | None:
    """The first rule that the request breaks."""
    features = {tool_search_unsupported: tool_search, added.additions_unsupported: additions}
    for rule in (*(rule for rule, is_supported in features.items() if not is_supported), *RULES):
        if message := rule(request):
            return Rejection(rule.__name__, message)
    return None


def _items(request: Request) -> list[dict[str, Any]]:
    return input_of(request.context) if request.mode == "codex_responses" else []


def _ending(item: dict[str, Any]) -> str:
    return (item.get("id") or "").partition("_")[2]


def _objects_in(value: Any) -> list[dict[str, Any]]:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    own = [value] if isinstance(value, dict) and value.get("type") == "object" else []
    return own + [each for part in parts for each in _objects_in(part)]


def _tool_choice(request: Request) -> Any:
    return request.body.get("tool_choice") or request.body.get("toolConfig", {}).get("toolChoice")


def _names_in(choice: Any) -> list[str]:
    """Every format nests a chosen tool differently, but always under the key `name`."""
    if isinstance(choice, dict):
        return [choice["name"]] if "name" in choice else _names_in(list(choice.values()))
    return [name for inner in choice for name in _names_in(inner)] if isinstance(choice, list) else []
