"""The ways of offering tools that the bill compares."""

from __future__ import annotations

import json
from dataclasses import replace

from harness.request import compact

from tool_slimmer import Exchange, Rewriter, Situation

from .replay import Send, filler
from .sets import Json, as_chat

#: The built-in tools that Hermes 0.22 keeps behind its search, beside every MCP tool.
_DEFERRED = ("cronjob", "image_generate", "process", "session_search", "todo")

#: The tokens of its search tool: a fixed part, and an entry for each hidden tool.
_SEARCH_TOKENS, _ENTRY_TOKENS = 600, 9

#: An allowance for the definition of Anthropic's search tool, and how many tools it loads by default.
_SERVER_SEARCH_TOKENS, _SERVER_RESULTS = 200, 5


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
        self.hidden = [tool for tool in tools if tool["name"] in _DEFERRED or _server(tool)]
        self.listed = [tool for tool in tools if tool not in self.hidden]
        self._schemas = {tool["function"]["name"]: tool["function"] for tool in as_chat(tools)}
        listing = filler(_SEARCH_TOKENS + _ENTRY_TOKENS * len(self.hidden))
        super().__init__([*self.listed, {"name": "tool_search", "description": listing, "parameters": {}}])

    def answer(self, name: str, arguments: Json) -> str | None:
        if name != "tool_search":
            return None
        return compact([self._schemas[name] for name in arguments["names"]]).decode()


class Slimmer:
    """The real rewriter on a fresh install, which learns as it goes and shows the model its server map.

    It takes the place of Hermes's search, unless it is for a Hermes that has none.
    """

    def __init__(
        self, tools: list[Json], settings: Json, *, has_search: bool = True, skills: list[Json] | None = None
    ) -> None:
        self._alone = alone = HermesAlone(tools)
        self._toolsets = {tool["name"]: tool.get("toolset") for tool in tools}
        servers = [{"name": name, "state": "active"} for name in sorted(set(map(_server, tools)) - {""})]
        self._tools = as_chat(alone.listed + alone.hidden)
        search = {"baseline_bytes": len(compact(alone._tools)), "deferred_from": len(alone.listed)}
        self._situation = Situation(servers={"servers": servers}, **(search if has_search else {}))
        self._situation = replace(self._situation, describe_skills=(lambda: skills) if skills else None)
        self._rewriter = Rewriter({**settings, "fail_open": False}, toolset_of=self._toolsets.get)
        self._exchange = Exchange({}, {})

    def complete(self, conversation: str, messages: list[Json], send: Send) -> Json:
        request = {"tools": self._tools, "messages": messages}
        self._exchange = self._rewriter.rewrite(request, conversation, self._situation)
        return self._exchange.unwrap(send(self._exchange.request))

    def answer(self, name: str, arguments: Json) -> str | None:
        return self._exchange.answer(name, arguments)


class Eager(Slimmer):
    """`mode: eager`, which leaves Hermes's search in its place."""

    def __init__(self, tools: list[Json], settings: Json) -> None:
        super().__init__(tools, {**settings, "mode": "eager"}, has_search=False)
        self._tools = self._alone._tools

    def answer(self, name: str, arguments: Json) -> str | None:
        return self._alone.answer(name, arguments)


class Router(Slimmer):
    """`mode: router`, with a classifier that names the toolsets of each of `sessions`, or else fails."""

    def __init__(self, tools: list[Json], settings: Json, sessions: list[Json]) -> None:
        super().__init__(tools, {**settings, "mode": "router"})
        self._openings = {session["turns"][0]["user"]: session["turns"][0]["gold"] for session in sessions}
        self._situation = replace(self._situation, classifier=self._classify)

    def _classify(self, question: Json, _settings: Json) -> str:
        if (gold := self._openings.get(question["messages"][-1]["content"])) is None:
            return ""
        toolsets = sorted({str(self._toolsets[name]) for name in gold}) or ["none"]
        return json.dumps({"toolsets": toolsets, "confidence": 1})


class ServerSearch(Slimmer):
    """`mode: anthropic_tool_search`. A search is billed as a look-up, and loads at least five definitions."""

    def __init__(self, tools: list[Json], settings: Json) -> None:
        super().__init__(tools, {**settings, "mode": "anthropic_tool_search"})
        self._by_name = {tool["function"]["name"]: tool for tool in self._tools}
        functions = (tool["function"] for tool in self._tools)
        self._tools = [
            {"name": each["name"], "description": each["description"], "input_schema": each["parameters"]}
            for each in functions
        ]
        self._deferred: list[str] = []

    def complete(self, conversation: str, messages: list[Json], send: Send) -> Json:
        history = [_as_anthropic(message) for message in messages[1:]]
        request = {"model": "claude-sonnet-5", "system": "", "tools": self._tools, "messages": history}
        exchange = self._rewriter.rewrite(request, conversation, self._situation)
        sent = [tool for tool in exchange.request["tools"] if tool["name"] in self._by_name]
        self._deferred = [tool["name"] for tool in sent if tool.get("defer_loading")]
        visible = [self._by_name[tool["name"]] for tool in sent if not tool.get("defer_loading")]
        search = as_chat(
            [{"name": "tool_search", "description": filler(_SERVER_SEARCH_TOKENS), "parameters": {}}]
        )
        system = {"role": "system", "content": messages[0]["content"] + exchange.request["system"]}
        response = send({"tools": search + visible, "messages": [system, *messages[1:]]})
        exchange.unwrap(_as_anthropic(response["choices"][0]["message"]))
        return response

    def answer(self, name: str, arguments: Json) -> str | None:
        if name != "tool_search":
            return None
        asked = arguments["names"]
        beside = [each for each in self._deferred if self._toolsets[each] == self._toolsets[asked[0]]]
        loaded = list(dict.fromkeys(asked + beside))[: max(_SERVER_RESULTS, len(asked))]
        return self._alone.answer(name, {"names": loaded})


def _as_anthropic(message: Json) -> Json:
    if message["role"] == "tool":
        result = {
            "type": "tool_result",
            "tool_use_id": message["tool_call_id"],
            "content": message["content"],
        }
        return {"role": "user", "content": [result]}
    for call in message.get("tool_calls", ()):
        name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
        name = arguments["name"] if name == "tool_call" else name
        return {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": call["id"], "name": name, "input": {}}],
        }
    return message


def _server(tool: Json) -> str:
    toolset = tool.get("toolset") or ""
    return toolset.removeprefix("mcp-") if toolset.startswith("mcp-") else ""


def register(tools: list[Json]) -> None:
    """Enter `tools` in Hermes's registry, which is where it and the plugin look up toolsets."""
    from tools.registry import registry

    for tool in tools:
        if registry.get_entry(tool["name"]) is None:
            registry.register(name=tool["name"], toolset=tool["toolset"], schema=tool, handler=None)
