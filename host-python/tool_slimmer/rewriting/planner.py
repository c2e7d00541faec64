"""Asks the component for plans, and fetches the inputs that it says it wants."""

from __future__ import annotations

import json
import logging
from collections.abc import Callable
from typing import Any

from .. import classifier
from ..binding import Catalog, ResolvedSettings
from ..binding.documents import dumps
from ..errors import InputError
from ..semantic import embedder_for
from ..values import Json
from .catalogs import Catalogs, Indexed
from .fallback import Policy, read_object
from .store import LEARNED, Store

logger = logging.getLogger("tool_slimmer")


class Planner:
    """The component under one set of valid settings. Anything here may raise."""

    def __init__(
        self,
        resolved: ResolvedSettings,
        store: Store,
        policy_key: str,
        toolset_of: Callable[[str], str | None] | None,
    ) -> None:
        self.settings = resolved.settings
        self._store, self._policy_key = store, policy_key
        self._catalogs = Catalogs(dumps(self.settings), toolset_of)
        self._embedder = embedder_for(self.settings)
        self._unreadable_record = ""
        for warning in resolved.warnings:
            logger.warning("tool-slimmer: %s", warning)

    def index(self, tools: list[Any]) -> Indexed:
        """The catalog of `tools`, with what has been learned so far."""
        indexed, is_new = self._catalogs.get(tools)
        if is_new:
            excluded = indexed.catalog.summary.excluded
            self._store.update(
                self._policy_key, lambda known: Policy.remember(known, self.settings, indexed.names, excluded)
            )
        if self._embedder:
            self._embedder.prepare_in_background(indexed.catalog)
        if self.settings["learning"]["enabled"]:
            self._supply(indexed.catalog)
        return indexed

    def step(
        self, catalog: Catalog, state: str, kind: str, event: Json, model: classifier.Classifier | None = None
    ) -> tuple[str, str, Json]:
        """The next state and the actions for one event, the latter both as text and parsed."""
        while True:
            next_state, text = catalog.plan(state, dumps({kind: event}))
            actions = json.loads(text)
            if "wants" not in actions:
                return next_state, text, actions
            event = {
                **event,
                **{name: self._fetch(name, wanted, model) for name, wanted in actions["wants"].items()},
            }

    def learn(self, catalog: Catalog, observation: Json) -> None:
        """Add one finished turn to what has been learned."""

        def add(learned: str) -> str:
            # A torn record is started afresh. A newer release's is refused, and so kept.
            return catalog.learn(learned if read_object(learned) else "", dumps([observation]))

        if self.settings["learning"]["enabled"]:
            self._store.update(LEARNED, add)

    def _fetch(self, name: str, wanted: Any, model: classifier.Classifier | None) -> object:
        if name == "route":
            return classifier.ask(wanted, self.settings["router"], model)
        if name == "vectors" and self._embedder:
            return self._embedder.vectors_or_none(wanted) or {}
        raise InputError(f"the component wants {name}, which this host cannot supply; reinstall tool-slimmer")

    def _supply(self, catalog: Catalog) -> None:
        learned = self._store.get(LEARNED)
        try:
            if learned != self._unreadable_record or not learned:
                catalog.set_learned(learned)
        except InputError as error:
            self._unreadable_record = learned
            logger.warning("tool-slimmer: ranking without what was learned: %s", error)
