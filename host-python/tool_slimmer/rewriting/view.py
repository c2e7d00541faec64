"""One request, read once: the transcript that the component gets, and the edits that its actions ask for."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from typing import Any

from ..binding.documents import ends
from .situation import Dialect
from .wire.base import Json, Wire, name_in, text_of

#: The assistant's words matter only as context for the next message, so older ones are not passed.
_SPOKEN_ENTRIES = 12


class View:
    """A request under its tools' plain names."""

    def __init__(self, wire: Wire, request: Json, dialects: Sequence[Dialect]) -> None:
        for dialect in dialects:
            request = dialect.read_request(wire, request)
        self.wire, self.request, self._dialects = wire, request, dialects
        self.tools = wire.tools(request)
        self.forced = wire.forced(request)
        self._messages = wire.messages(request)
        self.entries = list(wire.entries(self._messages))

    def transcript(self, trusted_results: Collection[str]) -> list[Json]:
        """The conversation for the component. Of tool results, only the trusted ones' text is passed."""
        called: dict[str, str] = {}
        items: list[Json] = []
        spoken = len(self.entries) - _SPOKEN_ENTRIES
        for at, entry in enumerate(self.entries):
            item: Json = {"role": entry.role}
            if entry.role == "user":
                item["text"] = ends(text_of(entry.content))
            elif entry.role == "tool":
                item.update(id=entry.id, name=called.get(entry.id, ""))
                if item["name"] in trusted_results:
                    item["text"] = ends(text_of(entry.content), 200_000)
            else:
                called.update((call.id, call.name) for call in entry.calls)
                if entry.thinking:
                    item["thinking"] = True
                if at >= spoken:
                    item["text"] = ends(text_of(entry.content), 500)
            items.append(item)
        return items

    def apply(self, actions: Json, names: Sequence[str | None], calls: str) -> Json:
        """A new request that follows `actions`. `names` are those of `tools`; `calls` is from the record."""
        wire = self.wire
        made = json.loads(calls or "{}")
        messages = list(self._messages)
        for attachment in actions["attach"]:
            entry = self.entries[attachment["item"]]
            messages[entry.message] = wire.append(messages[entry.message], entry, attachment["text"])
        for item in actions["drop_thinking"]:
            at = self.entries[item].message
            messages[at] = wire.without_thinking(messages[at])
        if made:
            messages = wire.rename_calls(
                messages, lambda call: call.as_made(made.get(f"{call.id} {call.name}"))
            )

        defined = {definition["name"]: wire.tool(**definition) for definition in actions["define"]}
        request = wire.with_tools(self.request, _tool_list(self.tools, names, actions["send"], defined))
        if made or actions["attach"] or actions["drop_thinking"]:
            request = wire.with_messages(request, messages)
        if actions.get("system"):
            request = wire.with_system(request, f"\n\n{actions['system']}")
        if any(name not in actions["send"] for name in self.forced):
            request = wire.with_choice_among(request, actions["send"])
        for dialect in reversed(self._dialects):
            request = dialect.write_request(wire, request)
        return request


def _tool_list(
    tools: list[Any], names: Sequence[str | None], send: list[str], defined: dict[str, Json]
) -> list[Any]:
    """The caller's own objects for `send`, with every nameless entry kept near where it was."""
    wanted = set(send)
    found: dict[str, Any] = {}
    nameless: list[tuple[int, Any]] = []
    marker = None
    for at, (tool, name) in enumerate(zip(tools, names, strict=True)):
        if name is None:
            nameless.append((len(found) if any(names[at:]) else len(send), tool))
        elif name in wanted and name not in found and name not in defined:
            found[name] = tool
        elif "cache_control" in tool:
            marker = tool["cache_control"]
    found.update(defined)
    listed = [found[name] for name in send if name in found]
    if marker and listed:
        listed[-1] = {**listed[-1], "cache_control": marker}
    for place, tool in reversed(nameless):
        listed.insert(place, tool)
    return listed


def names_of(tools: list[Any]) -> list[str | None]:
    """The name of each tool, or `None` where it has none."""
    return [name_in(tool) for tool in tools]
