"""What every wire format provides, with the parts that most of them share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from ...values import Json
from ..call import Call

Rename = Callable[[Call], Call]


class Entry(NamedTuple):
    """A user message, an assistant message or a tool result, and where it stands."""

    role: str
    message: int
    #: A string or a list of content blocks.
    content: Any
    #: For a result that shares its message with others: its block.
    block: int | None = None
    #: For a result: the id of its call. For an assistant message: the calls that it makes.
    id: str = ""
    calls: tuple[Call, ...] = ()
    thinking: bool = False


def text_of(content: object) -> str:
    """The text of a string or a list of content blocks."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    texts = (block.get("text") if isinstance(block, dict) else block for block in content)
    return "\n".join(text for text in texts if isinstance(text, str))


def with_text(content: object, text: str, blank: Json) -> Any:
    """`content` with `text` at the end of its last text block; `blank` is the shape of a new block.

    Extending a block, rather than adding one, keeps a cache marker last, and gives the same text whether
    the host spells the message as a string or as one block, as Hermes does by turns.
    """
    if not isinstance(content, list):
        return (content if isinstance(content, str) else "") + text
    for at in reversed(range(len(content))):
        if isinstance(content[at], dict) and isinstance(content[at].get("text"), str):
            return replaced(content, at, {**content[at], "text": content[at]["text"] + text})
    return [*content, {**blank, "text": text}]


def replaced(items: list[Any], at: int, item: object) -> list[Any]:
    """A copy of `items` with `item` at position `at`."""
    return [*items[:at], item, *items[at + 1 :]]


def as_dict(value: Any) -> Any:
    """`value`, or its plain form if it is one of an SDK's models."""
    return value.model_dump(exclude_none=True) if hasattr(value, "model_dump") else value


def name_in(tool: object) -> str | None:
    """The name of a tool, or of a `tool_choice` target, in any format."""
    if not isinstance(tool, dict):
        return None
    inner = tool.get("function") or tool.get("toolSpec") or tool.get("custom")
    name = inner.get("name") if isinstance(inner, dict) else tool.get("name")
    return name if isinstance(name, str) and name else None


class Wire(ABC):
    """One request format."""

    name: str
    history_key = "messages"
    system_key = "system"
    blank: Json = {"type": "text"}  # noqa: RUF012 - never changed

    def tools(self, request: Json) -> list[Any]:
        tools = request.get("tools")
        return list(tools) if isinstance(tools, list | tuple) else []

    def with_tools(self, request: Json, tools: list[Any]) -> Json:
        return {**request, "tools": tools}

    @abstractmethod
    def tool(self, name: str, description: str, parameters: Json) -> Json:
        """A tool's definition in this format."""

    def forced(self, request: Json) -> list[str]:
        """The tools that `tool_choice` names."""
        choice = request.get("tool_choice")
        if not isinstance(choice, dict):
            return []
        targets = choice.get("allowed_tools", choice).get("tools") or [choice]
        return [name for name in map(name_in, targets) if name]

    def with_choice_among(self, request: Json, names: Collection[str]) -> Json:
        """`request` with a `tool_choice` that names nothing but `names`."""
        choice = request["tool_choice"]
        allowed = choice.get("allowed_tools", choice)
        left = [tool for tool in allowed.get("tools", ()) if name_in(tool) is None or name_in(tool) in names]
        if not left:
            return {key: value for key, value in request.items() if key != "tool_choice"}
        allowed = {**allowed, "tools": left}
        return {
            **request,
            "tool_choice": {**choice, "allowed_tools": allowed} if "allowed_tools" in choice else allowed,
        }

    def messages(self, request: Json) -> list[Json]:
        """A new list of the request's messages."""
        return [
            message if type(message) is dict else as_dict(message)
            for message in request.get(self.history_key) or ()
        ]

    def with_messages(self, request: Json, messages: list[Json]) -> Json:
        return {**request, self.history_key: messages}

    def with_system(self, request: Json, text: str) -> Json:
        """`request` with `text` at the end of its system prompt."""
        return {**request, self.system_key: with_text(request.get(self.system_key), text, self.blank)}

    @abstractmethod
    def entries(self, messages: list[Json]) -> Iterator[Entry]:
        """The conversation, without system messages."""

    def append(self, message: Json, entry: Entry, text: str) -> Json:
        """`message` with `text` at the end of `entry`."""
        return {**message, "content": with_text(message.get("content"), text, self.blank)}

    @abstractmethod
    def rename_calls(self, messages: list[Json], rename: Rename) -> list[Json]:
        """`messages` with each call replaced by what `rename` returns for it."""

    def without_thinking(self, message: Json) -> Json:
        """`message` without its signed thinking."""
        return message
