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
from ..lru import LruCache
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
        self.settings, self.document = resolved.settings, dumps(resolved.settings)
        #: What the component knows of endpoints, for every conversation.
        self.endpoints = ""
        self._store = store
        self._catalogs = Catalogs(self.document, toolset_of)
        self.embedder = embedder_for(self.settings)
        self._unreadable_record = ""
        self._warned: LruCache[str, bool] = LruCache(1_000)
        self.warn(resolved.warnings)

    def warn(self, warnings: list[str], level: int = logging.WARNING) -> None:
        """Log those that are new."""
        for warning in warnings:
            if not self._warned.get(warning):
                self._warned.put(warning, True)
                logger.log(level, "tool-slimmer: %s", warning)

    def index(self, tools: list[Any], conventions: Json) -> Catalog:
        """The catalog of `tools`, with what has been learned so far."""
        catalog = self._catalogs.get(tools, conventions)
        if self.embedder:
            self.embedder.prepare_in_background(catalog)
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
            facts = facts | self.fetch(json.loads(outcome), situation, request)
        return outcome

    def fetch(self, wants: Any, situation: Situation, request: object = None) -> Json:
        """Each input that the component `wants`."""
        return {name: self._fetch(name, wants, situation, {"request": request}) for name in wants}

    def route(self, catalog: Catalog, state: str, calls: list[Json], situation: Situation) -> list[Json]:
        """The outcome of each of `calls`, as wit/api.wit specifies it."""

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
        if name == "skill_details" and situation.describe_skills:
            return situation.describe_skills()
        if name == "route" and (question := wants["route"]):
            return classifier.ask(dict(question), self.settings["router"], situation.classifier)
        if name == "vectors" and self.embedder:
            return self.embedder.vectors_or_none(wants["vectors"]) or {}
        raise InputError(f"the component wants {name}, which this host cannot supply; reinstall tool-slimmer")
