"""What is done without the component: the list is filtered, and excluded calls are refused."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..binding.documents import dumps
from ..binding.generated_documents import Edit
from ..errors import InputError
from ..tool_lists import BRIDGE_TOOLS, FULL_TOOLS, definition_of, functions_in, only
from ..values import Json, members_of
from . import patch
from .policy import Policy

_LISTS = ("/tools", "/toolConfig/tools", "/config/tools", "/functions")
_CHOICES = (
    "/tool_choice",
    "/function_call",
    "/toolConfig/toolChoice",
    "/toolConfig/functionCallingConfig",
    "/tool_config",
    "/generation_config/tool_choice",
    "/config/tool_config",
    "/config/toolConfig",
)
_TOOLSET_KEYS = ("toolset", "tool_set", "namespace", "server", "mcp_server")

_OUT_OF_ORDER = (
    "That tool is not working. Your tool list now has all that you can use, so call those directly."
)


def _found(request: Json, pointer: str) -> Any:
    with suppress(LookupError, AttributeError, TypeError, ValueError):
        return patch.at(request, pointer)


def _choices_in(request: Json) -> dict[str, str]:
    """The parts of the request that may name tools to call, as JSON, by their places."""
    return {at: dumps(choice) for at in _CHOICES if (choice := _found(request, at))}


def tools_in(request: Json) -> tuple[str, list[Any]]:
    """Where the request has its tools, and those."""
    for pointer in _LISTS:
        if tools := _found(request, pointer):
            if not isinstance(tools, list | tuple):
                raise InputError(f"{pointer} is not a list, so it cannot be slimmed or checked; pass a list")
            return pointer, list(tools)
    return _LISTS[0], []


@dataclass
class LastResort:
    """The tools of one request under the policy, known by their exact names alone."""

    policy: Policy
    tools: list[Any]
    conventions: Json
    toolset_of: Callable[[str], str | None]

    def __post_init__(self) -> None:
        own = {name: name.removeprefix(opening) for name, _, opening in functions_in(self.tools) if opening}
        self.policy = Policy(self.policy.settings, own)

    def _known_toolset(self, name: str) -> str | None:
        """The caller's function may be what failed."""
        with suppress(Exception):
            return self.toolset_of(name)
        return None

    def plain(self, name: str) -> str:
        return str(self.conventions.get("names", {}).get(name, name))

    @cached_property
    def _toolsets(self) -> dict[str, str | None]:
        toolsets: dict[str, str | None] = {}
        for name, tool, opening in functions_in(self.tools):
            keys, name = definition_of(tool), self.plain(name)
            stated = next((keys[key] for key in _TOOLSET_KEYS if isinstance(keys.get(key), str)), None)
            if keys.get("server") or keys.get("mcp_server"):
                stated = f"mcp-{str(stated).removeprefix('mcp-')}"
            namespace = None if opening.startswith("mcp__") else opening[:-2]
            toolsets.setdefault(name, stated or self._known_toolset(name) or namespace)
        return toolsets

    @cached_property
    def excluded(self) -> set[str]:
        return self.policy.excluded(self._toolsets)

    def filtered(self, request: Json, *, was_slimmed: bool, pins_only: bool = False) -> Json:
        """`request` with its own tools, less the forbidden ones and within the cap."""
        pointer, tools = tools_in(request)
        choices = _choices_in(request)
        pins = self.policy.named("always_include", self._toolsets)
        names = [name for name, _, _ in functions_in(tools)]
        # Our own tools cannot work now.
        ours = {name for name, toolset in self._toolsets.items() if toolset == "tool-slimmer"}
        permitted = [name for name in names if self.plain(name) not in self.excluded | ours]
        first = [name for name in permitted if self.plain(name) in pins or dumps(name) in str(choices)]
        wanted = (first or permitted[:1]) if pins_only else list(dict.fromkeys(first + permitted))
        if any("function" in members_of(tool) for tool in tools):
            wanted = wanted[: self.policy.settings["max_chat_tools"] or None]
        if not (gone := set(names).difference(wanted)) and not was_slimmed:
            return request
        # Providers refuse an empty list.
        left = only(tools, lambda name: name not in gone) or [_filler(tools[0])]
        edits: list[Edit] = [
            {"op": "remove", "path": at}
            for at, text in choices.items()
            if any(dumps(n) in text for n in gone)
        ]
        request = patch.apply(request, [{"op": "add", "path": pointer, "value": left}, *edits])
        if (was_slimmed or pins_only) and isinstance(request.get("messages"), list):
            request["messages"] = [_without_traces(message, gone) for message in request["messages"]]
        return request

    def answer(self, called: str) -> str | None:
        """As `refusal`, and it also answers the bridge, unless the caller has a tool of that name."""
        is_ours = called in BRIDGE_TOOLS and self._toolsets.get(called, "tool-slimmer") == "tool-slimmer"
        return _OUT_OF_ORDER if is_ours else self.refusal(called)

    def refusal(self, called: str) -> str | None:
        """What the model is told of a call to the tool `called`, if that is forbidden."""
        others = {} if called in self._toolsets else {called: self._known_toolset(called)}
        excluded = self.policy.excluded(self._toolsets | others) if others else self.excluded
        # A function in a namespace is called by its own name.
        meant = [name for name, _, opening in functions_in(self.tools) if name == opening + called]
        if called in excluded or (meant and self.excluded.issuperset(meant)):
            return f"{called} is switched off by the user's settings."
        return None


def _filler(model: object) -> Json:
    """A tool that does nothing, in the shape of `model`."""
    given, schema = members_of(model), {"type": "object", "properties": {}, "required": []}
    tool: Json = {"name": FULL_TOOLS, "description": "No tools are available."}
    shapes: dict[str, Json] = {
        "function": {"type": "function", "function": {**tool, "parameters": schema}},
        "input_schema": {**tool, "input_schema": schema},
        "toolSpec": {"toolSpec": {**tool, "inputSchema": {"json": schema}}},
        "type": {"type": "function", **tool, "parameters": schema},
        "name": {**tool, "parameters": schema},
    }
    return next((shape for key, shape in shapes.items() if key in given), {"functionDeclarations": [tool]})


def _without_traces(message: object, gone: set[str]) -> object:
    """`message`, or a tool's result in one, without what holds only under an earlier tool list."""
    given = members_of(message)
    blocks = given["content"] if isinstance(given.get("content"), list) else []
    left = [_without_traces(block, gone) for block in blocks if not _is_trace(members_of(block), gone)]
    if left == blocks and "anthropic" not in str(given.get("reasoning_details")):
        return message
    kind = {"type": "text"} if any("type" in members_of(block) for block in blocks) else {}
    content = {"content": left or [{**kind, "text": "(left out)"}]} if blocks else {}
    return {key: value for key, value in given.items() if key != "reasoning_details"} | content


def _is_trace(block: Json, gone: set[str]) -> bool:
    """Whether it is signed thinking, a search by Anthropic's server or a reference to one of `gone`."""
    kind = str(block.get("name" if block.get("type") == "server_tool_use" else "type"))
    is_thinking = "thinking" in kind or "reasoningContent" in block
    return is_thinking or kind.startswith("tool_search_tool") or block.get("tool_name") in gone
