"""A client that knows nothing of Tool Slimmer, in each format that a transport follows."""

from __future__ import annotations

import json
from typing import Any

import httpx

from .catalogs import flat_catalog
from .provider import Provider
from .replies import Call

#: By the stand-in's name for each format.
PATHS = {
    "chat_completions": "/v1/chat/completions",
    "anthropic_messages": "/v1/messages",
    "codex_responses": "/v1/responses",
    "gemini": "/v1beta/models/stand-in:generateContent",
}


def request_of(
    mode: str, history: list[Any], *, stream: bool = False, size: int = 40
) -> tuple[str, dict[str, Any]]:
    """The path and body of a request with `size` tools. A string in `history` is a message of the user."""
    tools = [
        {"name": tool["name"], "description": tool["description"], "parameters": tool["inputSchema"]}
        for tool in flat_catalog(size)
    ]
    path = PATHS[mode]
    if mode == "gemini":
        contents = [{"role": "user", "parts": [{"text": m}]} if isinstance(m, str) else m for m in history]
        path = path.replace(":generate", ":streamGenerate") + "?alt=sse" if stream else path
        return path, {"contents": contents, "tools": [{"functionDeclarations": tools}]}
    messages = [{"role": "user", "content": m} if isinstance(m, str) else m for m in history]
    body: dict[str, Any] = {"model": "stand-in", "stream": stream}
    if mode == "codex_responses":
        return path, {**body, "input": messages, "tools": [{"type": "function", **tool} for tool in tools]}
    if mode == "anthropic_messages":
        tools = [{"input_schema": tool.pop("parameters"), **tool} for tool in tools]
        return path, {**body, "messages": messages, "tools": tools}
    body.update({"stream_options": {"include_usage": True}} if stream else {})
    return path, {**body, "messages": messages, "tools": [{"type": "function", "function": t} for t in tools]}


def in_process(provider: Provider) -> httpx.MockTransport:
    """A transport that hands each request to the stand-in, and gives its response chunk by chunk."""

    def answer(request: httpx.Request) -> httpx.Response:
        response = provider.handle(request.method, request.url.path, dict(request.headers), request.read())
        headers = {"content-type": response.content_type}
        return httpx.Response(response.status, headers=headers, content=iter(response.chunks))

    return httpx.MockTransport(answer)


class Upstream(httpx.MockTransport):
    """Gives responses that the stand-in would not: each a document, an `httpx.Response` or an exception."""

    def __init__(self, *responses: Any) -> None:
        super().__init__(self._answer)
        self.responses = list(responses)
        self.requests: list[httpx.Request] = []

    @property
    def sent(self) -> list[Any]:
        """The body of each request."""
        return [json.loads(request.content) for request in self.requests]

    def _answer(self, request: httpx.Request) -> httpx.Response:
        self.requests.append(request)
        if isinstance(response := self.responses.pop(0), Exception):
            raise response
        return response if isinstance(response, httpx.Response) else httpx.Response(200, json=response)


def completion(*said: str | Call) -> dict[str, Any]:
    """A chat completion with a choice for each text or call."""
    choices = []
    for index, each in enumerate(said):
        message, reason = {"role": "assistant", "content": each}, "stop"
        if isinstance(each, Call):
            function = {"name": each.name, "arguments": each.arguments_json}
            call = {"id": f"call_{index}", "type": "function", "function": function}
            message, reason = {"role": "assistant", "tool_calls": [call]}, "tool_calls"
        choices.append({"index": index, "message": message, "finish_reason": reason})
    return {"id": "chatcmpl-1", "choices": choices}


def events_in(text: str) -> list[dict[str, Any]]:
    """The data of each event of a stream."""
    return [json.loads(line[5:]) for line in text.splitlines() if line.startswith("data: {")]


def said_in(mode: str, response: dict[str, Any], result: str = "done") -> list[Any]:
    """A whole response as messages, followed by a result for each of its calls."""
    if mode == "chat_completions":
        message = response["choices"][0]["message"]
        ids = [call["id"] for call in message.get("tool_calls", ())]
        return [message, *({"role": "tool", "tool_call_id": id, "content": result} for id in ids)]
    if mode == "codex_responses":
        ids = [item["call_id"] for item in response["output"] if item["type"] == "function_call"]
        return response["output"] + [
            {"type": "function_call_output", "call_id": id, "output": result} for id in ids
        ]
    if mode == "gemini":
        content = response["candidates"][0]["content"]
        names = [part["functionCall"]["name"] for part in content["parts"] if "functionCall" in part]
        parts = [{"functionResponse": {"name": name, "response": {"output": result}}} for name in names]
        return [content, *([{"role": "user", "parts": parts}] if parts else [])]
    ids = [block["id"] for block in response["content"] if block["type"] == "tool_use"]
    results = [{"type": "tool_result", "tool_use_id": id, "content": result} for id in ids]
    said = {"role": "assistant", "content": response["content"]}
    return [said, *([{"role": "user", "content": results}] if results else [])]


class Client(httpx.Client):
    """Holds one format's conversations with the server at `url`."""

    def __init__(self, url: str, mode: str = "chat_completions", **options: Any) -> None:
        super().__init__(base_url=url, timeout=60, trust_env=False, **options)
        self.mode = mode

    def ask(self, history: list[Any], *, stream: bool = False, **keys: Any) -> httpx.Response:
        path, body = request_of(self.mode, history, stream=stream)
        return self.post(path, json={**body, **keys})

    def go_on(self, history: list[Any], **keys: Any) -> list[Any]:
        """`history` with the model's next turn."""
        return [*history, *said_in(self.mode, self.ask(history, **keys).raise_for_status().json())]
