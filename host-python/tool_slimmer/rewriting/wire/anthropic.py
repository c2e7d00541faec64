"""Anthropic Messages."""

from __future__ import annotations

from typing import Any

from ...values import Json
from ..call import Call
from .base import with_text
from .blocks import BlockWire


class Anthropic(BlockWire):
    name = "anthropic"

    def tool(self, name: str, description: str, parameters: Json) -> Json:
        return {"name": name, "description": description, "input_schema": parameters}

    def call(self, block: Json) -> Call | None:
        return (
            Call(block["id"], block["name"], block.get("input") or {})
            if block.get("type") == "tool_use"
            else None
        )

    def with_call(self, block: Json, call: Call) -> Json:
        return {**block, "name": call.name, "input": call.arguments}

    def result(self, block: Json) -> tuple[str, Any] | None:
        return (block["tool_use_id"], block.get("content")) if block.get("type") == "tool_result" else None

    def append_to_result(self, block: Json, text: str) -> Json:
        return {**block, "content": with_text(block.get("content"), text, self.blank)}

    def is_signed(self, block: Json) -> bool:
        kind = block.get("type")
        return kind == "redacted_thinking" or (kind == "thinking" and bool(block.get("signature")))
