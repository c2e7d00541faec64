"""Calls the component under one set of valid settings, and fetches the inputs that it says it wants."""

from __future__ import annotations

import json
import logging
from collections.abc import Callable
from typing import Any, TypeVar

from .. import classifier
from ..binding import Catalog, ResolvedSettings
from ..binding.documents import dumps, ends
from ..binding.generated_documents import Wants
from ..errors import InputError
from ..semantic import embedder_for
from ..values import Json
from . import patch
from .catalogs import Catalogs
from .situation import Situation
from .store import LEARNED, Store

logger = logging.getLogger("tool_slimmer")

T = TypeVar("T")


class Planner:
    """Anything here may raise."""

    def __init__(
        self, resolved: ResolvedSettings, store: Store, toolset_of: Callable[[str], str | None]
    ) -> None:
        self.settings = resolved.settings
        #: What the component knows of endpoints, for every conversation.
        self.endpoints = ""
        self._store = store
        self._catalogs = Catalogs(dumps(self.settings), toolset_of)
        self._embedder = embedder_for(self.settings)
        self._unreadable_record = ""
        self._warned: set[str] = set()
        self.warn(resolved.warnings)

    def warn(self, warnings: list[str]) -> None:
        """Log those that are new."""
        for warning in warnings:
            if warning not in self._warned:
                self._warned.add(warning)
                logger.warning("tool-slimmer: %s", warning)

    def index(self, tools: list[Any], conventions: Json) -> Catalog:
        """The catalog of `tools`, with what has been learned so far."""
        catalog = self._catalogs.get(tools, conventions)
        if self._embedder:
            self._embedder.prepare_in_background(catalog)
        if self.settings["learning"]["enabled"]:
            learned = self._store.get(LEARNED)
            try:
                if learned != self._unreadable_record or not learned:
                    catalog.set_learned(learned)
            except InputError as error:
                self._unreadable_record = learned
                logger.warning("tool-slimmer: ranking without what was learned: %s", error)
        return catalog

    def finish(
        self, step: Callable[[str], T | str], facts: Json, situation: Situation, request: object = None
    ) -> T:
        """What `step` gives for `facts`, once they hold all that it wants."""
        while isinstance(outcome := step(dumps(facts)), str):
            wants: Wants = json.loads(outcome)
            for name in wants:
                facts = {**facts, name: self._fetch(name, wants, situation, {"request": request})}
        return outcome

    def route(self, catalog: Catalog, state: str, calls: list[Json], situation: Situation) -> list[Json]:
        """The outcome of each of `calls`, as docs/planning.md specifies it."""

        def step(event: str) -> list[Json] | str:
            actions = json.loads(catalog.plan(state, f'{{"calls":{event}}}')[1])
            return dumps(actions["wants"]) if "wants" in actions else list(actions["calls"])

        return self.finish(step, {"calls": calls, "longest_result": situation.longest_result}, situation)

    def _fetch(self, name: str, wants: Wants, situation: Situation, document: Json) -> object:
        if name == "texts":
            wanted = wants["texts"].items()
            return {key: ends(patch.at(document, each["at"]), each["ends"]) for key, each in wanted}
        if name == "refusals":
            return {tool: situation.refusal and situation.refusal(tool) for tool in wants["refusals"]}
        if name == "route" and (question := wants["route"]):
            return classifier.ask(dict(question), self.settings["router"], situation.classifier)
        if name == "vectors" and self._embedder:
            return self._embedder.vectors_or_none(wants["vectors"]) or {}
        raise InputError(f"the component wants {name}, which this host cannot supply; reinstall tool-slimmer")
