"""The ways of offering tools that the bill compares."""

from __future__ import annotations

from harness.request import compact

from tool_slimmer import Exchange, Rewriter, Situation

from .replay import Send, filler
from .sets import Json, as_chat

#: The built-in tools that Hermes 0.22 keeps behind its search, beside every MCP tool.
_DEFERRED = ("cronjob", "image_generate", "process", "session_search", "todo")

#: The tokens of its search tool: a fixed part, and an entry for each hidden tool.
_SEARCH_TOKENS, _ENTRY_TOKENS = 600, 9


class Everything:
    """Every tool in every request."""

    def __init__(self, tools: list[Json]) -> None:
        self._tools = as_chat(tools)

    def complete(self, conversation: str, messages: list[Json], send: Send) -> Json:
        return send({"tools": self._tools, "messages": messages})

    def answer(self, name: str, arguments: Json) -> str | None:
        return None


class HermesAlone(Everything):
    """The policy of Hermes 0.22. One call to its search describes any number of tools, as JSON."""

    def __init__(self, tools: list[Json]) -> None:
        hidden = [tool for tool in tools if tool["name"] in _DEFERRED or _server(tool)]
        self._hidden = {tool["function"]["name"]: tool["function"] for tool in as_chat(hidden)}
        listing = filler(_SEARCH_TOKENS + _ENTRY_TOKENS * len(hidden))
        search = {"name": "tool_search", "description": listing, "parameters": {}}
        super().__init__([*(tool for tool in tools if tool["name"] not in self._hidden), search])

    def answer(self, name: str, arguments: Json) -> str | None:
        if name != "tool_search":
            return None
        return compact([self._hidden[name] for name in arguments["names"]]).decode()


class Slimmer:
    """The real rewriter on a fresh install, which learns as it goes and shows the model its server map."""

    def __init__(self, tools: list[Json], settings: Json) -> None:
        toolsets = {tool["name"]: tool.get("toolset") for tool in tools}
        servers = [{"name": name, "state": "active"} for name in sorted(set(map(_server, tools)) - {""})]
        self._tools = as_chat(tools)
        self._situation = Situation(servers={"servers": servers})
        self._rewriter = Rewriter({**settings, "fail_open": False}, toolset_of=toolsets.get)
        self._exchange = Exchange({}, {})

    def complete(self, conversation: str, messages: list[Json], send: Send) -> Json:
        request = {"tools": self._tools, "messages": messages}
        self._exchange = self._rewriter.rewrite(request, conversation, self._situation)
        return self._exchange.unwrap(send(self._exchange.request))

    def answer(self, name: str, arguments: Json) -> str | None:
        return self._exchange.answer(name, arguments)


def _server(tool: Json) -> str:
    toolset = tool.get("toolset") or ""
    return toolset.removeprefix("mcp-") if toolset.startswith("mcp-") else ""


def register(tools: list[Json]) -> None:
    """Enter `tools` in Hermes's registry, which is where it and the plugin look up toolsets."""
    from tools.registry import registry

    for tool in tools:
        if registry.get_entry(tool["name"]) is None:
            registry.register(name=tool["name"], toolset=tool["toolset"], schema=tool, handler=None)
