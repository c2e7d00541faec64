"""The ways of offering tools that the bill compares."""

from __future__ import annotations

from tool_slimmer import Exchange, Rewriter
from tool_slimmer.rewriting import Situation

from .replay import Send
from .sets import Json, as_chat


class Everything:
    """Every tool in every request."""

    def __init__(self, tools: list[Json]) -> None:
        self._tools = as_chat(tools)

    def complete(self, conversation: str, messages: list[Json], send: Send) -> Json:
        return send({"tools": self._tools, "messages": messages})

    def answer(self, name: str, arguments: Json) -> str | None:
        return None


class Slimmer:
    """The real rewriter, as on a fresh install: nothing is learned from one conversation for the next."""

    def __init__(self, tools: list[Json], settings: Json) -> None:
        toolsets = {tool["name"]: tool.get("toolset") for tool in tools}
        self._tools = as_chat(tools)
        self._rewriter = Rewriter({**settings, "fail_open": False}, toolset_of=toolsets.get)
        self._exchange = Exchange({}, {})

    def complete(self, conversation: str, messages: list[Json], send: Send) -> Json:
        request = {"tools": self._tools, "messages": messages}
        self._exchange = self._rewriter.rewrite(request, conversation, Situation(learn=False))
        return self._exchange.unwrap(send(self._exchange.request))

    def answer(self, name: str, arguments: Json) -> str | None:
        return self._exchange.answer(name, arguments)


class HermesSearch(Everything):
    """Hermes's own tool search, forced on. It defers every tool but Hermes's core ones."""

    def __init__(self, tools: list[Json]) -> None:
        from tools import tool_search

        register(tools)
        self._search, self._all = tool_search, as_chat(tools)
        self._config = tool_search.ToolSearchConfig.from_raw({"enabled": "on"})
        self._tools = tool_search.assemble_tool_defs(self._all, config=self._config).tool_defs

    def answer(self, name: str, arguments: Json) -> str | None:
        if name == "tool_search":
            return self._search.dispatch_tool_search(
                arguments, current_tool_defs=self._all, config=self._config
            )
        if name == "tool_describe":
            return self._search.dispatch_tool_describe(arguments, current_tool_defs=self._all)
        return None


def register(tools: list[Json]) -> None:
    """Enter `tools` in Hermes's registry, which is where it and the plugin look up toolsets."""
    from tools.registry import registry

    for tool in tools:
        if registry.get_entry(tool["name"]) is None:
            registry.register(name=tool["name"], toolset=tool["toolset"], schema=tool, handler=None)
