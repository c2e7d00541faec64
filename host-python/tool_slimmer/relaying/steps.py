"""One request from its body to the end of its response, without I/O: it yields what a transport must do."""

from __future__ import annotations

import codecs
import json
import logging
import time
from collections.abc import Callable, Generator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ..binding.documents import dumps, encode
from ..binding.relay import Relay
from ..binding.results import Passage
from ..errors import describe
from ..rewriting import Exchange, Situation, patch
from ..rewriting.fallback import tools_in
from ..tool_lists import functions_in
from ..values import Json
from .callers import Caller

logger = logging.getLogger("tool_slimmer")


class Send(NamedTuple):
    """Send the request with this body and these further headers. Reply with the status and content type."""

    body: bytes
    headers: Mapping[str, str]


class Respond(NamedTuple):
    """Give the caller the status and headers of the latest response, and its body if that `is_untouched`."""

    is_untouched: bool = False


class Write(NamedTuple):
    """Give the caller `output`. If it `reads`, reply with more of the latest body, or none at its end."""

    output: bytes = b""
    reads: bool = False


class Slow(NamedTuple):
    """The way to the next step may take a while, or wait for a store. All others take microseconds."""


Action = Send | Respond | Write
Step = Action | Slow

#: The most of a stream that is read without being slow.
_QUICK_BYTES = 8 << 10

#: Takes an exchange, what is known of its request, and the seconds that it took here and at the provider.
Log = Callable[[Exchange, Json, float, float], None]


class _Refusal(Exception):
    def __init__(self, status: int, body: bytes) -> None:
        super().__init__(body.decode(errors="replace"))
        self.status_code = status


def steps(caller: Caller, url: str, betas: str, body: bytes, log: Log) -> Generator[Step, Any, None]:
    """The steps of a request to `url` whose `anthropic-beta` header is `betas`. None if it is not ours."""
    started = time.perf_counter()
    request, text = caller.bodies.read(body)
    if not request:
        return
    listed = [beta.strip() for beta in betas.split(",") if beta.strip()]
    situation = Situation(base_url=url.partition("?")[0], betas=listed)
    with ExitStack() as stack:
        copy, rounds, about = stack.enter_context(caller.copy()), None, {}
        try:
            relay = stack.enter_context(closing(Relay(url, text)))
            if not relay.opening.format:
                return
            situation = replace(situation, format=relay.opening.format)
            about = {"model": relay.opening.model, "api_mode": relay.opening.format}
            if relay.opening.can_follow:
                about["session_id"], edits = caller.resume(relay, copy)
                rounds = _Rounds(caller, copy, relay, _edited(request, edits), situation, about, log, started)
        except Exception as error:
            if not caller.rewriter.policy().settings["fail_open"]:
                raise
            logger.warning("tool-slimmer: hiding no tool from this request: %s", describe(error))
        if rounds:
            yield from rounds.run()
        else:
            exchange = caller.rewriter.rewrite(request, None, replace(situation, can_recover=False))
            log(exchange, about, time.perf_counter() - started, 0)
            yield _sending(exchange)
            yield Respond(is_untouched=True)


@dataclass
class _Rounds:
    caller: Caller
    copy: str
    relay: Relay
    #: The next round's, before it is rewritten.
    request: Json
    situation: Situation
    about: Json
    log: Log
    started: float
    is_streaming: bool = False

    def run(self) -> Generator[Step, Any, None]:
        goes_on = True
        while goes_on:
            yield Slow()
            exchange = self.caller.rewriter.rewrite(self.request, self.copy, self.situation)
            sent = time.perf_counter()
            try:
                status, content_type = yield _sending(exchange)
                if 200 <= status < 300:
                    goes_on, output = yield from self._follow(exchange, content_type)
                else:
                    exchange.report["request_failed"] = True
                    goes_on, output = yield from self._fail(exchange, status)
            finally:
                self.log(exchange, self.about, sent - self.started, time.perf_counter() - sent)
            if not (goes_on or self.is_streaming):
                yield Respond()
            yield Write(output)
            self.started = time.perf_counter()

    def _fail(self, exchange: Exchange, status: int) -> Generator[Step, Any, tuple[bool, bytes]]:
        """Whether to try again after the provider's error, and what the caller gets."""
        body = b""
        while chunk := (yield Write(reads=True)):
            body += chunk
        yield Slow()
        if status in (400, 422) and exchange.should_retry(_Refusal(status, body)):
            return True, b""
        if self.is_streaming:
            body = encode(self.relay.fail(str(status), body.decode(errors="replace")))
        return False, body

    def _follow(self, exchange: Exchange, content_type: str) -> Generator[Step, Any, tuple[bool, bytes]]:
        """Reads a response. Returns whether another round follows, and the last of this one's output."""
        listed = [name for name, _, _ in functions_in(tools_in(exchange.request)[1])]
        if exchange.router and not exchange.router.applies:
            listed = [name for name in listed if not exchange.answer(name, {})]
        if self.relay.begin(dumps(listed), content_type) and not self.is_streaming:
            self.is_streaming = True
            yield Respond()
        decoder, output = codecs.getincrementaldecoder("utf-8")("replace"), b""
        while chunk := (yield Write(output, reads=True)):
            if len(chunk) > _QUICK_BYTES:
                yield Slow()
            if (passage := self.relay.read(decoder.decode(chunk))).question:
                yield Slow()
            output = encode(self._settle(exchange, passage).output)
        yield Slow()
        passage = self._settle(exchange, self.relay.end())
        if passage.again:
            self.request = _edited(self.request, passage.again)
        else:
            self._keep()
        return bool(passage.again), encode(passage.output)

    def _settle(self, exchange: Exchange, passage: Passage) -> Passage:
        """`passage` with all that follows once its questions are answered."""
        output = passage.output
        while passage.question:
            question = json.loads(passage.question)
            answers = [exchange.answer(call["name"], call["arguments"]) for call in question["calls"]]
            passage = self.relay.judge(dumps(exchange.unwrap(question["response"])), dumps(answers))
            output += passage.output
        return Passage(output, "", passage.again)

    def _keep(self) -> None:
        try:
            if (ending := self.relay.ending()).warning:
                logger.warning("tool-slimmer: %s", ending.warning)
            self.caller.keep(ending, self.copy)
        except Exception as error:
            # The response is paid for, so it is returned whatever `fail_open` says.
            logger.warning("tool-slimmer: the conversation was not stored: %s", describe(error))


def _edited(request: Json, edits: str) -> Json:
    return dict(patch.apply({"request": request}, json.loads(edits))["request"])


def _sending(exchange: Exchange) -> Send:
    """The edits put headers where an SDK's arguments have them."""
    request = dict(exchange.request)
    headers = request.pop("extra_headers", None) or {}
    return Send(encode(dumps(request, is_tree=True)), headers)
