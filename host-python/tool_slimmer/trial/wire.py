"""Writes a prompt as a request in each format, and reads the calls of the answer."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import httpx

from ..rewriting.call import Call
from ..storage.inputs import Prompt, Tools
from ..tool_lists import BRIDGE_TOOLS, definition_of, essence_of, functions_in
from ..values import Json, text_of
from .endpoint import Endpoint

_SYSTEM = "You are an assistant with tools. If a tool can do what the user asks, call it without asking back."

#: A local model may take minutes to read a long list of tools.
_TIMEOUT = httpx.Timeout(900, connect=20)


def functions_of(tools: Tools) -> list[Json]:
    """The agent's own tools as `{name, description, parameters}`, with the `toolset` where it is known."""
    functions, toolsets = [], tools.toolset_map
    for name, tool, _ in functions_in(tools.schemas):
        _, description, schema = essence_of(tool)
        schema = schema or definition_of(tool).get("parametersJsonSchema")
        parameters = {"type": "object", "properties": {}, **(schema if isinstance(schema, dict) else {})}
        function = {"name": name, "description": description or "", "parameters": parameters}
        if name not in BRIDGE_TOOLS and not name.startswith("tool_slimmer_"):
            functions.append({**function, "toolset": toolsets[name]} if toolsets[name] else function)
    return functions


def without_toolset(value: Json) -> Json:
    """A hook for `json.loads`. The component reads a tool's `toolset`, and a provider would refuse it."""
    if isinstance(value.get("toolset"), str) and isinstance(value.get("name"), str):
        del value["toolset"]
    return value


def request_for(endpoint: Endpoint, prompt: Prompt, functions: list[Json], most: int) -> httpx.Request:
    """The request for `prompt`, whose answer may have `most` tokens."""
    said = [(each.get("role"), text_of(each.get("content"))) for each in prompt.history]
    turns = [(role == "assistant", text) for role, text in [*said, ("user", prompt.text)] if text]
    messages = [{"role": "assistant" if is_model else "user", "content": text} for is_model, text in turns]
    base, model, key = str(endpoint.url).rstrip("/"), endpoint.model, endpoint.key
    headers = {"authorization": f"Bearer {key}"} if key else {}
    google = base.removesuffix("/v1beta") + "/v1beta"
    body: Json
    if endpoint.format == "chat":
        url = f"{base}/chat/completions"
        is_openai = endpoint.url.host.endswith(("openai.com", "azure.com"))
        body = {
            "model": model,
            "messages": [{"role": "system", "content": _SYSTEM}, *messages],
            "tools": [{"type": "function", "function": each} for each in functions],
            "max_completion_tokens" if is_openai else "max_tokens": most,
        }
    elif endpoint.format == "responses":
        url = f"{base}/responses"
        body = {
            "model": model,
            "instructions": _SYSTEM,
            "input": messages,
            "tools": [{"type": "function", **each, "strict": False} for each in functions],
            "max_output_tokens": most,
            "store": False,
        }
    elif endpoint.format == "anthropic":
        url = f"{base.removesuffix('/v1')}/v1/messages"
        # Other hosts of this format differ in which of the two headers they read.
        headers = {} if endpoint.url.host == "api.anthropic.com" else headers
        headers.update({"x-api-key": key, "anthropic-version": "2023-06-01"})
        body = {
            "model": model,
            "system": [{"type": "text", "text": _SYSTEM, "cache_control": {"type": "ephemeral"}}],
            "messages": messages,
            "tools": _with_schemas_under("input_schema", functions),
            "max_tokens": most,
        }
    elif endpoint.format == "gemini":
        url = f"{google}/models/{model.removeprefix('models/')}:generateContent"
        headers = {"x-goog-api-key": key}
        body = {
            "systemInstruction": {"parts": [{"text": _SYSTEM}]},
            "contents": [
                {"role": "model" if is_model else "user", "parts": [{"text": text}]}
                for is_model, text in turns
            ],
            "tools": [{"functionDeclarations": _with_schemas_under("parametersJsonSchema", functions)}],
            "generationConfig": {"maxOutputTokens": most},
        }
    else:
        url, headers = f"{google}/interactions", {"x-goog-api-key": key}
        body = {
            "model": model,
            "system_instruction": _SYSTEM,
            "input": [
                {
                    "type": "model_output" if is_model else "user_input",
                    "content": [{"type": "text", "text": text}],
                }
                for is_model, text in turns
            ],
            "tools": [{"type": "function", **each} for each in functions],
            "generation_config": {"max_output_tokens": most},
            "store": False,
        }
    headers = {name: value for name, value in headers.items() if value}
    return httpx.Request("POST", url, headers=headers, json=body, extensions={"timeout": _TIMEOUT.as_dict()})


def _with_schemas_under(key: str, functions: list[Json]) -> list[Json]:
    return [{key if name == "parameters" else name: part for name, part in f.items()} for f in functions]


def calls_in(value: Any, under: str = "") -> Iterator[Call]:
    """The calls in an answer of any format, without the searches that the provider ran itself."""
    if isinstance(value, list):
        for item in value:
            yield from calls_in(item, under)
    elif isinstance(value, dict):
        if under in ("function", "functionCall") or value.get("type") in ("tool_use", "function_call"):
            arguments = value.get("arguments") or value.get("input") or value.get("args") or {}
            yield Call("", str(value.get("name")), arguments)
        else:
            # A Responses answer repeats the request's tools.
            yield from (call for key in value if key != "tools" for call in calls_in(value[key], key))
