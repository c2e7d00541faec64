"""Rewrites provider requests. This is the one place that fails open."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any

from ..binding import Catalog, ResolvedSettings, resolve_settings
from ..binding.documents import ends
from ..errors import ComponentError, InputError, describe
from ..values import Json
from . import fallback, search
from .call import Call
from .exchange import Desk, Exchange, Sequel
from .fallback import Policy
from .planner import Planner
from .situation import Situation
from .store import MemoryStore, Record, Store
from .trial import Trial, Verdicts
from .view import View, names_of
from .wire import wire_for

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
        self._platform, self._toolset_of = platform, toolset_of
        self._policy_key = f"policy {platform}".strip()
        self._verdicts = Verdicts(64)
        self.store: Store = store or MemoryStore()

    @cached_property
    def _planner(self) -> Planner:
        given = self._given() if callable(self._given) else self._given
        return Planner(
            resolve_settings(given, self._platform), self.store, self._policy_key, self._toolset_of
        )

    @cached_property
    def _bridgeless_planner(self) -> Planner:
        if self.settings["delivery"] != "stable":
            return self._planner
        growing = ResolvedSettings({**self.settings, "delivery": "grow"}, [])
        return Planner(growing, self.store, self._policy_key, self._toolset_of)

    @property
    def settings(self) -> Json:
        """Every setting as it applies. Raises if they are not valid."""
        return self._planner.settings

    def policy(self) -> Policy:
        """What is known of the settings even if they, or the component, cannot be used."""
        try:
            given = self._given() if callable(self._given) else self._given
        except InputError:
            given = None
        return Policy.recall(self.store.get(self._policy_key), given)

    def rewrite(
        self, request: Mapping[str, Any], conversation: str, situation: Situation | None = None
    ) -> Exchange:
        """Plan `request`, which is in OpenAI chat, Responses, Anthropic or Bedrock Converse format.

        `conversation` is any id that stays the same for its life. Raises only if `fail_open` is false.
        """
        request, situation = dict(request), situation or Situation()
        try:
            return self._planned(request, conversation, situation)
        except Exception as error:
            policy = self.policy()
            if not policy.settings["fail_open"]:
                raise
            logger.warning("tool-slimmer: failing open: %s", describe(error))
            return self.fall_back(request, conversation, situation, error)

    def fork(self, parent: str, child: str) -> None:
        """Let `child` go on from where `parent` is, sharing its cached prefix but not its future."""
        self.store.save(child, self.store.load(parent))

    def _planned(self, request: Json, conversation: str, situation: Situation) -> Exchange:
        wire = wire_for(request, situation.format)
        record = self.store.load(conversation)
        if not wire.tools(request) or not (self.settings["enabled"] or record.state):
            return Exchange(request, {})
        planner = self._planner if situation.can_bridge else self._bridgeless_planner
        view = View(wire, request, situation.dialects)
        indexed = planner.index(view.tools)
        catalog = indexed.catalog
        transcript = view.transcript(catalog.summary.trusted_results)
        event = {
            "transcript": transcript,
            "format": wire.name,
            "message": situation.message and ends(situation.message),
            "forced": view.forced,
            "keep": [*situation.keep, *view.referenced(indexed.names)],
            "needs": list(situation.needs),
            "skills": situation.skills,
            "no_recovery": not situation.can_recover,
            "unnamed_tools": indexed.names.count(None),
            "baseline_bytes": situation.baseline_bytes,
            "servers": situation.servers,
            "deferred_from": situation.deferred_from,
            "no_skills": situation.no_skills,
            "unattended": situation.unattended,
            "model": str(request.get("model") or request.get("modelId") or ""),
        }
        trial = Trial(self._verdicts, (situation.base_url, str(request.get("model", ""))))
        if wire.name == "anthropic":
            url, model = trial.endpoint
            betas = search.betas_of(request, situation.betas)
            event["endpoint"] = {"url": url, "model": model, "betas": betas, "refused": trial.is_refused}
        try:
            state, plan, actions = planner.step(catalog, record.state, "request", event, situation.classifier)
        except InputError:
            if fallback.read_object(record.state) or not record.state:
                raise
            logger.warning("tool-slimmer: a conversation's stored state is damaged; starting it afresh")
            state, plan, actions = planner.step(catalog, "", "request", event, situation.classifier)
        rewritten = request
        if actions["apply"]:
            rewritten = view.apply(actions, indexed.names, record.calls)
        elif actions["drop_thinking"]:
            rewritten = View(wire, request, ()).without_thinking(actions["drop_thinking"])
        if (planned := Record(state, plan, record.calls)) != record:
            self.store.save(conversation, planned)
        if not self.settings["enabled"]:
            return Exchange(rewritten, {})

        learn = partial(planner.learn, catalog, _turn(transcript, situation)) if situation.learn else None
        route = partial(self._route, catalog, state, view.tools, situation.longest_result)
        desk = Desk(route, view.tools, catalog, actions["apply"])
        sequel = Sequel(self.store, conversation, situation.dialects, view.calls(), learn, trial=trial)
        if actions["apply"] and (deferral := actions.get("search")):
            trial.engaged = True
            sequel.anchor = "".join(deferral["anchors"][-1:]) if deferral["tool"] else None
            if "head_change" in actions["report"]:
                logger.info(
                    "tool-slimmer: Anthropic's tool search is engaged, with %d tools deferred",
                    len(deferral["defer"]),
                )
        return Exchange(rewritten, actions["report"], None, desk, sequel)

    def _route(
        self, catalog: Catalog, state: str, tools: list[Any], room: int | None, calls: list[Call]
    ) -> list[Json]:
        event = {
            "calls": [{"name": call.name, "arguments": call.text} for call in calls],
            "longest_result": room,
        }
        try:
            return list(self._planner.step(catalog, state, "calls", event)[2]["calls"])
        except (ComponentError, InputError) as error:
            logger.warning("tool-slimmer: routing calls by name alone: %s", describe(error))
            return _route_by_name(tools, self.policy(), calls)

    def fall_back(self, request: Json, conversation: str, situation: Situation, error: Exception) -> Exchange:
        """What to send after `error`: the stored plan, else the original; if not `fail_open`, the pins."""
        policy = self.policy()
        report = {"skipped": True, "skip_reason": "error", "error": describe(error), "fallback": "original"}
        if not policy.applies:
            return Exchange(request, report, error)
        record = self.store.load(conversation)
        attempts = (_send_permitted, partial(_send_permitted, tools_only=True))
        for attempt in (_replay, *attempts) if policy.settings["fail_open"] else attempts:
            try:
                if made := attempt(request, situation, record, policy):
                    rewritten, view, report["fallback"] = made
                    sequel = Sequel(self.store, conversation, situation.dialects, view.calls())
                    # With no anchor for this request, only a response that calls a tool can be found again.
                    if any(map(search.is_search_tool, names_of(rewritten.get("tools") or []))):
                        sequel.anchor = "unknown"
                    desk = Desk(partial(_route_by_name, view.tools, policy), view.tools)
                    return Exchange(rewritten, report, error, desk, sequel)
            except Exception as further:
                logger.warning("tool-slimmer: a fallback failed too: %s", describe(further))
        return Exchange(request, report, error)


def _turn(transcript: list[Json], situation: Situation) -> Json:
    """The latest user message and the tools called since."""
    start = max((at for at, item in enumerate(transcript) if item["role"] == "user"), default=0)
    message = situation.message or (transcript[start].get("text", "") if transcript else "")
    earlier = transcript[:start]
    return {
        "message": ends(message),
        "tools": [item["name"] for item in transcript[start:] if item["role"] == "tool"],
        "earlier": [item["name"] for item in earlier if item["role"] == "tool"] if earlier else None,
        "time": time.time(),
    }


def _route_by_name(tools: list[Any], policy: Policy, calls: list[Call]) -> list[Json]:
    return [fallback.outcome(call, tools, policy) for call in calls]


def _replay(
    request: Json, situation: Situation, record: Record, policy: Policy
) -> tuple[Json, View, str] | None:
    if not record.plan:
        return None
    view = View(wire_for(request, situation.format), request, situation.dialects)
    actions = fallback.replayed(fallback.read_object(record.plan), view, policy)
    if actions is None or not view.wire.tools(
        rewritten := view.apply(actions, names_of(view.tools), record.calls)
    ):
        return None
    return rewritten, view, "stored_plan"


def _send_permitted(
    request: Json, situation: Situation, record: Record, policy: Policy, *, tools_only: bool = False
) -> tuple[Json, View, str] | None:
    view = View(wire_for(request, situation.format), request, (), tools_only=tools_only)
    names = names_of(view.tools)
    plain = {name: name for name in names if name}
    for dialect in situation.dialects:
        plain = {name: dialect.read_call(Call("", known, {})).name for name, known in plain.items()}
    if not plain:
        return None
    pins_only = not policy.settings["fail_open"]
    actions = fallback.unplanned(view, plain, policy, pins_only=pins_only, had_plan=bool(record.plan))
    return view.apply(actions, names, ""), view, "pins" if pins_only else "original"
