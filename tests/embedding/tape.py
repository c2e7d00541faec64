"""A Python rewriter that records what it is asked, to see whether the JavaScript one answers alike."""

import json
import re

from harness.programs import ROOT, built, run

from tool_slimmer import MemoryStore, Rewriter
from tool_slimmer.binding import component_path
from tool_slimmer.rewriting import Situation


def copied(value):
    return json.loads(json.dumps(value))


class Tape:
    """It stands for a rewriter and for its latest exchange. Situations are dicts of plain values."""

    def __init__(self):
        self.store = MemoryStore()
        self.steps, self.results = [], []

    def note(self, step, result=None):
        self.steps.append(copied(step))
        self.results.append(copied(result))

    def start(self, settings, toolsets=None):
        """Go on with a new rewriter, as after a restart."""
        self.rewriter = Rewriter(settings, store=self.store, toolset_of=(toolsets or {}).get)
        self.note(["start", settings, toolsets or {}])

    def rewrite(self, request, conversation, situation=None):
        facts = situation or {}
        reply = facts.get("classifier")
        situation = Situation(**{**facts, "classifier": lambda *_: reply})
        self.exchange = self.rewriter.rewrite(request, conversation, situation)
        self.request, self.report = dict(self.exchange.request), self.exchange.report
        # Only Python's SDKs take headers among a request's keys.
        self.headers = self.request.pop("extra_headers", {})
        record = self.store.load(conversation)
        camel = {re.sub("_(.)", lambda m: m[1].upper(), key): each for key, each in facts.items()}
        stored = record._asdict() if any(record) else None
        self.note(["rewrite", request, conversation, camel], [self.request, self.headers, stored])
        return self

    def unwrap(self, response):
        self.note(["unwrap", copied(response)], [self.exchange.unwrap(response), self.report])
        return response

    def answer(self, name, arguments):
        self.note(["answer", name, arguments], self.exchange.answer(name, arguments))
        return self.results[-1]

    def should_retry(self, status, message):
        error = Exception(message)
        error.status_code = status
        self.note(["retry", {"status": status, "message": message}], self.exchange.should_retry(error))
        return self.results[-1]

    def fork(self, parent, child):
        self.note(["fork", parent, child], self.rewriter.fork(parent, child))

    def replay(self):
        """Fail unless JavaScript gives the same results, with each request's keys in the same order."""
        self.note(["learned"], json.loads(self.store.get("learned") or "{}").get("uses"))
        built("host-js/dist/index.js")
        output = run(
            "node", ROOT / "tests/embedding/replay.js", component_path(), stdin=json.dumps(self.steps)
        )
        results = map(json.loads, json.loads(output))
        for at, (step, result, expected) in enumerate(zip(self.steps, results, self.results, strict=True)):
            if result != expected:
                raise AssertionError(f"step {at}, {step[0]}: {contrast(result, expected, sort_keys=True)}")
            if step[0] == "rewrite" and json.dumps(result[0]) != json.dumps(expected[0]):
                raise AssertionError(f"step {at}, the keys' order: {contrast(result[0], expected[0])}")


def contrast(*values, **options):
    ours, theirs = (json.dumps(value, **options) for value in values)
    at = next((at for at, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), 0)
    around = slice(max(at - 150, 0), at + 150)
    return f"\nJavaScript: {ours[around]}\nPython:     {theirs[around]}"
