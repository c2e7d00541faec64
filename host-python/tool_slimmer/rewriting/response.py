"""Reads and renames the calls in a whole response, be it plain JSON or an SDK's objects, in any format."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from .call import Call


def _get(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else getattr(value, key, None)
    return value


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


class Slot(NamedTuple):
    """A call, and the object in the response that holds its name and, under `key`, its arguments."""

    call: Call
    holder: Any
    key: str

    def write(self, call: Call) -> None:
        for key, value in (("name", call.name), (self.key, call.arguments)):
            if isinstance(self.holder, dict):
                self.holder[key] = value
            else:
                setattr(self.holder, key, value)


def slots(response: object) -> list[Slot]:
    """The function calls of `response`, in order."""
    found = []
    for call_id, holder, key in _places(response):
        if isinstance(name := _get(holder, "name"), str):
            arguments = _get(holder, key) or ("" if key == "arguments" else {})
            found.append(Slot(Call(call_id or "", name, arguments), holder, key))
    return found


def _places(response: object) -> Iterator[tuple[str | None, Any, str]]:
    for choice in _list(_get(response, "choices")):
        for made in _list(_get(choice, "message", "tool_calls")):
            yield _get(made, "id"), _get(made, "function"), "arguments"
    for block in _list(_get(response, "content")):
        if _get(block, "type") == "tool_use":
            yield _get(block, "id"), block, "input"
    for item in _list(_get(response, "output")):
        if _get(item, "type") == "function_call":
            yield _get(item, "call_id"), item, "arguments"
    for block in _list(_get(response, "output", "message", "content")):
        yield _get(block, "toolUse", "toolUseId"), _get(block, "toolUse"), "input"


def usage(response: object) -> dict[str, int] | None:
    """The tokens that the provider reported. `input_tokens` are those outside its cache."""
    reported = _get(response, "usage")

    def count(*paths: str) -> int:
        values = (_get(reported, *path.split(".")) for path in paths)
        return next((value for value in values if isinstance(value, int) and value > 0), 0)

    details = ("prompt_tokens_details", "input_tokens_details")
    read = count(
        *(f"{key}.cached_tokens" for key in details),
        "cache_read_input_tokens",
        "cacheReadInputTokens",
        "prompt_cache_hit_tokens",
    )
    written = count(
        *(f"{key}.cache_write_tokens" for key in details),
        "cache_creation_input_tokens",
        "cacheWriteInputTokens",
    )
    given = count("prompt_tokens", "input_tokens", "inputTokens")
    output = count("completion_tokens", "output_tokens", "outputTokens")
    if not (given or read or written or output):
        return None
    # OpenAI's formats count cached tokens within the prompt; Anthropic's and Bedrock's count them beside it.
    within = count("prompt_tokens") or _get(reported, "input_tokens_details") is not None
    return {
        "input_tokens": max(given - read - written, 0) if within else given,
        "cache_read_tokens": read,
        "cache_write_tokens": written,
        "output_tokens": output,
    }
