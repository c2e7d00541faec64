"""Rewrites provider requests. This is the one place that fails open."""

from __future__ import annotations

import json
import logging
import time
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any

from ..binding import resolve_settings
from ..binding.documents import dumps, ends
from ..binding.generated_documents import Facts, Plan
from ..errors import describe
from ..values import Json
from . import patch
from .exchange import CallRouter, Exchange, Planned
from .fallback import LastResort, tools_in
from .planner import Planner
from .policy import DEFAULTS, Policy
from .situation import Situation
from .store import MemoryStore, Record, Store

logger = logging.getLogger("tool_slimmer")

Settings = Mapping[str, Any] | None


class Rewriter:
    """Slims the requests of any number of conversations, and keeps each one's cached prefix.

        exchange = rewriter.rewrite(request, conversation="42")
        response = exchange.unwrap(send(exchange.request))
        result = exchange.answer(name, arguments) or run(name, arguments)    # for each call

    `settings` has the keys of `tool_slimmer:`, or is a function that returns them; `platform` picks a
    profile. They are checked at the first request, so that a bad one fails open. `store` keeps the
    conversations, in memory by default. `toolset_of` gives a tool's toolset by its name.
    """

    def __init__(
        self,
        settings: Settings | Callable[[], Settings] = None,
        *,
        platform: str = "",
        store: Store | None = None,
        toolset_of: Callable[[str], str | None] | None = None,
    ) -> None:
        self._given = settings
        self._platform, self._toolset_of = platform, toolset_of or (lambda _: None)
        self._policy_key = f"policy {platform}".strip()
        self.store: Store = store or MemoryStore()

    @cached_property
    def planner(self) -> Planner:
        """Raises if the settings are not valid, or the component does not work."""
        resolved = resolve_settings(self._given() if callable(self._given) else self._given, self._platform)
        remembered = dumps({"settings": {key: resolved.settings[key] for key in DEFAULTS}})
        self.store.update(self._policy_key, lambda _: remembered)
        return Planner(resolved, self.store, self._toolset_of)

    @property
    def settings(self) -> Json:
        """Every setting as it applies. Raises if they are not valid."""
        return self.planner.settings

    def policy(self) -> Policy:
        """What is known of the settings even if they, the component or the store cannot be used."""
        given = _attempt(lambda: (self._given() if callable(self._given) else self._given) or {})
        return Policy.read(given, self._platform, _attempt(lambda: self.store.get(self._policy_key)) or "")

    def has_worked(self) -> bool:
        """Whether the component has ever run with this store."""
        return bool(_attempt(lambda: self.store.get(self._policy_key)))

    def rewrite(
        self, request: Mapping[str, Any], conversation: object, situation: Situation | None = None
    ) -> Exchange:
        """Plan `request`, which is in OpenAI chat, Responses, Anthropic, Bedrock Converse or Gemini format.

        `conversation` is any id that stays the same for its life; with `None`, nothing is remembered. Raises
        only if `fail_open` is false.
        """
        request, situation = dict(request), situation or Situation()
        try:
            return self._planned(request, conversation, situation)
        except Exception as error:
            if not self.policy().settings["fail_open"]:
                raise
            logger.warning("tool-slimmer: failing open: %s", describe(error))
            return self.fall_back(request, conversation, situation, error)

    def fork(self, parent: object, child: object) -> None:
        """Let `child` go on from where `parent` is, sharing its cached prefix but not its future."""
        self.store.save(str(child), self.store.load(str(parent)))

    def _router(self, request: Json, conversation: object, situation: Situation) -> tuple[CallRouter, Json]:
        """The router of a request before it is planned, and the conventions of its tools."""
        listed = tools_in(request)[1]
        conventions = {**(situation.conventions or {}), "no_bridge": not situation.can_bridge}
        if situation.hidden_tools:
            conventions["hidden_from"] = len(listed)
        tools = [*listed, *situation.hidden_tools]
        store = MemoryStore() if conversation is None else self.store

        def last_resort() -> LastResort:
            return LastResort(self.policy(), tools, conventions, self._toolset_of)

        return CallRouter(store, str(conversation), situation, tools, last_resort), conventions

    def _planned(self, request: Json, conversation: object, situation: Situation) -> Exchange:
        router, conventions = self._router(request, conversation, situation)
        record = router.store.load(router.conversation)
        if not router.tools:
            return Exchange(request, {})
        router.applies = self.settings["enabled"]
        if not (router.applies or record.state):
            return Exchange(request, {}, None, router)
        planner = self.planner
        catalog = planner.index(router.tools, conventions)
        bare = patch.apply(request, [{"op": "add", "path": tools_in(request)[0], "value": []}])
        skeleton = dumps(patch.skeleton(bare), is_tree=True)
        facts = {key: value for key, value in vars(situation).items() if key in Facts.__annotations__}
        message = situation.message and ends(situation.message)
        facts.update(message=message, time=time.time(), endpoints=planner.endpoints)
        facts["knows_skills"] = bool(situation.describe_skills)
        step = partial(catalog.rewrite_request, record.state, record.calls, skeleton)
        done = planner.finish(step, facts, situation, request)
        planner.warn(done.warnings)
        plan: Plan = json.loads(done.plan)
        rewritten = patch.apply({"request": request, "tools": router.tools}, plan["edits"])["request"]
        if (planned := Record(done.state, "", done.calls)) != record:
            router.store.save(router.conversation, planned)
        if not self.settings["enabled"]:
            return Exchange(rewritten, {}, None, router)
        router.planned, router.applies = Planned(planner, catalog, done.state, done.ticket), done.applies
        report = json.loads(done.report)
        count = report.get("anthropic_deferred_tools")
        if done.applies and "head_change" in report and count is not None:
            logger.info("tool-slimmer: Anthropic's tool search is engaged, with %d tools deferred", count)
        return Exchange(rewritten, report, None, router)

    def fall_back(
        self, request: Json, conversation: object, situation: Situation, error: Exception
    ) -> Exchange:
        """What to send after `error`: the permitted tools, or if not `fail_open` the pins."""
        report = {"skipped": True, "skip_reason": "error", "error": describe(error), "fallback": "original"}
        router, policy = _attempt(lambda: self._router(request, conversation, situation)[0]), self.policy()
        if router:
            router.applies, pins_only = policy.applies, not policy.settings["fail_open"]
            # A conversation whose record cannot be read may have been slimmed too.
            was_slimmed = _attempt(lambda: router.store.load(router.conversation).state) != ""
            filtered = partial(router.last_resort().filtered, pins_only=pins_only, was_slimmed=was_slimmed)
            if policy.applies and (left := _attempt(lambda: filtered(request))):
                request, report["fallback"] = left, "pins" if pins_only else "original"
        return Exchange(request, report, error, router)


def _attempt(step: Callable[[], Any]) -> Any:
    try:
        return step()
    except Exception as error:
        logger.warning("tool-slimmer: a fallback failed too: %s", describe(error))
        return None
