"""One rewritten request, and the unwrapping of its response."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ..binding import Catalog
from ..binding.documents import dumps
from ..errors import describe
from ..values import Json
from . import layout
from . import response as responses
from .call import BRIDGE_TOOLS, Call
from .fallback import read_object
from .situation import Dialect
from .store import Store
from .trial import Trial

logger = logging.getLogger("tool_slimmer")

R = TypeVar("R")

#: Far more renamed calls than fit a model's context. The oldest are forgotten beyond it.
_KEPT_CALLS = 2_000


@dataclass
class Desk:
    """Decides what becomes of a conversation's calls until its next request. It holds no message."""

    #: Gives the outcome of each call, as docs/planning.md specifies it.
    route: Callable[[list[Call]], list[Json]]
    #: Every tool that the framework offers the conversation, and their catalog unless the component failed.
    tools: Sequence[Any] = ()
    catalog: Catalog | None = None
    #: False in a dry run, where the calls are only looked at.
    applies: bool = True

    def answer(self, name: str, arguments: object) -> str | None:
        """The result of a call that Tool Slimmer answers itself; `None` for one that the caller must run."""
        return self.route([Call("", name, arguments or {})])[0]["answer"] if self.applies else None


@dataclass
class Exchange:
    """Send `request`, pass the response to `unwrap`, and offer each call to `answer` before running it."""

    #: What to send. It shares its unchanged parts with the request that was given, which is not modified.
    request: Json
    #: Sizes and names for a log, with no word of any message. `unwrap` adds usage, misses and recoveries.
    report: Json
    #: What went wrong, if this is a fallback.
    error: Exception | None = None
    desk: Desk | None = field(default=None, repr=False)
    _sequel: Sequel | None = field(default=None, repr=False)

    def unwrap(self, response: R) -> R:
        """Rename the `use_tool` calls in a whole `response` to the real tools, in place, and return it."""
        try:
            if self.report and (usage := responses.usage(response)):
                self.report["usage"] = usage
            if self.desk and self._sequel:
                self._sequel.follow(self.desk, response, self.report)
        except Exception as error:
            # The response is paid for, so it is returned whatever `fail_open` says.
            self.report["error"] = describe(error)
            logger.warning("tool-slimmer: could not finish with a response: %s", describe(error))
        return response

    def should_retry(self, error: BaseException) -> bool:
        """Whether the provider's `error` refuses Anthropic's tool search. If so, rewrite and send again."""
        trial = self._sequel and self._sequel.trial
        return bool(trial and trial.failed(error))

    def answer(self, name: str, arguments: object) -> str | None:
        """The result of a call that Tool Slimmer answers itself; `None` for one that the caller must run."""
        return self.desk.answer(name, arguments) if self.desk else None


@dataclass
class Sequel:
    """What is left to do once the response is there."""

    store: Store
    conversation: str
    dialects: Sequence[Dialect]
    #: The calls of the request's history.
    earlier: Counter[str]
    #: Called when the turn is over.
    learn: Callable[[], None] | None = None
    #: While Anthropic's server may search: the anchor of the item that the response answers.
    anchor: str | None = None
    trial: Trial | None = None

    def follow(self, desk: Desk, response: object, report: Json) -> None:
        slots = responses.slots(response)
        if self.trial:
            self.trial.succeeded()
        if self.anchor is not None:
            # Without a search it clears what an answer that the user took back may have left.
            key = layout.key_of([slot.call.id for slot in slots], self.anchor)
            self._keep({key: layout.layout_of(response, lambda name: self._read(Call("", name, {})).name)})
        if slots:
            self._route(desk, slots, report)
        elif self.learn:
            self.learn()

    def _read(self, call: Call) -> Call:
        for dialect in self.dialects:
            call = dialect.read_call(call)
        return call

    def _route(self, desk: Desk, slots: list[responses.Slot], report: Json) -> None:
        calls = [self._read(slot.call) for slot in slots]
        outcomes = desk.route(calls)
        report.update(_tally(outcomes))
        if not desk.applies:
            return
        made, earlier = {}, self.earlier.copy()
        for slot, call, outcome in zip(slots, calls, outcomes, strict=True):
            if outcome["made"]:
                call = call.changed(outcome["name"], outcome["arguments"])
            key = call.filed(earlier)
            if outcome["made"]:
                made[key] = outcome["made"]
            for dialect in reversed(self.dialects):
                call = dialect.write_call(call)
            if call is not slot.call:
                slot.write(call)
        if made:
            self._keep(made)

    def _keep(self, entries: Json) -> None:
        record = self.store.load(self.conversation)
        known = read_object(record.calls)
        kept = dict([entry for entry in {**known, **entries}.items() if entry[1]][-_KEPT_CALLS:])
        if kept != known:
            self.store.save(self.conversation, record._replace(calls=dumps(kept)))


def _tally(outcomes: list[Json]) -> dict[str, Any]:
    """The real tools `called`, the hidden ones `missed` or `found`, and the calls to the bridge itself."""
    real = [outcome for outcome in outcomes if outcome["name"] not in BRIDGE_TOOLS and not outcome["answer"]]
    return {
        "called": [outcome["name"] for outcome in real if outcome["known"]],
        "missed": [outcome["name"] for outcome in real if outcome["missed"]],
        "found": [name for outcome in outcomes for name in outcome["found"]],
        "recovery_calls": sum(outcome["name"] in BRIDGE_TOOLS for outcome in outcomes),
    }
