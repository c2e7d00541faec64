"""The scripted stand-in provider: it judges, records and answers each request."""

from __future__ import annotations

import itertools
import json
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from . import embeddings, histories
from .cache import BYTES_PER_TOKEN, PrefixCache
from .formats import FORMATS, mode_of
from .formats.common import openai_error
from .ids import token
from .replies import Call, Reply, Search, as_reply
from .request import Rejection, Request, Usage
from .rules import RULE_NAMES, first_broken
from .server import Response, Server, json_response

_CALL_PREFIXES = {"anthropic_messages": "toolu", "bedrock_converse": "tooluse"}
_RESPONSE_PREFIXES = {
    "anthropic_messages": "msg_",
    "codex_responses": "resp_",
    "chat_completions": "chatcmpl-",
}
# Each provider has its own seed, so that a conversation that falls back to a second one never repeats an id.
_seeds = itertools.count(1)


class Provider:
    """A model API on loopback. Wherever a reply is taken, a `callable(request) -> reply` is too.

    With `port=None` it does not listen, and is reached through `handle`. Its ids follow from `seed`.

    Attributes:
        requests: every model request so far, rejected ones included.
        default: the reply once the queue is empty.
        auxiliary: if set, the reply to requests without tools, which then leave the queue alone.
        tool_search: set it to False to refuse Anthropic's tool search.
        additions: set it to False to refuse tools that are added mid-conversation, and their beta.
        cache, histories: what it keeps between requests; each has `clear()`.
        embedding_requests: the bodies sent to /v1/embeddings.
        embedding_fault: an `HttpError`, or a `Reply` with a delay, for /v1/embeddings.
        synonyms: words that /v1/embeddings treats as other words.
    """

    def __init__(self, *, port: int | None = 0, tool_search: bool = True, seed: object = None) -> None:
        self.requests: list[Request] = []
        self.default: Any = "ok"
        self.auxiliary: Any = None
        self.tool_search = tool_search
        self.additions = True
        self.embedding_requests: list[dict[str, Any]] = []
        self.embedding_fault: Any = None
        self.synonyms: dict[str, str] = {}
        self.cache = PrefixCache()
        self.histories = histories.Histories()
        self._seed = next(_seeds) if seed is None else seed
        self._serials = itertools.count()
        self._queue: deque[Any] = deque()
        self._expected: set[str] = set()
        self._script_errors: list[str] = []
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._server = None if port is None else Server(self.handle, port)
        self.url = self._server.url if self._server else "http://127.0.0.1"

    def __enter__(self) -> Provider:
        return self

    def __exit__(self, error_type: Any, *_: Any) -> None:
        self.close()
        if error_type is None:
            self.verify()

    @property
    def last(self) -> Request:
        """The latest request."""
        return self.requests[-1]

    @property
    def rejections(self) -> list[Rejection]:
        """Why requests were refused, in order."""
        return [request.rejection for request in self.requests if request.rejection]

    @property
    def pending(self) -> int:
        """How many scripted replies have not been sent."""
        return len(self._queue)

    def script(self, *replies: Any) -> None:
        """Queue one reply for each coming request. A rejected request uses none."""
        self._queue.extend(reply if callable(reply) else as_reply(reply) for reply in replies)

    def wait_for(self, matches: Callable[[Request], Any], timeout: float = 20.0) -> Request:
        """The first matching request, waiting for it if Hermes sends it from a background thread."""
        deadline = time.monotonic() + timeout
        while not (found := next(filter(matches, self.requests), None)):
            if time.monotonic() > deadline:
                raise AssertionError(f"no matching request in {timeout} s among {self.requests}")
            time.sleep(0.01)
        return found

    def expect_rejection(self, *rules: str) -> None:
        """Declare that these rules will each reject at least one request."""
        if unknown := set(rules) - RULE_NAMES:
            raise ValueError(f"unknown rules {sorted(unknown)}; choose from {sorted(RULE_NAMES)}")
        self._expected.update(rules)

    def verify(self) -> None:
        """Fail on an unexpected rejection, an expected one that never came, or an error in the script."""
        problems = [f"rejected: {each}" for each in self.rejections if each.rule not in self._expected]
        fired = {each.rule for each in self.rejections}
        problems += [f"never rejected for {rule}" for rule in sorted(self._expected - fired)]
        if problems := problems + self._script_errors:
            raise AssertionError("stand-in provider:\n" + "\n".join(problems))

    def close(self) -> None:
        """Stop serving, and cut short any delayed reply."""
        self._closed.set()
        if self._server:
            self._server.close()

    def handle(self, method: str, path: str, headers: dict[str, str], raw: bytes) -> Response:
        """Answer one HTTP request."""
        if method == "POST" and (mode := mode_of(path)):
            return self._complete(Request(mode, path, headers, {}, raw))
        if method == "POST" and path.endswith("/embeddings"):
            return self._embed(json.loads(raw))
        if (method, path) == ("POST", "/_script"):
            self.script(*json.loads(raw))
            return json_response({"pending": self.pending})
        if (method, path) == ("GET", "/_requests"):
            return json_response(self._summaries())
        return json_response(openai_error(404, f"nothing at {method} {path}"), 404)

    def _complete(self, request: Request) -> Response:
        wire = FORMATS[request.mode]
        request.rejection = self._judge(request)
        self.requests.append(request)
        if rejection := request.rejection:
            document = wire.error(rejection.status, rejection.message)
            if rejection.rule.startswith("thread_"):
                document["error"]["details"] = {"error_code": rejection.rule}
            return json_response(document, rejection.status)
        request.id = _RESPONSE_PREFIXES.get(request.mode, "") + token(self._seed, next(self._serials))
        try:
            request.reply = reply = self._next_reply(request)
            self._closed.wait(reply.delay)
            if reply.error:
                return json_response(wire.error(reply.error.status, reply.error.message), reply.error.status)
            request.usage = self._usage(request, reply)
            self.histories.keep(request)
            if request.stream:
                return Response(200, wire.STREAM_TYPE, list(wire.stream(request)))
            return json_response(wire.whole(request))
        except BaseException:  # pytest.fail raises outside Exception
            # Raised here it would only end this thread; `verify` brings it to the test.
            self._script_errors.append(traceback.format_exc())
            return json_response(wire.error(400, "the test's script raised an error"), 400)

    def _judge(self, request: Request) -> Rejection | None:
        try:
            request.body = json.loads(request.raw)
            request.model = request.body.get("model", "")
            request.stream = bool(request.body.get("stream"))
            if rejection := self.histories.recall(request):
                return rejection
            FORMATS[request.mode].read(request)
            request.system = "\n".join(block.content["text"] for block in request.system_blocks)
            return first_broken(request, tool_search=self.tool_search, additions=self.additions)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            return Rejection("malformed", f"not a valid {request.mode} request: {error!r}")

    def _next_reply(self, request: Request) -> Reply:
        with self._lock:
            if self.auxiliary is not None and not request.tools + request.added:
                entry = self.auxiliary
            else:
                entry = self._queue.popleft() if self._queue else self.default
        reply = as_reply(entry(request) if callable(entry) else entry)
        parts = [_with_id(part, request, at) for at, part in enumerate(reply.parts)]
        return Reply(*parts, delay=reply.delay, input_tokens=reply.input_tokens)

    def _usage(self, request: Request, reply: Reply) -> Usage:
        with self._lock:
            usage = self.cache.charge(request)
        if reply.input_tokens is not None:
            usage = Usage(input=reply.input_tokens)
        generated = reply.text + "".join(call.name + call.arguments_json for call in reply.calls)
        return replace(usage, output=1 + len(generated) // BYTES_PER_TOKEN)

    def _embed(self, body: dict[str, Any]) -> Response:
        self.embedding_requests.append(body)
        fault = as_reply(self.embedding_fault or [])
        self._closed.wait(fault.delay)
        if fault.error:
            return json_response(openai_error(fault.error.status, fault.error.message), fault.error.status)
        return json_response(embeddings.respond(body, self.synonyms))

    def _summaries(self) -> list[dict[str, Any]]:
        return [
            {
                "mode": request.mode,
                "body": request.body,
                "tool_names": request.tool_names,
                "tool_bytes": request.tool_bytes,
                "messages": [vars(item) for item in request.messages],
                "extends_previous": index > 0 and request.extends(self.requests[index - 1]),
                "usage": request.usage and vars(request.usage),
                "rejection": request.rejection and request.rejection._asdict(),
            }
            for index, request in enumerate(self.requests)
        ]


def _with_id(part: Any, request: Request, at: int) -> Any:
    if isinstance(part, Call | Search) and part.id is None:
        prefix = "srvtoolu" if isinstance(part, Search) else _CALL_PREFIXES.get(request.mode, "call")
        return replace(part, id=f"{prefix}_{token(request.id, at)}")
    return part
