"""Keeps the exclusions for a request that the component could not take."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from ..binding.documents import dumps, encode
from ..errors import InputError
from ..rewriting import Rewriter
from ..rewriting.fallback import LastResort, tools_in
from ..values import read_object
from .orders import Orders, Respond, Send, Write

_TO_A_MODEL = re.compile(
    r"(completions|messages|responses|interactions|generatecontent|rawpredict|converse|-stream)/?$", re.I
)

#: In every format a call has its tool under this key. In a model's text the quotes would be escaped.
_NAME = re.compile(rb'"name"\s*:\s*"([^"\\]+)"')

_ADVICE = "Run tool-slimmer doctor, or take the exclusions out of its settings."


def run(rewriter: Rewriter, request: Any) -> Orders:
    policy, headers, url = rewriter.policy(), request.headers, request.url
    is_sealed = "content-encoding" in headers or headers.get("authorization", "").startswith("AWS4-")
    body = {} if is_sealed else read_object(request.content.decode("utf-8-sig", "replace"))
    try:
        tools = tools_in(body)[1]
    except InputError:
        body, tools = {}, []
    if not body and policy.excludes and _TO_A_MODEL.search(url.path):
        yield Respond(400)
        yield Write(_error("Tool Slimmer cannot keep its exclusions, because it cannot read the request."))
    elif tools or (policy.excludes and re.search("/(responses|interactions)", url.path)):
        last_resort = LastResort(policy, tools, {}, lambda _: None)
        left = (
            last_resort.filtered(body, was_slimmed=rewriter.has_worked())
            if policy.applies and tools
            else body
        )
        if isinstance(response := (yield Send(encode(dumps(left)) if left != body else b"")), Exception):
            raise response
        is_stream = "event-stream" in response.headers.get("content-type", "")
        if is_stream or not policy.excludes:
            yield Respond()
        yield from _checked(last_resort.refusal, is_stream) if policy.excludes else relay()


def relay() -> Orders:
    """Give the client the rest of the body as it comes."""
    chunk = b""
    while chunk := (yield Write(chunk, reads=True)):
        if isinstance(chunk, Exception):
            raise chunk


def _checked(refusal: Callable[[str], str | None], is_stream: bool) -> Orders:
    """Pass the body on unless it names an excluded tool: a stream line by line, and any other whole."""
    unchecked, output, has_ended = bytearray(), b"", False
    while not has_ended:
        if isinstance(chunk := (yield Write(output, reads=True)), Exception):
            raise chunk
        unchecked += chunk
        has_ended = not chunk
        end = len(unchecked) if has_ended else unchecked.rfind(b"\n") + 1 if is_stream else 0
        output = bytes(unchecked[:end])
        del unchecked[:end]
        if any(refusal(name.decode(errors="replace")) for name in set(_NAME.findall(output))):
            error = _error("Tool Slimmer blocked a call to a tool that its settings exclude.")
            if not is_stream:
                yield Respond(400)
            yield Write(b"\n\nevent: error\ndata: %b\n\n" % error if is_stream else error)
            return
    if not is_stream:
        yield Respond()
    yield Write(output)


def _error(cause: str) -> bytes:
    error = {"type": "invalid_request_error", "code": 400, "message": f"{cause} {_ADVICE}"}
    return encode(dumps({"error": error, "type": "error", "event_type": "error"}))
