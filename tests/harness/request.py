"""The format-neutral record of one request that the stand-in provider received."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .replies import Reply

THINKING_TYPES = ("thinking", "redacted_thinking", "reasoning")
_MARKERS = ("cache_control", "prompt_cache_breakpoint")


def compact(value: Any, *, sort_keys: bool = False) -> bytes:
    """Serialise without whitespace; every size in the harness is the length of this."""
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False, sort_keys=sort_keys)
    return text.encode(errors="surrogatepass")


def unmarked(block: dict[str, Any]) -> dict[str, Any]:
    """Copy a tool or content block without its cache marker."""
    return {key: value for key, value in block.items() if key not in _MARKERS}


@dataclass(frozen=True)
class Item:
    """A step of the conversation. `kind` is user, assistant, system, call, result, thinking or search.

    A call has `id`, `name` and `arguments` (parsed when they are JSON). A result has `id` and `text`.
    Tools that a result or a server-side search refers to are in `references`.
    """

    kind: str
    text: str = ""
    id: str = ""
    name: str = ""
    arguments: Any = None
    references: tuple[str, ...] = ()


class Block(NamedTuple):
    """A piece of the prompt in its wire form, with equivalent spellings made equal."""

    role: str
    content: dict[str, Any]
    marked: bool = False

    @property
    def is_thinking(self) -> bool:
        """Whether this is a thinking block, which clients may drop from old turns."""
        return self.content.get("type") in THINKING_TYPES or bool(self.content.get("thought"))

    @property
    def references(self) -> tuple[str, ...]:
        """The tools that this result or server-side search loads with `tool_reference`."""
        inner = self.content.get("content")
        parts = inner.get("tool_references", []) if isinstance(inner, dict) else inner or []
        return tuple(part["tool_name"] for part in parts if part.get("type") == "tool_reference")

    def key(self) -> bytes:
        """The bytes by which blocks are compared, cached and signed."""
        return compact([self.role, self.content], sort_keys=True)


@dataclass(frozen=True)
class Usage:
    """Reported token counts. `input` is the whole prompt, cache reads and writes included."""

    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0

    @property
    def uncached(self) -> int:
        """Prompt tokens neither read from the cache nor written to it."""
        return self.input - self.cache_read - self.cache_write


class Rejection(NamedTuple):
    """Why the provider refused a request: the name of a rule and its message."""

    rule: str
    message: str
    status: int = 400


@dataclass(repr=False, eq=False)
class Request:
    """One model request. Header names are lower case; `body` is as sent.

    `context` is the body with whatever the provider keeps of the conversation, and the rest is read from it.
    """

    mode: str
    path: str
    headers: dict[str, str]
    body: dict[str, Any]
    raw: bytes = b""
    context: dict[str, Any] = field(default_factory=dict)
    #: The response's id, from which the ids within it follow.
    id: str = ""
    model: str = ""
    stream: bool = False
    tools: list[dict[str, Any]] = field(default_factory=list)
    tool_names: list[str] = field(default_factory=list)
    system: str = ""
    messages: list[Item] = field(default_factory=list)
    system_blocks: list[Block] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    #: The definitions that the history adds, in order.
    added: list[dict[str, Any]] = field(default_factory=list)
    reply: Reply | None = None
    usage: Usage | None = None
    rejection: Rejection | None = None

    def __repr__(self) -> str:
        tools, items = len(self.tools), len(self.messages)
        return f"<{self.mode} request: {tools} tools, {items} items, user {self.last_user_text[:60]!r}>"

    @property
    def tool_bytes(self) -> int:
        """The size of the tool list as compact JSON, deferred tools included."""
        return len(compact(self.tools)) if self.tools else 0

    @property
    def visible_tools(self) -> list[dict[str, Any]]:
        """The tools that are not deferred."""
        return [tool for tool in self.tools if not tool.get("defer_loading")]

    @property
    def deferred_names(self) -> list[str]:
        """The names of the tools sent with `defer_loading`."""
        return [tool["name"] for tool in self.tools if tool.get("defer_loading")]

    @property
    def added_names(self) -> list[str]:
        """The names of the tools that the history adds."""
        return [tool.get("function", tool)["name"] for tool in self.added]

    @property
    def wants_json(self) -> bool:
        """Whether the request asks for structured output."""
        body = self.body
        shape = body.get("response_format") or (body.get("text") or body.get("output_config") or {}).get(
            "format"
        )
        media = body.get("generationConfig", {}).get("responseMimeType")
        return (shape or {}).get("type", "text") != "text" or media == "application/json"

    @property
    def last_user_text(self) -> str:
        """The latest user message, with its text blocks joined. Tool results do not count."""
        texts: list[str] = []
        for item in reversed(self.messages):
            if item.kind == "user":
                texts.insert(0, item.text)
            elif texts:
                break
        return "\n".join(texts)

    @property
    def calls(self) -> list[Item]:
        """The tool calls in the history."""
        return [item for item in self.messages if item.kind == "call"]

    @property
    def results(self) -> list[Item]:
        """The tool results in the history."""
        return [item for item in self.messages if item.kind == "result"]

    def tool(self, name: str) -> dict[str, Any]:
        """The named tool as it was sent."""
        return self.tools[self.tool_names.index(name)]

    def description(self, name: str) -> str:
        """The named tool's description, whatever the format."""
        tool = self.tool(name)
        return (tool.get("function") or tool.get("toolSpec") or tool).get("description", "")

    def extends(self, previous: Request, *, loose: bool = False) -> bool:
        """Whether this request only appends to `previous`; see `difference`."""
        return self.difference(previous, loose=loose) is None

    def difference(self, previous: Request, *, loose: bool = False, textual: bool = False) -> str | None:
        """Say where this request departs from `previous`, or return None if it only appends.

        Cache markers, thinking blocks and the two spellings of plain text are ignored. `loose` compares
        neutral items, which forgives the bookkeeping keys that Hermes loses on resume. `textual` lets text
        be appended to the last block of `previous`.
        """
        if self.tool_names != previous.tool_names:
            added = [name for name in self.tool_names if name not in previous.tool_names]
            removed = [name for name in previous.tool_names if name not in self.tool_names]
            return f"tool list changed or was reordered: added {added}, removed {removed}"
        for name, old, new in zip(self.tool_names, previous.tools, self.tools, strict=True):
            if (was := compact(unmarked(old))) != (now := compact(unmarked(new))):
                return _contrast(f"tool {name}", was, now)
        before, after = previous._steps(loose), self._steps(loose)
        for index, (was, now) in enumerate(zip(before, after, strict=False)):
            may_grow = textual and index == len(before) - 1
            if was != now and not (may_grow and _has_grown(json.loads(was), json.loads(now))):
                return _contrast(f"block {index}" if index else "system", was, now)
        return f"history shrank from {len(before)} to {len(after)}" if len(after) < len(before) else None

    def _steps(self, loose: bool) -> list[bytes]:
        if loose:
            items = (vars(item) for item in self.messages if item.kind != "thinking")
            return [compact(self.system), *(compact(item, sort_keys=True) for item in items)]
        system = b"".join(block.key() for block in self.system_blocks)
        return [system, *(block.key() for block in self.blocks if not block.is_thinking)]


def assert_each_extends(requests: list[Request], *, loose: bool = False) -> None:
    """Fail, saying where, unless each of at least two requests extends the one before it."""
    assert len(requests) > 1, f"expected several requests, got {requests}"
    for index in range(1, len(requests)):
        difference = requests[index].difference(requests[index - 1], loose=loose)
        assert difference is None, f"request {index} does not extend request {index - 1}: {difference}"


def _has_grown(was: Any, now: Any) -> bool:
    """Whether `now` is `was` with more at the end of its texts and lists, or with more keys."""
    match was, now:
        case str(), str():
            return now.startswith(was)
        case str(), [{"text": text}, *_]:
            return text.startswith(was)
        case list(), list():
            return len(was) <= len(now) and all(map(_has_grown, was, now))
        case dict(), dict():
            return all(_has_grown(value, now.get(key)) for key, value in was.items())
    return was == now


def _contrast(what: str, was: bytes, now: bytes) -> str:
    differing = (index for index, (old, new) in enumerate(zip(was, now, strict=False)) if old != new)
    start = max(0, next(differing, min(len(was), len(now))) - 80)
    return f"{what} changed from {was[start : start + 240]!r} to {now[start : start + 240]!r}"
