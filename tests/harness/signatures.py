"""Thinking signatures that bind a block to everything the model had seen when it wrote it.

A signature has two halves. The first digests the system prompt, the tools in view, the earlier blocks other
than thinking, and the block's own text. The second names the thinking block before it. That half is checked
only when an earlier one is replayed, so thinking can be dropped from the front but not from the middle.
"""

from __future__ import annotations

import hashlib

from .request import Block, Request, compact, unmarked


def sign(request: Request, earlier: list[Block], text: str) -> str:
    """The signature for thinking `text` that follows the blocks `earlier`."""
    loaded = {name for block in earlier for name in block.references}
    digest = hashlib.sha256(compact(text))
    for tool in request.tools:
        if not tool.get("defer_loading") or tool["name"] in loaded:
            definition = {**unmarked(tool), "defer_loading": bool(tool.get("defer_loading"))}
            digest.update(compact(definition, sort_keys=True))
    for block in request.system_blocks + earlier:
        if not block.is_thinking:
            digest.update(block.key())
    signatures = [block.content.get("signature", "") for block in earlier if block.is_thinking]
    return f"{digest.hexdigest()[:32]}.{signatures[-1][:32] if signatures else ''}"


def first_invalid(request: Request) -> int | None:
    """The index in `request.blocks` of the first thinking block whose signature no longer holds."""
    for index, block in enumerate(request.blocks):
        if block.content.get("type") == "thinking":
            # With no earlier thinking the expected value ends at the dot, and any second half passes.
            expected = sign(request, request.blocks[:index], block.content["thinking"])
            if not block.content.get("signature", "").startswith(expected):
                return index
    return None
