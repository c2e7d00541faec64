"""Runs the steps of a scenario on the Python rewriter and transport."""

import copy
import itertools
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import httpx

from tool_slimmer import MemoryStore, Rewriter, Situation, Transport

Json = dict[str, Any]
#: Gives a recorded response, or `None` for a connection that fails.
Responder = Callable[[httpx.Request], Json | None]

GOLDEN = Path(__file__).with_name("golden")
GAINS = ("usage", "called", "missed", "found", "recovery_calls")


def steps_in(path):
    scenario = json.loads(path.read_bytes())

    def expanded(value):
        if isinstance(value, dict):
            return (
                scenario["parts"][value["$"]] if "$" in value else {k: expanded(v) for k, v in value.items()}
            )
        return [expanded(item) for item in value] if isinstance(value, list) else value

    return expanded(scenario["steps"])


def in_chunks(text: str, cuts: list[int]) -> Iterator[bytes]:
    """The bytes of `text`, in chunks whose lengths are `cuts`, over and over."""
    rest, lengths = text.encode(), itertools.cycle(cuts)
    while rest:
        yield rest[: (length := next(lengths))]
        rest = rest[length:]


class Host:
    def __init__(self):
        self._store = MemoryStore()

    def run(self, action, given):
        return copy.deepcopy(getattr(self, f"_{action}_step")(copy.deepcopy(given)))

    def relay(self, given: Json, respond: Responder) -> Json:
        """What the provider and the client get of a request through a transport."""
        sent = []

        def answer(request: httpx.Request) -> httpx.Response:
            sent.append(json.loads(request.content))
            if not (recorded := respond(request)):
                raise httpx.ConnectError("the connection failed")
            chunks = in_chunks(recorded["body"], given["cuts"])
            return httpx.Response(recorded["status"], headers=recorded["headers"], content=chunks)

        transport = Transport(self._settings, transport=httpx.MockTransport(answer), store=self._store)
        body = json.dumps(given["request"], ensure_ascii=False, separators=(",", ":"))
        with httpx.Client(transport=transport) as client:
            response = client.post(given["url"], content=body)
        return {"sent": sent, "status": response.status_code, "body": response.text}

    def _relay_step(self, given: Json) -> Json:
        return self.relay(given, lambda _: given["responses"].pop(0))

    def _start_step(self, given):
        self._settings = given["settings"]
        options = {"platform": given["platform"], "store": self._store, "toolset_of": given["toolsets"].get}
        self._rewriter = Rewriter(given["settings"], **options)

    def _store_step(self, values):
        for key, value in values.items():
            self._store.update(key, lambda _, value=value: value)

    def _rewrite_step(self, given):
        facts, before = given["situation"], copy.deepcopy(given["request"])
        situation = Situation(**{**facts, "classifier": lambda *_: facts.get("classifier")})
        self._exchange = self._rewriter.rewrite(given["request"], given["conversation"], situation)
        assert given["request"] == before, "the caller's request was modified"
        return self._exchange.request

    def _unwrap_step(self, response):
        return [self._exchange.unwrap(response), [self._exchange.report.get(key) for key in GAINS]]

    def _answer_step(self, call):
        return self._exchange.answer(*call)

    def _fail_step(self, given):
        error = Exception(given["message"])
        error.status_code = given["status"]
        return self._exchange.should_retry(error)

    def _fork_step(self, ids):
        self._rewriter.fork(*ids)

    def _learned_step(self, _):
        return json.loads(self._store.get("learned") or "{}").get("turns", 0)
