"""Keeps the searches that Anthropic's server ran, for frameworks that drop them from the history.

Signed thinking is bound to the blocks before it, so they must go back exactly where they stood, even if the
framework has since joined the texts and moved the thinking first. A layout has one slot for each block of
a response: a search block itself, `thinking`, `tool_use`, or a text's length and outer white space.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..values import Json
from .search import blocks_of, is_search_block, renamed
from .wire.base import as_dict

#: SDKs add further keys to a response's blocks, which the API refuses in a request.
_KEYS = ("type", "id", "name", "input", "tool_use_id", "content")


def key_of(call_ids: list[str], anchor: str) -> str:
    """What a response is filed under: its first call, or else the item that it answers."""
    return f"layout {call_ids[0] if call_ids else anchor}"


def layout_of(response: Any, plain_name: Callable[[str], str]) -> list[Json] | None:
    """The layout of `response`, if it holds a search."""
    content = response.get("content") if isinstance(response, dict) else getattr(response, "content", None)
    blocks = [as_dict(block) for block in content or ()]
    if not any(map(is_search_block, blocks)):
        return None

    def slot(block: Json) -> Json:
        if is_search_block(block):
            return renamed({key: block[key] for key in _KEYS if key in block}, plain_name)
        if block["type"] != "text":
            return {"type": _kind(block)}
        words = block["text"].strip()
        before, _, after = block["text"].partition(words) if words else (block["text"], "", "")
        return {"type": "text", "before": before, "length": len(words), "after": after}

    return [slot(block) for block in blocks]


def restored(message: Json, layout: list[Json]) -> Json:
    """The assistant's `message` with its blocks as in `layout`."""
    content = message.get("content")
    given = [{"type": "text", "text": content}] if isinstance(content, str) else blocks_of(message)
    if any(map(is_search_block, given)):
        return message
    pools: dict[str, list[Json]] = {}
    marker = None
    for block in given:
        pools.setdefault(_kind(block), []).append(block := dict(block))
        marker = block.pop("cache_control", marker)
    texts = _cut(pools.get("text", []), [slot for slot in layout if slot["type"] == "text"])
    if texts is None:
        # The framework has reworded the text, so thinking that followed it would be refused.
        pools.pop("thinking", None)
    else:
        pools["text"] = texts

    blocks = []
    for slot in layout:
        if is_search_block(slot):
            blocks.append(slot)
        elif pools.get(slot["type"]):
            blocks.append(pools[slot["type"]].pop(0))
    blocks += [block for pool in pools.values() for block in pool]
    # Providers refuse a blank text.
    blocks = [block for block in blocks if block["type"] != "text" or block["text"].strip()]
    if marker:
        last = max(at for at, block in enumerate(blocks) if _kind(block) != "thinking")
        blocks[last] = {**blocks[last], "cache_control": marker}
    return {**message, "content": blocks}


def _kind(block: Json) -> str:
    return str(block["type"]).removeprefix("redacted_")


def _cut(blocks: list[Json], slots: list[Json]) -> list[Json] | None:
    """The text of `blocks` cut into one block a slot, or `None` if it no longer fits them."""
    rest = "\n".join(block["text"] for block in blocks)
    pieces = []
    for at, slot in enumerate(slots):
        rest = rest.lstrip()
        words, rest = rest[: slot["length"]], rest[slot["length"] :]
        if len(words) < slot["length"]:
            return None
        block = blocks[at] if len(blocks) == len(slots) else {"type": "text"}
        pieces.append({**block, "text": slot["before"] + words + slot["after"]})
    return None if rest.strip() else pieces
