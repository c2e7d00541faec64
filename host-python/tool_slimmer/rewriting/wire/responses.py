"""OpenAI Responses."""

from __future__ import annotations

from collections.abc import Iterator

from ...values import Json
from ..call import Call
from .base import Entry, Rename, Wire, with_text


def _call(item: Json) -> Call:
    return Call(item.get("call_id") or "", item.get("name") or "", item.get("arguments") or "")


class Responses(Wire):
    name = "responses"
    history_key = "input"
    system_key = "instructions"
    blank: Json = {"type": "input_text"}  # noqa: RUF012 - never changed

    def tool(self, name: str, description: str, parameters: Json) -> Json:
        return {
            "type": "function",
            "name": name,
            "description": description,
            "strict": False,
            "parameters": parameters,
        }

    def messages(self, request: Json) -> list[Json]:
        if isinstance(request.get("input"), str):
            return [{"role": "user", "content": request["input"]}]
        return super().messages(request)

    def entries(self, messages: list[Json]) -> Iterator[Entry]:
        for at, item in enumerate(messages):
            if item.get("type") == "function_call":
                yield Entry("assistant", at, None, calls=(_call(item),))
            elif item.get("type") == "function_call_output":
                yield Entry("tool", at, item.get("output"), id=item.get("call_id") or "")
            elif item.get("role") in ("user", "assistant"):
                yield Entry(item["role"], at, item.get("content"))

    def append(self, message: Json, entry: Entry, text: str) -> Json:
        key = "output" if entry.role == "tool" else "content"
        return {**message, key: with_text(message.get(key), text, self.blank)}

    def rename_calls(self, messages: list[Json], rename: Rename) -> list[Json]:
        def renamed(item: Json) -> Json:
            call = _call(item)
            new = rename(call)
            return item if new is call else {**item, "name": new.name, "arguments": new.arguments}

        return [renamed(item) if item.get("type") == "function_call" else item for item in messages]
