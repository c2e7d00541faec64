"""What a test can tell the stand-in model to answer, independent of the wire format."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Call:
    """A tool call. String arguments go on the wire verbatim, so they may be malformed.

    Only Responses has a `namespace`, and a `kind` of item: also `custom_tool_call` or `tool_search_call`.
    """

    name: str
    arguments: dict[str, Any] | str = field(default_factory=dict)
    id: str | None = None
    namespace: str = ""
    kind: str = "function_call"

    @property
    def arguments_json(self) -> str:
        """The arguments as the text that a model would generate."""
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


@dataclass(frozen=True)
class Thinking:
    """Thinking, where the format and the request have a place for it. Elsewhere it is omitted."""

    text: str = "Let me think."


@dataclass(frozen=True)
class Search:
    """A search that Anthropic's server runs itself, and the names of the tools it finds."""

    query: str
    found: list[str] = field(default_factory=list)
    id: str | None = None


@dataclass(frozen=True)
class Hosted:
    """A tool that the provider runs itself, and its result: code, or else a search of the web.

    Chat and Converse omit it, and Gemini omits a search.
    """

    text: str = "date > report"
    is_code: bool = True


@dataclass(frozen=True)
class HttpError:
    """A scripted failure. Unlike a rejection, it does not fail the test."""

    status: int = 500
    message: str = "scripted failure"


Part = str | Call | Thinking | Search | Hosted | HttpError


class Reply:
    """One model response: its parts in order, sent after `delay` seconds.

    `input_tokens` overrides the reported prompt size, which is a cheap way to provoke compaction.
    """

    def __init__(self, *parts: Part, delay: float = 0.0, input_tokens: int | None = None) -> None:
        self.parts = list(parts)
        self.delay = delay
        self.input_tokens = input_tokens

    def __repr__(self) -> str:
        return f"Reply({', '.join(map(repr, self.parts))})"

    @property
    def text(self) -> str:
        """All the text parts, joined."""
        return "".join(part for part in self.parts if isinstance(part, str))

    @property
    def thinking(self) -> str:
        """All the thinking, joined."""
        return "".join(part.text for part in self.parts if isinstance(part, Thinking))

    @property
    def hosted(self) -> list[Hosted]:
        """What the provider ran."""
        return [part for part in self.parts if isinstance(part, Hosted)]

    @property
    def calls(self) -> list[Call]:
        """The tool calls."""
        return [part for part in self.parts if isinstance(part, Call)]

    @property
    def error(self) -> HttpError | None:
        """The failure to send in place of a response, if any."""
        return next((part for part in self.parts if isinstance(part, HttpError)), None)


def as_reply(value: Any) -> Reply:
    """Accept a Reply, a single part, a list of parts, or the JSON spelling of any of them."""
    if isinstance(value, Reply):
        return value
    if isinstance(value, dict) and "parts" in value:
        options = {key: item for key, item in value.items() if key != "parts"}
        return Reply(*map(_as_part, value["parts"]), **options)
    return Reply(*map(_as_part, value if isinstance(value, list | tuple) else [value]))


def _as_part(value: Any) -> Part:
    if isinstance(value, Part):
        return value
    match value:
        case {"call": name}:
            return Call(name, value.get("arguments", {}), value.get("id"))
        case {"thinking": text}:
            return Thinking(text)
        case {"search": query}:
            return Search(query, value.get("found", []))
        case {"status": status}:
            return HttpError(status, value.get("message", HttpError.message))
    raise TypeError(f"not a reply: {value!r}")
