"""One rewritten request, and what becomes of its response."""

from __future__ import annotations

import json
import logging
from collections.abc import AsyncIterable, Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar, cast

from ..binding import Catalog, note_failure
from ..binding.documents import dumps
from ..errors import InputError, ToolSlimmerError, describe
from ..tool_lists import names_of
from ..values import Json
from . import patch
from .call import Call, calls_in
from .fallback import LastResort
from .planner import Planner
from .situation import Situation
from .store import LEARNED, Store

logger = logging.getLogger("tool_slimmer")

R = TypeVar("R")

REFUSABLE = "tool search, native additions or a long list"


@dataclass
class Planned:
    """What the component made of a request."""

    planner: Planner
    catalog: Catalog
    state: str
    ticket: str


@dataclass
class CallRouter:
    """Decides what becomes of a conversation's calls until its next request."""

    store: Store
    conversation: str
    situation: Situation
    #: Every tool that the framework offers the conversation.
    tools: list[Any]
    last_resort: Callable[[], LastResort]
    #: `None` if the component failed.
    planned: Planned | None = None
    #: False in a dry run or with `enabled: false`, where a call is only refused if it is forbidden.
    applies: bool = True

    @property
    def catalog(self) -> Catalog | None:
        return self.planned.catalog if self.planned else None

    @property
    def offered(self) -> list[Any]:
        """`tools` under their plain names, without those that the bridge stands in for."""
        conventions = self.situation.conventions or {}
        plain, named = conventions.get("names", {}), zip(self.tools, names_of(self.tools), strict=True)
        left = (
            (tool, name)
            for tool, name in named
            if plain.get(name, name) not in conventions.get("replaced", ())
        )
        return [{**tool, "name": plain[name]} if name in plain else tool for tool, name in left]

    def route(self, calls: list[Call]) -> list[Json]:
        """The outcome of each call, as wit/api.wit specifies it. Without the component, its answer."""
        if planned := self.planned:
            given = [{"name": call.name, "arguments": call.text} for call in calls]
            try:
                return planned.planner.route(planned.catalog, planned.state, given, self.situation)
            except ToolSlimmerError as error:
                logger.warning("tool-slimmer: routing calls by name alone: %s", describe(error))
        last_resort = self.last_resort()
        answer = last_resort.answer if self.applies else last_resort.refusal
        return [{"answer": answer(call.name)} for call in calls]

    def answer(self, name: str, arguments: object) -> str | None:
        """The result of a call that Tool Slimmer answers itself; `None` for one that the caller must run."""
        return cast("str | None", self.route([Call("", name, arguments or {})])[0]["answer"])

    def follow(self, response: object, report: Json) -> list[tuple[str, str]]:
        """Make the calls in `response` run. Returns the id and the name of each, as the model made it."""
        if self.planned:
            try:
                return self._follow(self.planned, response, report)
            except ToolSlimmerError as error:
                report["error"] = describe(error)
                logger.warning("tool-slimmer: leaving the calls as they are: %s", describe(error))
        plain = (self.situation.conventions or {}).get("names", {})
        return [(call_id, plain.get(name, name)) for call_id, name in calls_in(patch.whole(response))]

    def _follow(self, planned: Planned, response: object, report: Json) -> list[tuple[str, str]]:
        planner, catalog, record = planned.planner, planned.catalog, self.store.load(self.conversation)
        text = dumps(patch.whole(response))
        step = partial(catalog.rewrite_response, planned.state, record.calls, planned.ticket, text)
        done = planner.finish(step, {"endpoints": planner.endpoints}, self.situation)
        patch.apply({"response": response}, json.loads(done.edits), in_place=True)
        report.update(json.loads(done.report))
        planner.endpoints = done.endpoints
        if done.calls != record.calls:
            self.store.save(self.conversation, record._replace(calls=done.calls))
        if done.observations:
            self.store.update(LEARNED, lambda learned: catalog.learn(learned, done.observations))
        return [(call_id, name) for call_id, name in json.loads(done.made)]


@dataclass
class Exchange:
    """Send `request`, pass the response to `unwrap`, and offer each call to `answer` before running it."""

    #: What to send. It shares its unchanged parts with the request that was given, which is not modified.
    request: Json
    #: Sizes and names for a log, with no word of any message. `unwrap` adds usage, misses and recoveries.
    report: Json
    #: What went wrong, if this is a fallback.
    error: Exception | None = None
    router: CallRouter | None = field(default=None, repr=False)
    #: After `unwrap`, the id and the name of each call as the model made it.
    made: list[tuple[str, str]] = field(default_factory=list, repr=False)

    def unwrap(self, response: R) -> R:
        """Rename the `use_tool` calls in a whole `response` to the real tools, in place, and return it.

        Raises `InputError` for a stream.
        """
        if _is_streamed(response):
            raise InputError(
                "unwrap needs a whole response, not a stream; pass the one that your SDK "
                "assembles, or use tool_slimmer.Transport, which rewrites streams"
            )
        try:
            if self.router:
                self.made = self.router.follow(response, self.report)
        except Exception as error:
            # The response is paid for, so it is returned whatever `fail_open` says.
            self.report["error"] = describe(error)
            logger.warning("tool-slimmer: could not finish with a response: %s", describe(error))
        return response

    def should_retry(self, error: BaseException) -> bool:
        """Whether `error` refuses something that we added. If so, rewrite and send again."""
        if not (self.router and (planned := self.router.planned)):
            return False
        statuses = [
            getattr(each, key, None) for each in (error, error.__cause__) for key in ("status_code", "code")
        ]
        failure = dumps({"statuses": statuses, "message": str(error)})
        try:
            retry, planned.planner.endpoints = note_failure(
                planned.ticket, planned.planner.endpoints, failure
            )
        except ToolSlimmerError as further:
            logger.warning("tool-slimmer: could not judge the provider's error: %s", describe(further))
            return False
        if retry:
            logger.warning("tool-slimmer: the provider refused %s; going on without", REFUSABLE)
        return retry

    def answer(self, name: str, arguments: object) -> str | None:
        """The result of a call that Tool Slimmer answers itself; `None` for one that the caller must run."""
        return self.router.answer(name, arguments) if self.router else None


def _is_streamed(response: object) -> bool:
    """A manager, such as an SDK's `stream()` returns, is one too."""
    opens = hasattr(type(response), "__enter__") or hasattr(type(response), "__aenter__")
    return opens or isinstance(response, Iterator | AsyncIterable | list | tuple)
