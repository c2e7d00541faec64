"""One request, read once: the transcript that the component gets, and the edits that its actions ask for."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import chain, repeat
from typing import Any

from ..binding.documents import ends
from ..values import Json
from . import layout, search
from .situation import Dialect
from .wire.base import Wire, name_in, text_of

#: The assistant's words matter only as context for the next message, so older ones are not passed.
_SPOKEN_ENTRIES = 12


class View:
    """A request under its tools' plain names. With `tools_only`, its history is passed on unread."""

    def __init__(
        self, wire: Wire, request: Json, dialects: Sequence[Dialect], *, tools_only: bool = False
    ) -> None:
        for dialect in dialects:
            request = dialect.read_request(wire, request)
        self.wire, self.request, self._dialects = wire, request, dialects
        self.tools = wire.tools(request)
        self.forced = wire.forced(request)
        self._messages = [] if tools_only else wire.messages(request)
        self.entries = list(wire.entries(self._messages))

    @cached_property
    def _searches(self) -> list[Json]:
        """The blocks of the history that refer to tools, or belong to a search by Anthropic's server."""
        messages = self._messages if self.wire.name == "anthropic" else ()
        blocks = (block for message in messages for block in search.blocks_of(message))
        return [block for block in blocks if search.is_search_block(block) or search.referenced(block)]

    def referenced(self, names: Sequence[str | None]) -> list[str]:
        """The tools that the framework's own tool search has loaded. `names` are those of `tools`."""
        has_own = bool(self._searches) and any(map(search.is_search_tool, names))
        blocks = (block for block in self._searches if has_own or not search.is_search_block(block))
        return [name for block in blocks for name in search.referenced(block)]

    def calls(self) -> Counter[str]:
        """The calls of the history, as `Call.filed` counts them."""
        counts: Counter[str] = Counter()
        for call in chain.from_iterable(entry.calls for entry in self.entries):
            call.filed(counts)
        return counts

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
        deferral = actions.get("search")
        defined = {definition["name"]: wire.tool(**definition) for definition in actions["define"]}
        tools = _tool_list(self.tools, names, actions["send"], defined)
        if deferral:
            tools = search.with_deferral(tools, deferral)
        messages = self._edited(actions, made)
        if deferral or self._searches:
            messages = search.mended(messages, names_of(tools))

        request = wire.with_tools(self.request, tools)
        if messages != self._messages:
            request = wire.with_messages(request, messages)
        if deferral and deferral["betas"] is not None:
            request = search.with_betas(request, deferral["betas"])
        if actions.get("system"):
            request = wire.with_system(request, f"\n\n{actions['system']}")
        if any(name not in actions["send"] for name in self.forced):
            request = wire.with_choice_among(request, actions["send"])
        for dialect in reversed(self._dialects):
            request = dialect.write_request(wire, request)
        return request

    def without_thinking(self, items: list[int]) -> Json:
        """The request with no change but the loss of these items' signed thinking."""
        edits = {"attach": [], "drop_thinking": items}
        return self.wire.with_messages(self.request, self._edited(edits, {}))

    def _edited(self, actions: Json, made: Json) -> list[Json]:
        """The history as the model knows it."""
        wire, messages = self.wire, list(self._messages)
        attached = {attachment["item"]: attachment["text"] for attachment in actions["attach"]}
        deferral = actions.get("search")
        referrals = deferral["refer"] if deferral else ()
        rests = [(each["rest"] + attached.pop(each["item"], "")).strip() for each in referrals]
        for item, text in attached.items():
            entry = self.entries[item]
            messages[entry.message] = wire.append(messages[entry.message], entry, text)
        for referral, rest in zip(referrals, rests, strict=True):
            entry = self.entries[referral["item"]]
            messages[entry.message] = search.with_referral(
                messages[entry.message], entry, referral["tools"], rest
            )
        if deferral and deferral["tool"]:
            # A replayed plan has no anchors for the items that came after it.
            for entry, anchor in zip(self.entries[1:], chain(deferral["anchors"], repeat("")), strict=False):
                kept = made.get(layout.key_of([call.id for call in entry.calls], anchor))
                if kept and entry.role == "assistant":
                    messages[entry.message] = layout.restored(messages[entry.message], kept)
        for item in actions["drop_thinking"]:
            at = self.entries[item].message
            messages[at] = wire.without_thinking(messages[at])
        if not made:
            return messages
        earlier: Counter[str] = Counter()
        return wire.rename_calls(messages, lambda call: call.as_made(made.get(call.filed(earlier))))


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
            if at == len(tools) - 1 and "cache_control" in tool:
                found[name] = dict(tool)
                marker = found[name].pop("cache_control")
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
