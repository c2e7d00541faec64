"""The application that holds one user's side of a plot. It knows nothing of Tool Slimmer."""

from __future__ import annotations

import copy
import json
from typing import Any, NamedTuple

import httpx

from .clients import events_in, request_of, said_in
from .formats.common import as_blocks, text_of
from .plots import PRIVATE, SIZE, Plot, cue, mark
from .streams import assemble, error_in

Json = dict[str, Any]

#: Long enough for any model to cache.
_SYSTEM = f"Be brief, {PRIVATE}. " + "Mind the house rules. " * 800
_SCHEMA = {"type": "object", "properties": {"answer": {"type": "string"}}}
#: By the format, and whether it runs code.
_HOSTED = {
    ("anthropic_messages", True): {"type": "code_execution_20250825", "name": "code_execution"},
    ("anthropic_messages", False): {"type": "web_search_20250305", "name": "web_search"},
    ("codex_responses", True): {"type": "shell", "environment": {"type": "container_auto"}},
    ("codex_responses", False): {"type": "web_search"},
    ("gemini", True): {"codeExecution": {}},
    ("gemini", False): {"googleSearch": {}},
}


class RequestError(Exception):
    """What an SDK would raise."""


class Answer(NamedTuple):
    """A response as the application reads it, and all its bytes. Separate blocks of text are paragraphs."""

    text: str
    calls: list[tuple[str, Any]]
    stop: str
    #: The tokens of the prompt, and of the output.
    usage: tuple[int, int]
    raw: str


class Chat:
    """One conversation. `history` is all of it, of which the provider may keep the first `kept` messages."""

    def __init__(self, plot: Plot, user: str) -> None:
        self.plot, self.user = plot, user
        self.history: list[Any] = []
        self.previous: str | None = None
        self.kept = self.number = 0
        self._prompt()

    def ask(self, client: httpx.Client) -> Answer:
        """Make the next request, keep its response, and add the results or the user's next message."""
        plot, (path, body) = self.plot, self._request()
        try:
            response = client.post(path, json=body)
        except httpx.ConnectError as error:
            raise RequestError(error) from error
        text = response.text
        if error := text if response.is_error else plot.stream and error_in(plot.mode, text):
            raise RequestError(error)
        document = assemble(plot.mode, text) if plot.stream else response.json()
        answer = Answer(*_read(plot.mode, document), text)
        self.number += 1
        said = said_in(plot.mode, document, cue(self.number))
        if plot.kept in ("thread", "previous_response_id", "conversation"):
            is_early = plot.stream and plot.takes_first_id and plot.kept != "thread"
            self.previous = (events_in(text)[0]["response"] if is_early else document)["id"]
            self.kept = len(self.history) + (len(document["output"]) if "output" in document else 1)
        self.history += said
        if not answer.calls:
            self._prompt()
        return answer

    def start_over(self) -> None:
        """Send the whole history again, as Anthropic's SDK does when a thread is gone."""
        self.previous, self.kept = None, 0

    def _prompt(self) -> None:
        self.history.append(f"Carry on. {cue(self.number)}")

    def _request(self) -> tuple[str, Json]:
        plot, mode = self.plot, self.plot.mode
        path, body = request_of(mode, copy.deepcopy(self.history[self.kept :]), stream=plot.stream, size=SIZE)
        system = _SYSTEM + (mark(self.user) if plot.differ == "system" else "")
        who = {"user": mark(self.user)} if plot.differ == "user" else {}
        shape = {"type": "json_schema", "schema": _SCHEMA}
        if plot.hosted:
            body["tools"].append(_HOSTED[mode, plot.hosted.is_code])
        if mode == "gemini":
            path = path.replace("stand-in", plot.model)
            config: Json = {"thinkingConfig": {"includeThoughts": True}}
            config |= {"responseMimeType": "application/json"} if plot.structured else {}
            return path, {
                **body,
                "systemInstruction": {"parts": [{"text": system}]},
                "generationConfig": config,
            }
        body["model"] = plot.model
        if mode == "chat_completions":
            body["messages"].insert(0, {"role": "system", "content": system})
            body |= who | ({"response_format": {"type": "json_object"}} if plot.structured else {})
        elif mode == "codex_responses":
            body |= {"instructions": system, "reasoning": {"summary": "auto"}, **who}
            body |= {"text": {"format": {"name": "answer", **shape}}} if plot.structured else {}
            body |= {
                None: {"store": False, "include": ["reasoning.encrypted_content"]},
                "conversation": {"conversation": f"conv_{mark(self.user)}"},
                "previous_response_id": {"previous_response_id": self.previous} if self.previous else {},
            }.get(plot.kept, {})
            if plot.marks_cache and "content" in (last := body["input"][-1]):
                _mark(last, "input_text", prompt_cache_breakpoint={"mode": "explicit"})
        else:
            body |= {"system": system, "max_tokens": 999, "thinking": {"type": "adaptive"}}
            body |= {"metadata": {"user_id": who["user"]}} if who else {}
            body |= {"output_config": {"format": shape}} if plot.structured else {}
            if self.previous:
                del body["system"], body["tools"]
                body["thread"] = {"type": "continue", "previous_message_id": self.previous}
            elif plot.kept:
                body["thread"] = {"type": "create"}
            elif plot.marks_cache:
                _mark(body["messages"][-1], "text", cache_control={"type": "ephemeral"})
        return path, body


def _mark(message: Json, text_type: str, **marker: Any) -> None:
    message["content"] = as_blocks(message["content"], text_type)
    message["content"][-1].update(marker)


def _read(mode: str, document: Json) -> tuple[str, list[tuple[str, Any]], str, tuple[int, int]]:
    usage = document.get("usage") or document["usageMetadata"]
    if mode == "chat_completions":
        (choice,) = document["choices"]
        functions = [call["function"] for call in choice["message"].get("tool_calls", ())]
        texts = [block.get("text", "") for block in as_blocks(choice["message"]["content"])]
        calls = [(each["name"], json.loads(each["arguments"])) for each in functions]
        stop, counts = choice["finish_reason"], (usage["prompt_tokens"], usage["completion_tokens"])
    elif mode == "codex_responses":
        items = document["output"]
        texts = ["\n\n".join(text_of(item["content"]) for item in items if item["type"] == "message")]
        calls = [(item["name"], json.loads(item["arguments"])) for item in items if "arguments" in item]
        stop, counts = document["status"], (usage["input_tokens"], usage["output_tokens"])
    elif mode == "anthropic_messages":
        texts = ["\n\n".join(block["text"] for block in document["content"] if "text" in block)]
        calls = [
            (block["name"], block["input"]) for block in document["content"] if block["type"] == "tool_use"
        ]
        prompt = sum(count for key, count in usage.items() if key.endswith("input_tokens"))
        stop, counts = document["stop_reason"], (prompt, usage["output_tokens"])
    else:
        (candidate,) = document["candidates"]
        parts = candidate["content"]["parts"]
        texts = [part.get("text", "") for part in parts if not part.get("thought")]
        calls = [(call["name"], call["args"]) for part in parts if (call := part.get("functionCall"))]
        stop, counts = candidate["finishReason"], (usage["promptTokenCount"], usage["candidatesTokenCount"])
    return "".join(texts), calls, stop, counts
