"""OpenAI Chat Completions, which most other providers and local servers speak too."""

from __future__ import annotations

from collections.abc import Iterator

from ...values import Json
from ..call import Call
from .base import Entry, Rename, Wire, as_dict, with_text


def _call(made: Json) -> Call:
    function = made.get("function") or {}
    return Call(made.get("id") or "", function.get("name") or "", function.get("arguments") or "")


def _is_signed(detail: object) -> bool:
    """Whether a reasoning detail, as gateways relay it, is Claude's signed thinking."""
    return isinstance(detail, dict) and str(detail.get("format")).startswith("anthropic")


class Chat(Wire):
    name = "chat"

    def tool(self, name: str, description: str, parameters: Json) -> Json:
        return {
            "type": "function",
            "function": {"name": name, "description": description, "parameters": parameters},
        }

    def messages(self, request: Json) -> list[Json]:
        def plain(message: Json) -> Json:
            calls = message.get("tool_calls")
            if calls and any(type(made) is not dict for made in calls):
                return {**message, "tool_calls": [as_dict(made) for made in calls]}
            return message

        return [plain(message) for message in super().messages(request)]

    def with_system(self, request: Json, text: str) -> Json:
        messages = self.messages(request)
        if not messages or messages[0].get("role") not in ("system", "developer"):
            messages.insert(0, {"role": "system", "content": ""})
        messages[0] = {**messages[0], "content": with_text(messages[0].get("content"), text, self.blank)}
        return self.with_messages(request, messages)

    def entries(self, messages: list[Json]) -> Iterator[Entry]:
        for at, message in enumerate(messages):
            role, content = message.get("role"), message.get("content")
            if role == "user":
                yield Entry(role, at, content)
            elif role == "tool":
                yield Entry(role, at, content, id=message.get("tool_call_id") or "")
            elif role == "assistant":
                calls = tuple(map(_call, message.get("tool_calls") or ()))
                thinking = any(map(_is_signed, message.get("reasoning_details") or ()))
                yield Entry(role, at, content, calls=calls, thinking=thinking)

    def rename_calls(self, messages: list[Json], rename: Rename) -> list[Json]:
        names: dict[str | None, str] = {}

        def renamed(made: Json) -> Json:
            call = _call(made)
            if "function" not in made or (new := rename(call)) is call:
                return made
            names[call.id] = new.name
            return {**made, "function": {**made["function"], "name": new.name, "arguments": new.arguments}}

        result = []
        for message in messages:
            if message.get("tool_calls"):
                names.clear()
                calls = [renamed(made) for made in message["tool_calls"]]
                message = {**message, "tool_calls": calls} if names else message
            elif "name" in message and message.get("tool_call_id") in names:
                # Some providers match a result to its call by name.
                message = {**message, "name": names[message["tool_call_id"]]}
            result.append(message)
        return result

    def without_thinking(self, message: Json) -> Json:
        return {key: value for key, value in message.items() if key != "reasoning_details"}
