"""Serves what an exchange asks for, without I/O of its own: it yields what a transport must do."""

from __future__ import annotations

import base64
import codecs
import json
import logging
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from ..binding.documents import dumps, encode
from ..binding.exchange import HttpExchange, SharedCatalog
from ..binding.generated_documents import Actions
from ..binding.results import Step
from ..errors import describe
from ..rewriting import Exchange, Record, Rewriter, Situation
from ..rewriting.store import OF_A_CALLER
from ..storage.home import Home
from ..storage.state.decisions import log_exchange
from ..values import Json
from . import last_resort
from .callers import CREDENTIAL, identify
from .orders import Order, Orders, Respond, Send, Slow, Write

logger = logging.getLogger("tool_slimmer")

#: The most of a stream that is read without being slow.
_QUICK_BYTES = 8 << 10


@dataclass
class Driver:
    """One request of either library. If it gives no orders, the request is none of our business."""

    rewriter: Rewriter
    platform: str
    #: Where to log, if anywhere.
    home: Home | None
    request: Any
    _caller: str = ""
    _learned: str = ""
    #: The round that is under way, when it began and when it was sent.
    _round: Json = field(default_factory=dict)
    _times: list[float] = field(default_factory=list)

    def run(self) -> Orders:
        yield Slow()
        self._times = [time.perf_counter()]
        try:
            with closing(HttpExchange(self.rewriter.planner.document)) as exchange:
                yield from self._follow(exchange)
        except Exception as error:
            if len(self._times) > 1 or not self.rewriter.policy().settings["fail_open"]:
                raise
            logger.warning("tool-slimmer: failing open: %s", describe(error))
            yield from last_resort.run(self.rewriter, self.request)
        finally:
            self._log()

    def _follow(self, exchange: HttpExchange) -> Orders:
        step, failure = self._open(exchange), None
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        while True:
            actions: Actions = json.loads(step.actions) if step.actions else {}
            if actions:
                yield from self._act(exchange, actions)
            # Each order costs an async transport a trip from its worker thread and back.
            is_idle = not step.output and step.next != "read"
            reply: Any = None if is_idle else (yield Write(encode(step.output), reads=step.next == "read"))
            if step.next != "read":
                yield Slow()
            if step.next == "send":
                self._times[1:] = [time.perf_counter()]
                reply = yield Send(encode(step.body), actions.get("headers", {}), actions.get("delay") or 0)
                decoder.reset()
            if isinstance(reply, Exception):
                yield Slow()
                step, failure = exchange.step("broke"), reply
            elif step.next == "read":
                if not 0 < len(reply) <= _QUICK_BYTES:
                    yield Slow()
                step = exchange.step("received", decoder.decode(reply)) if reply else exchange.step("ended")
            elif step.next == "send":
                step = exchange.step(
                    "responded", dumps({"status": reply.status_code, "headers": dict(reply.headers)})
                )
            elif step.next == "load":
                step = exchange.step("loaded", self._load(actions.get("keys", [])))
            elif step.next == "fetch":
                step = exchange.step(
                    "fetched", dumps(self.rewriter.planner.fetch(actions["wants"], Situation()))
                )
            elif step.next == "fail" and failure:
                raise failure
            else:
                yield from last_resort.relay() if step.next == "pass" and len(self._times) > 1 else ()
                return

    def _open(self, exchange: HttpExchange) -> Step:
        headers, url, body = self.request.headers, self.request.url, self.request.content
        self._caller = identify(url.netloc.decode(), [*headers.items(), *url.params.multi_items()])
        shown = {name: value[:5] if CREDENTIAL.search(name) else value for name, value in headers.items()}
        opening = {"method": self.request.method, "url": str(url), "headers": shown, "time": time.time()}
        text = (
            base64.b64encode(body).decode()
            if "content-encoding" in headers
            else body.decode(errors="replace")
        )
        return exchange.step("open", dumps({**opening, "caller": self._caller, "name": uuid4().hex}), text)

    def _load(self, keys: list[str]) -> str:
        store, found = self.rewriter.store, {}
        if self.rewriter.settings["learning"]["enabled"]:
            self._learned = self._learned or store.get(self._caller + OF_A_CALLER)
        for key in keys:
            if any(record := store.load(key)):
                found = {"key": key, **record._asdict()}
                break
        return dumps({**found, "learned": self._learned})

    def _act(self, exchange: HttpExchange, actions: Actions) -> Generator[Order | Slow, Any, None]:
        planner, store = self.rewriter.planner, self.rewriter.store
        if actions.keys() != {"respond"}:
            yield Slow()
        planner.warn(actions.get("warnings", []))
        planner.warn(actions.get("notices", []), logging.INFO)
        self._round.get("report", {}).update(actions.get("outcome") or {})
        if begun := actions.get("log"):
            self._log()
            self._round = dict(begun)
        try:
            for save in actions.get("save", ()):
                if not (save["if_absent"] and any(store.load(save["key"]))):
                    store.save(save["key"], Record(save["state"], save["plan"], save["calls"]))
            if actions.get("learn"):
                store.update(self._caller + OF_A_CALLER, exchange.learn)
        except Exception as error:
            # The response is paid for, so it is returned whatever `fail_open` says.
            logger.warning("tool-slimmer: the conversation was not stored: %s", describe(error))
        if (embed := actions.get("embed")) and planner.embedder:
            planner.embedder.prepare_in_background(SharedCatalog(embed["catalog"], tuple(embed["passages"])))
        if actions.get("respond") or actions.get("status"):
            yield Respond(actions.get("status"))

    def _log(self) -> None:
        if self._round and len(self._times) > 1:
            (begun, sent), now, about = self._times, time.perf_counter(), self._round
            about.update(provider=self.request.url.host, platform=self.platform or "library", relayed=True)
            if self.home:
                log_exchange(
                    self.home, self.rewriter, Exchange({}, about["report"]), about, sent - begun, now - sent
                )
            self._round, self._times = {}, [now, now]
