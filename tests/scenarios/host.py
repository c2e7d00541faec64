"""Runs the steps of a scenario on the Python rewriter."""

import copy
import json
from pathlib import Path

from tool_slimmer import MemoryStore, Rewriter, Situation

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


class Host:
    def __init__(self):
        self._store = MemoryStore()

    def run(self, action, given):
        return copy.deepcopy(getattr(self, f"_{action}_step")(copy.deepcopy(given)))

    def _start_step(self, given):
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
