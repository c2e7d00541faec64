"""What Anthropic and Bedrock share: calls, results and thinking are blocks of a message's content."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

from ...values import Json
from ..call import Call
from .base import Entry, Rename, Wire, as_dict, replaced


class BlockWire(Wire):
    @abstractmethod
    def call(self, block: Json) -> Call | None:
        """The call that `block` is, if it is one."""

    @abstractmethod
    def with_call(self, block: Json, call: Call) -> Json:
        """`block`, which is a call, changed to `call`."""

    @abstractmethod
    def result(self, block: Json) -> tuple[str, Any] | None:
        """The call id and the content of `block`, if it is a result."""

    @abstractmethod
    def append_to_result(self, block: Json, text: str) -> Json:
        """`block`, which is a result, with `text` at its end."""

    @abstractmethod
    def is_signed(self, block: Json) -> bool:
        """Whether `block` is signed thinking."""

    def messages(self, request: Json) -> list[Json]:
        def plain(message: Json) -> Json:
            content = message.get("content")
            if isinstance(content, list) and any(type(block) is not dict for block in content):
                return {**message, "content": [as_dict(block) for block in content]}
            return message

        return [plain(message) for message in super().messages(request)]

    def entries(self, messages: list[Json]) -> Iterator[Entry]:
        for at, message in enumerate(messages):
            role, content = message.get("role"), message.get("content")
            blocks = content if isinstance(content, list) else []
            if role == "assistant":
                calls = tuple(filter(None, map(self.call, blocks)))
                yield Entry(role, at, content, calls=calls, thinking=any(map(self.is_signed, blocks)))
            elif role == "user":
                results = [(place, result) for place, result in enumerate(map(self.result, blocks)) if result]
                for place, (call_id, output) in results:
                    yield Entry("tool", at, output, place, call_id)
                if not results or any("text" in block for block in blocks):
                    yield Entry(role, at, content)

    def append(self, message: Json, entry: Entry, text: str) -> Json:
        if entry.block is None:
            return super().append(message, entry, text)
        block = self.append_to_result(message["content"][entry.block], text)
        return {**message, "content": replaced(message["content"], entry.block, block)}

    def rename_calls(self, messages: list[Json], rename: Rename) -> list[Json]:
        def renamed(message: Json) -> Json:
            for place, block in enumerate(message["content"]):
                if (call := self.call(block)) and (new := rename(call)) is not call:
                    message = {
                        **message,
                        "content": replaced(message["content"], place, self.with_call(block, new)),
                    }
            return message

        return [
            renamed(message)
            if message.get("role") == "assistant" and isinstance(message.get("content"), list)
            else message
            for message in messages
        ]

    def without_thinking(self, message: Json) -> Json:
        content = [block for block in message["content"] if not self.is_signed(block)]
        # Providers refuse a message without content.
        return {**message, "content": content or [{**self.blank, "text": "(thinking left out)"}]}
