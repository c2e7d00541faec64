"""What is done without the component: the stored edits are replayed, or else the list is filtered."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from ..binding.documents import dumps
from ..binding.generated_documents import Edit, Plan
from ..errors import InputError
from ..tool_lists import FIND_TOOLS, FULL_TOOLS, HYDRATE_TOOLS, USE_TOOL, definition_of, functions_in, only
from ..values import Json, members_of, read_object
from . import patch
from .call import Call, edits_to_rename
from .policy import Policy

_LISTS = ("/tools", "/toolConfig/tools", "/config/tools", "/functions")
_CHOICES = (
    "/tool_choice",
    "/function_call",
    "/toolConfig/toolChoice",
    "/toolConfig/functionCallingConfig",
    "/tool_config",
    "/config/tool_config",
    "/config/toolConfig",
)
_TOOLSET_KEYS = ("toolset", "tool_set", "namespace", "server", "mcp_server")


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

    def replayed(self, request: Json, stored: str) -> Json | None:
        """`request` after the `stored` plan's edits, if they fit it and show nothing now forbidden."""
        plan = cast(Plan, read_object(stored))
        with suppress(LookupError, AttributeError, TypeError, ValueError):
            if plan["applies"] and self.excluded <= set(plan["excluded"]):
                if count := plan.get("whole_messages"):
                    later = map(_without_thinking, request["messages"][count:])
                    request = {**request, "messages": [*request["messages"][:count], *later]}
                request = patch.apply({"request": request, "tools": self.tools}, plan["edits"])["request"]
                if self.conventions.get("replaced"):
                    request = patch.apply(request, edits_to_rename(request, self._outside_wrapper, ""))
                listed = {name for name, _, _ in functions_in(tools_in(request)[1])}
                choices = str(_choices_in(request))
                absent = (name for name, _, _ in functions_in(self.tools) if name not in listed)
                return None if any(dumps(name) in choices for name in absent) else request
        return None

    def _outside_wrapper(self, call: Call) -> Call:
        """A call made since the stored plan, without the wrapper, which that plan's list lacks."""
        if self.plain(call.name) != self.conventions["wrapper"]["name"]:
            return call
        batch, prefix = call.parsed().get("calls") or [], self.conventions.get("prefix", "")
        inner = (call.changed(call.name, dumps(batch[0])) if len(batch) == 1 else call).inner()
        return inner._replace(name=prefix + inner.name.removeprefix(prefix)) if inner else call

    def filtered(self, request: Json, *, pins_only: bool, was_slimmed: bool) -> Json:
        """`request` with its own tools, less the forbidden ones and within the cap."""
        pointer, tools = tools_in(request)
        choices = _choices_in(request)
        pins = self.policy.named("always_include", self._toolsets)
        names = [name for name, _, _ in functions_in(tools)]
        permitted = [name for name in names if self.plain(name) not in self.excluded]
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
            request["messages"] = [_without_thinking(message) for message in request["messages"]]
        return request

    def unwrapped(self, call: Call) -> Call:
        """A call of the model as the framework can run it, so that a replayed plan's bridge still works."""
        prefix, wrapper = self.conventions.get("prefix", ""), self.conventions.get("wrapper")
        names = (self.plain(call.name), call.name.removeprefix(prefix))
        plain = call._replace(name=next((name for name in names if name in self._permitted), call.name))
        inner = plain.inner() if call.name == prefix + USE_TOOL else None
        plain = inner if inner and inner.name in self._permitted else plain
        hidden = functions_in(self.tools[self.conventions.get("hidden_from", len(self.tools)) :])
        if wrapper and plain.name in [*wrapper.get("behind", ()), *(name for name, _, _ in hidden)]:
            one = {"name": plain.name, "arguments": plain.parsed()}
            plain = call.changed(wrapper["name"], dumps({"calls": [one]} if wrapper.get("batches") else one))
        prefixed = plain._replace(name=prefix + plain.name.removeprefix(prefix))
        return prefixed if self.conventions.get("runs_prefixed") else plain

    @cached_property
    def _permitted(self) -> Json:
        return {
            name: tool
            for given, tool, _ in functions_in(self.tools)
            if (name := self.plain(given)) not in self.excluded
        }

    def answer(self, call: Call) -> str | None:
        """Our result for `call`, if it is ours to answer or is forbidden."""
        if call.name == FULL_TOOLS:
            return dumps(
                {"ok": True, "tool_slimmer_full_tools_requested": True, "message": "All tools are loaded."}
            )
        if call.name in (FIND_TOOLS, USE_TOOL, HYDRATE_TOOLS):
            asked = str(call.parsed().get("tools" if call.name == HYDRATE_TOOLS else "names"))
            schemas = [
                dumps(tool) for name, tool in self._permitted.items() if repr(name) in asked or name == asked
            ]
            advice = f"Only exact names work at the moment. Ask for some by name, or call {FULL_TOOLS}."
            return "\n".join(schemas).replace("<", "\\u003c") or advice
        return self.refusal(call)

    def refusal(self, call: Call) -> str | None:
        """What the model is told of `call`, if it is forbidden."""
        others = {} if call.name in self._toolsets else {call.name: self._known_toolset(call.name)}
        excluded = self.policy.excluded(self._toolsets | others) if others else self.excluded
        # A function in a namespace is called by its own name.
        meant = [name for name, _, opening in functions_in(self.tools) if name == opening + call.name]
        if call.name in excluded or (meant and self.excluded.issuperset(meant)):
            return f"{call.name} is switched off by the user's settings."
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


def _without_thinking(message: object) -> object:
    """Signed thinking is bound to the tools that it was made under."""
    given = members_of(message)
    blocks: Collection[Any] = given["content"] if isinstance(given.get("content"), list) else ()
    left = [
        b
        for b in blocks
        if "thinking" not in str((keys := members_of(b)).get("type")) and "reasoningContent" not in keys
    ]
    if len(left) == len(blocks) and "anthropic" not in str(given.get("reasoning_details")):
        return message
    kind = {"type": "text"} if any("type" in members_of(block) for block in blocks) else {}
    content = {"content": left or [{**kind, "text": "(thinking left out)"}]} if blocks else {}
    return {key: value for key, value in given.items() if key != "reasoning_details"} | content
