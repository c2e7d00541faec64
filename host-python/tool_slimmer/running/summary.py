"""Keeps what the proxy logs off the agent's screen, and makes one line of it."""

from __future__ import annotations

import logging
from collections import Counter

from ..reports.agents import agents_seen, treatment
from ..reports.decisions import Event
from ..reports.prices import dollars, price_list
from ..reports.totals import Totals
from ..storage.home import Home
from .launch import Launch


class Summary(logging.Handler):
    """It has only this process's decisions, while the log has those of other runs too."""

    def __init__(self) -> None:
        super().__init__()
        self._events: list[Event] = []
        self._warning = ""

    def listen(self) -> None:
        logging.captureWarnings(True)
        logging.basicConfig(handlers=[self], level=logging.WARNING, force=True)
        logging.getLogger("tool_slimmer.decisions").setLevel(logging.DEBUG)

    def emit(self, record: logging.LogRecord) -> None:
        if decision := getattr(record, "decision", None):
            self._events.append(Event(decision["timestamp"], decision["context"], decision["metrics"]))
        elif record.name == "tool_slimmer":
            self._warning = record.getMessage().removeprefix("tool-slimmer: ")

    def line(self, home: Home, launch: Launch, requests: int) -> str:
        parts = [self._outcome(home, launch, requests)]
        parts += [f"Left {name} alone: {why}" for name, why in launch.left_alone.items()]
        parts += [f"Last warning: {self._warning}"] if self._warning else []
        return " ".join(f"tool-slimmer: {'. '.join(parts)}.".split())

    def _outcome(self, home: Home, launch: Launch, requests: int) -> str:
        if not requests:
            why = f": it made none, or {launch.bypass or 'it used another address'}"
            return f"no request of {launch.name} came through{'' if launch.left_alone else why}"
        if not self._events:
            return f"passed on {_requests(requests)}; none offered tools, or log_decisions is off"
        if not (events := [event for event in self._events if not event.has_failed]):
            return f"{_requests(requests)} came through, and none with tools succeeded"
        applied = [event for event in events if not event.is_dry]
        billed = [event for event in applied if event.session and event.prompt]
        if (removed := round(sum(event.removed for event in billed or applied))) <= 0:
            usual = agents_seen(Counter(map(treatment, events)))[0]
            why = usual["outcome"].partition(": ")[2] or "it has too few tools to hide"
            return f"nothing to slim in {_requests(len(events))} of {launch.name}: {why}"
        said = f"left about {removed:,} tokens of tool schemas out of {_requests(len(billed or applied))}"
        if not billed:
            return f"{said}, for which no usage was reported"
        totals = Totals.of(billed, price_list(home))
        share, money = totals.figures()["estimated"]["net_saved_percent"], totals.money()
        said += f", which {'saved' if share >= 0 else 'added'} about {abs(share):.0f}% of the bill"
        is_priced = money and not money["unpriced_models"] and money["net_saved"] * share >= 0
        return f"{said} ({dollars(money['net_saved'])})" if money and is_priced else said


def _requests(count: int) -> str:
    return f"{count:,} request{'s' * (count != 1)}"
