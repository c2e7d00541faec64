"""Anthropic's tool search on the wire: deferred tools, references to them and betas."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..values import Json
from .wire.base import Entry, replaced

_BETA_HEADER = "anthropic-beta"
_RESULT = "tool_search_tool_result"


def blocks_of(message: Json) -> list[Json]:
    """The blocks of a message or a result; none if its content is a string."""
    content = message.get("content")
    return content if isinstance(content, list) else []


def is_search_block(block: Json) -> bool:
    """Whether `block` is a search that the server ran, or its result."""
    kind = block.get("type")
    return kind == _RESULT or (kind == "server_tool_use" and is_search_tool(block.get("name")))


def is_search_tool(name: str | None) -> bool:
    return str(name).startswith("tool_search_tool")


def with_deferral(tools: list[Any], search: Json) -> list[Any]:
    """`tools` after the search tool, with `defer_loading` set. A deferred tool gives up its cache marker."""
    deferred = set(search["defer"])
    visible = [tool for tool in tools if tool.get("name") not in deferred]
    hidden = [{**tool, "defer_loading": True} for tool in tools if tool.get("name") in deferred]
    for tool in hidden:
        if (marker := tool.pop("cache_control", None)) and visible:
            visible[-1] = {**visible[-1], "cache_control": marker}
    return [*filter(None, [search["tool"]]), *visible, *hidden]


def with_referral(message: Json, entry: Entry, tools: list[str], rest: str) -> Json:
    """`message` with the result `entry` turned into references, which may not share a result with text."""
    assert entry.block is not None
    result = message["content"][entry.block]
    markers = {key: part[key] for part in blocks_of(result) for key in part.keys() & {"cache_control"}}
    references = [{"type": "tool_reference", "tool_name": name} for name in tools]
    content = replaced(message["content"], entry.block, {**result, **markers, "content": references})
    return {**message, "content": [*content, {"type": "text", "text": rest}] if rest else content}


def _references(block: Json) -> list[Json]:
    content = block.get("content")
    parts = content.get("tool_references") if isinstance(content, dict) else content
    return parts if isinstance(parts, list) else []


def referenced(block: Json) -> list[str]:
    """The tools that a result, or a search's result, refers to."""
    return [part["tool_name"] for part in _references(block) if part.get("type") == "tool_reference"]


def renamed(block: Json, rename: Callable[[str], str | None]) -> Json:
    """`block` with its references renamed, less those for which `rename` gives `None`."""
    if all(rename(name) == name for name in referenced(block)):
        return block
    parts = []
    for part in _references(block):
        if part.get("type") != "tool_reference":
            parts.append(part)
        elif name := rename(part["tool_name"]):
            parts.append({**part, "tool_name": name})
    if block["type"] == _RESULT:
        return {**block, "content": {**block["content"], "tool_references": parts}}
    return {**block, "content": parts or "Those tools are no longer available."}


def with_references(messages: list[Json], rename: Callable[[str], str | None]) -> list[Json]:
    """`messages` with every block `renamed`."""
    return [
        {**message, "content": [renamed(block, rename) for block in message["content"]]}
        if any(map(referenced, blocks_of(message)))
        else message
        for message in messages
    ]


def mended(messages: list[Json], declared: Sequence[str | None]) -> list[Json]:
    """`messages` without what the provider refuses: references to absent tools, and searches by one."""
    names, result = set(declared), []
    searches = [block for message in messages for block in blocks_of(message) if is_search_block(block)]
    asked = {block["id"] for block in searches if block["type"] != _RESULT and block["name"] in names}
    answered = asked.intersection(block.get("tool_use_id") for block in searches)
    for at, message in enumerate(with_references(messages, lambda name: name if name in names else None)):
        # A search made beside a client's call is answered only in the next response.
        valid = asked if at >= len(messages) - 2 else answered
        content = [
            block
            for block in blocks_of(message)
            if not is_search_block(block) or block.get("tool_use_id", block.get("id")) in valid
        ]
        is_whole = len(content) == len(blocks_of(message))
        result.append(message if is_whole else {**message, "content": content or "(search left out)"})
    return result


def betas_of(request: Json, defaults: Sequence[str] | None) -> list[str] | None:
    """The betas that `request` would carry: its own, which replace the client's `defaults`."""
    if isinstance(request.get("betas"), list):
        return list(request["betas"])
    for name, value in (request.get("extra_headers") or {}).items():
        if name.lower() == _BETA_HEADER:
            return [beta.strip() for beta in value.split(",") if beta.strip()]
    return None if defaults is None else list(defaults)


def with_betas(request: Json, betas: list[str]) -> Json:
    """`request`, as the arguments of Anthropic's SDK, with exactly these betas."""
    if isinstance(request.get("betas"), list):
        return {**request, "betas": betas}
    headers = {
        name: value
        for name, value in (request.get("extra_headers") or {}).items()
        if name.lower() != _BETA_HEADER
    }
    return {**request, "extra_headers": {**headers, _BETA_HEADER: ",".join(betas)}}
