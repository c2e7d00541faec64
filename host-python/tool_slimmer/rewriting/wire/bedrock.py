"""Amazon Bedrock Converse."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from ...values import Json
from ..call import Call
from .base import name_in, with_text
from .blocks import BlockWire


class Bedrock(BlockWire):
    name = "bedrock"
    blank: Json = {}  # noqa: RUF012 - never changed

    def tools(self, request: Json) -> list[Any]:
        return super().tools(request.get("toolConfig") or {})

    def with_tools(self, request: Json, tools: list[Any]) -> Json:
        return {**request, "toolConfig": {**request["toolConfig"], "tools": tools}}

    def tool(self, name: str, description: str, parameters: Json) -> Json:
        return {"toolSpec": {"name": name, "description": description, "inputSchema": {"json": parameters}}}

    def forced(self, request: Json) -> list[str]:
        name = name_in((request["toolConfig"].get("toolChoice") or {}).get("tool"))
        return [name] if name else []

    def with_choice_among(self, request: Json, names: Collection[str]) -> Json:
        config = {key: value for key, value in request["toolConfig"].items() if key != "toolChoice"}
        return {**request, "toolConfig": config}

    def with_system(self, request: Json, text: str) -> Json:
        return super().with_system({**request, "system": request.get("system") or []}, text)

    def call(self, block: Json) -> Call | None:
        use = block.get("toolUse")
        return Call(use["toolUseId"], use["name"], use.get("input") or {}) if use else None

    def with_call(self, block: Json, call: Call) -> Json:
        return {**block, "toolUse": {**block["toolUse"], "name": call.name, "input": call.arguments}}

    def result(self, block: Json) -> tuple[str, Any] | None:
        result = block.get("toolResult")
        return (result["toolUseId"], result.get("content")) if result else None

    def append_to_result(self, block: Json, text: str) -> Json:
        result = block["toolResult"]
        return {
            **block,
            "toolResult": {**result, "content": with_text(result.get("content") or [], text, self.blank)},
        }

    def is_signed(self, block: Json) -> bool:
        reasoning = block.get("reasoningContent") or {}
        return "redactedContent" in reasoning or bool(reasoning.get("reasoningText", {}).get("signature"))
