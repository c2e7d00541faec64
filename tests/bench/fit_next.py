"""Fits the weights of guest/src/plan/listing/next_tools.json, and prints them.

    PYTHONPATH=tests python -m bench.fit_next DATA > guest/src/plan/listing/next_tools.json

The stepwise model plays each set with the weights as they are built. After each call, every candidate is an
example. Each set is also judged by a fit that has not seen it.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path

import numpy as np

from . import sets
from .agents import Slimmer
from .replay import FINDERS, Model, Send, replay
from .sets import Json

#: How much each set counts. Only the first has every step of a turn, in the order in which it is taken.
SETS = {sets.WORKDAYS: 6, **dict.fromkeys((*sets.WRITTEN, "bfcl-multiturn", "tooltalk", sets.MCP), 1)}

#: What it is worth that a tool is needed only in a later turn, whose message may reveal it anyway.
LATER = 0.7
RIDGE = 1e-5


class Recorder(Slimmer):
    """Notes the candidates after each real call, with the number of that call in its conversation."""

    def __init__(self, tools: list[Json]) -> None:
        super().__init__(tools, {})
        self.candidates: list[list[Json]] = []
        self.called: set[str] = set()

    def complete(self, conversation: str, messages: list[Json], send: Send) -> Json:
        response = super().complete(conversation, messages, send)
        planned = self._exchange.router and self._exchange.router.planned
        for call in response["choices"][0]["message"].get("tool_calls", ()):
            if planned and (name := call["function"]["name"]) not in FINDERS:
                event = {"called": name, "is_first": name not in self.called}
                self.called.add(name)
                self.candidates.append(
                    json.loads(planned.catalog.plan(planned.state, json.dumps({"next": event}))[1])
                )
        return response


def examples(chosen: sets.Set) -> tuple[list[Json], list[float]]:
    tools = chosen.tools
    recorder, terms, labels = Recorder(tools), [], []
    for session in chosen.sessions:
        recorder.candidates, recorder.called = [], set()
        replay(recorder, Model(tools, is_stepwise=True), session)
        calls = [
            (at, name) for at, turn in enumerate(session["turns"]) for name in turn.get("calls", turn["gold"])
        ]
        for number, candidates in enumerate(recorder.candidates):
            turn_of = {name: at for at, name in reversed(calls[number + 1 :])}
            for each in candidates:
                turn = turn_of.get(each["name"])
                terms.append(each["terms"])
                labels.append(0.0 if turn is None else 1.0 if turn == calls[number][0] else LATER)
    return terms, labels


def fit(parts: dict[str, tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    x, y = np.vstack([x for x, _ in parts.values()]), np.concatenate([y for _, y in parts.values()])
    share = np.concatenate(
        [np.full(len(y), SETS[name] / len(y) / len(parts)) for name, (_, y) in parts.items()]
    )
    return logistic(x, y, share)


def logistic(x: np.ndarray, y: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Logistic regression by Newton's method, in which each example has its `share`."""
    weights, ridge = np.zeros(x.shape[1]), RIDGE * np.eye(x.shape[1])
    for _ in range(20):
        chances = 1 / (1 + np.exp(-x @ weights))
        curve = (x.T * (share * chances * (1 - chances))) @ x + ridge
        weights -= np.linalg.solve(curve, x.T @ (share * (chances - y)) + ridge @ weights)
    return weights


def main() -> None:
    played = {name: examples(sets.load(Path(sys.argv[1]), name)) for name in SETS}
    parts = {
        name: (np.array([list(each.values()) for each in terms]), np.array(labels))
        for name, (terms, labels) in played.items()
    }
    for name, (x, y) in parts.items():
        chances = 1 / (1 + np.exp(-x @ fit({other: part for other, part in parts.items() if other != name})))
        likely = chances > 0.15
        figures = f"{chances[likely].mean():.2f} foretold, {y[likely].mean():.2f} needed"
        print(f"{name}: {likely.sum()} likely tools, {figures}", file=sys.stderr)
    names = played[sets.WORKDAYS][0][0]
    print(json.dumps(dict(zip(names, fit(parts).round(2).tolist(), strict=True)), indent=2))


if __name__ == "__main__":
    main()
