"""The smallest agent there is: a `Rewriter` between a history and the stand-in provider, with no Hermes."""

from __future__ import annotations

import copy
import json
from contextlib import closing
from http.client import HTTPConnection
from typing import Any

from .provider import Provider
from .request import Request

Json = dict[str, Any]

_PATHS = {
    "chat_completions": "/v1/chat/completions",
    "anthropic_messages": "/v1/messages",
    "codex_responses": "/v1/responses",
    "bedrock_converse": "/model/stand-in/converse",
}


def in_shape(mode: str, tool: Json) -> Json:
    """An MCP tool as `mode` defines it."""
    about, schema = {"name": tool["name"], "description": tool["description"]}, tool["inputSchema"]
    return {
        "chat_completions": {"type": "function", "function": {**about, "parameters": schema}},
        "anthropic_messages": {**about, "input_schema": schema},
        "codex_responses": {"type": "function", **about, "parameters": schema},
        "bedrock_converse": {"toolSpec": {**about, "inputSchema": {"json": schema}}},
    }[mode]


def naming(mode: str, name: str) -> Json:
    """The `tool_choice` that forces a tool."""
    return {
        "chat_completions": {"type": "function", "function": {"name": name}},
        "anthropic_messages": {"type": "tool", "name": name},
        "codex_responses": {"type": "function", "name": name},
        "bedrock_converse": {"tool": {"name": name}},
    }[mode]


class Agent:
    """One conversation. It fails the test if the rewriter modifies a request or the provider refuses one.

    `tools`, `history`, `tool_choice`, `model`, `situation` and `rewriter` may be changed between turns. `ran`
    lists the calls that the agent had to run itself, and `exchanges` what the rewriter returned.
    """

    def __init__(
        self, provider: Provider, mode: str, rewriter: Any, tools: list[Json], name: str = "one"
    ) -> None:
        self.provider, self.mode, self.rewriter, self.name = provider, mode, rewriter, name
        self.tools = [in_shape(mode, copy.deepcopy(tool)) for tool in tools]
        self.history: list[Any] = []
        self.tool_choice: Any = None
        self.model, self.situation = "stand-in", None
        self.ran: list[tuple[str, Any]] = []
        self.exchanges: list[Any] = []
        self.requests: list[Request] = []

    def say(self, content: Any, *replies: Any) -> Request:
        """Run a turn in which the model gives `replies` and then plain text; return its last request."""
        self.provider.script(*replies)
        is_bare = self.mode == "bedrock_converse" and isinstance(content, str)
        self.history.append({"role": "user", "content": [{"text": content}] if is_bare else content})
        while self._step():
            pass
        return self.requests[-1]

    def request(self) -> Json:
        """The request before it is rewritten."""
        if self.mode == "bedrock_converse":
            choice = {"toolChoice": self.tool_choice} if self.tool_choice else {}
            return {"messages": self.history, "toolConfig": {"tools": self.tools, **choice}}
        choice = {"tool_choice": self.tool_choice} if self.tool_choice else {}
        key = "input" if self.mode == "codex_responses" else "messages"
        return {"model": self.model, key: self.history, "tools": self.tools, **choice}

    def _step(self) -> bool:
        request = self.request()
        before = copy.deepcopy(request)
        exchange = self.rewriter.rewrite(request, self.name, self.situation)
        self.exchanges.append(exchange)
        response = exchange.unwrap(self._post(exchange.request))
        assert request == before, "the caller's request was modified"
        results = []
        for call_id, name, arguments in self._keep(response):
            answer = exchange.answer(name, arguments)
            if answer is None:
                self.ran.append((name, json.loads(arguments) if isinstance(arguments, str) else arguments))
            results.append(self._result(call_id, answer or "done"))
        in_blocks = results and self.mode in ("anthropic_messages", "bedrock_converse")
        self.history += [{"role": "user", "content": results}] if in_blocks else results
        return bool(results)

    def _post(self, body: Json) -> Json:
        body = dict(body)
        headers = body.pop("extra_headers", {})
        with closing(HTTPConnection(self.provider.url.removeprefix("http://"), timeout=30)) as connection:
            connection.request("POST", _PATHS[self.mode], json.dumps(body).encode(), headers)
            response = json.load(connection.getresponse())
        self.requests.append(self.provider.last)
        assert self.provider.last.reply, response
        return response

    def _keep(self, response: Json) -> list[tuple[str, str, Any]]:
        """Add the model's message to the history, and return its calls."""
        if self.mode == "chat_completions":
            self.history.append(message := response["choices"][0]["message"])
            calls = message.get("tool_calls", ())
            return [(call["id"], call["function"]["name"], call["function"]["arguments"]) for call in calls]
        if self.mode == "codex_responses":
            self.history += response["output"]
            return [(i["call_id"], i["name"], i["arguments"]) for i in response["output"] if "call_id" in i]
        if self.mode == "anthropic_messages":
            self.history.append({"role": "assistant", "content": response["content"]})
            return [(b["id"], b["name"], b["input"]) for b in response["content"] if b["type"] == "tool_use"]
        self.history.append(message := response["output"]["message"])
        uses = [block["toolUse"] for block in message["content"] if "toolUse" in block]
        return [(use["toolUseId"], use["name"], use["input"]) for use in uses]

    def _result(self, call_id: str, text: str) -> Json:
        return {
            "chat_completions": {"role": "tool", "tool_call_id": call_id, "content": text},
            "anthropic_messages": {"type": "tool_result", "tool_use_id": call_id, "content": text},
            "codex_responses": {"type": "function_call_output", "call_id": call_id, "output": text},
            "bedrock_converse": {"toolResult": {"toolUseId": call_id, "content": [{"text": text}]}},
        }[self.mode]


class Forgetful(Agent):
    """Drops the server's searches from its history, joins the texts and puts the thinking first."""

    def _keep(self, response: Json) -> list[tuple[str, str, Any]]:
        blocks = response["content"]
        text = "\n".join(block["text"] for block in blocks if block["type"] == "text").strip()
        content = [block for block in blocks if block["type"] == "thinking"]
        content += [{"type": "text", "text": text}] if text else []
        content += [block for block in blocks if block["type"] == "tool_use"]
        return super()._keep({"content": content})
