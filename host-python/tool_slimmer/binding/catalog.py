"""A catalog in its own instance: safe across threads and forks, and rebuilt after a trap."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..errors import ComponentError
from ..locks import ForkSafeLock
from . import engine
from .documents import dumps
from .results import (
    Explanation,
    ResolvedSettings,
    Rewritten,
    Selection,
    Summary,
    ToolInfo,
    ToolReport,
    Unwrapped,
)

if TYPE_CHECKING:
    from .calls import Instance


def new_instance() -> Instance:
    engine.load()  # It explains a missing wasmtime, which the import below would not.
    from .calls import Instance

    return Instance()


def resolve_settings(settings: Mapping[str, Any] | None = None, platform: str = "") -> ResolvedSettings:
    """Validate `settings`, fill in the defaults and apply the profiles for `platform`."""
    resolved, warnings = new_instance().call("resolve-settings", dumps(settings), platform)
    return ResolvedSettings(json.loads(resolved), warnings)


def excluded(settings: Mapping[str, Any], toolsets: Mapping[str, str | None]) -> list[str]:
    """The tools that resolved `settings` forbid, among all that there are, given with their `toolsets`."""
    return list(new_instance().call("excluded", dumps(settings), dumps(toolsets)))


def profile_applies(profile: str, platform: str) -> bool:
    """Whether the profile that the settings call `profile` applies on `platform`."""
    return bool(new_instance().call("profile-applies", profile, platform))


def note_failure(ticket: str, endpoints: str, failure: str) -> tuple[bool, str]:
    """Whether to send a request again after the provider's error, and what is now known of endpoints."""
    retry, endpoints = new_instance().call("note-failure", ticket, endpoints, failure)
    return retry, endpoints


class Catalog:
    """The `catalog` resource. Its arguments are the JSON documents that `wit/api.wit` describes."""

    def __init__(self, tools: str, settings: str) -> None:
        self._documents = (tools, settings)
        #: The `set-` calls so far, to repeat on a fresh instance.
        self._supplied: dict[str, str] = {}
        self._lock = ForkSafeLock(self._after_fork)
        self._instance: Instance | None = None
        self._busy = False
        self.summary = Summary(*self._call("summary"))

    def select(self, message: str, context: str = "") -> Selection:
        return Selection(*self._call("select", message, context))

    def explain(self, message: str, context: str = "") -> Explanation:
        (names, reason), tools, before, after = self._call("explain", message, context)
        reports = [
            ToolReport(name, toolset, verdict, why, score, dict(parts), matches, tokens)
            for name, toolset, verdict, why, score, parts, matches, tokens in tools
        ]
        return Explanation(names, reason, reports, before, after)

    def plan(self, state: str, event: str) -> tuple[str, str]:
        """The next state, and the actions."""
        state, actions = self._call("plan", state, event)
        return state, actions

    def rewrite_request(self, state: str, calls: str, skeleton: str, facts: str) -> Rewritten | str:
        """The rewritten request, or what the component wants first."""
        step = self._call("rewrite-request", state, calls, skeleton, facts)
        return step if isinstance(step, str) else Rewritten(*step)

    def rewrite_response(
        self, state: str, calls: str, ticket: str, response: str, facts: str
    ) -> Unwrapped | str:
        """What came of the response, or what the component wants first."""
        step = self._call("rewrite-response", state, calls, ticket, response, facts)
        return step if isinstance(step, str) else Unwrapped(*step)

    def tools(self) -> list[ToolInfo]:
        return [ToolInfo(*tool) for tool in self._call("tools")]

    def passages(self) -> list[str]:
        return list(self._call("passages"))

    def message_passages(self, message: str, context: str = "") -> list[str]:
        return list(self._call("message-passages", message, context))

    def learn(self, learned: str, observations: str) -> str:
        return str(self._call("learn", learned, observations))

    def set_vectors(self, vectors: str) -> None:
        self._supply("set-vectors", vectors)

    def set_learned(self, learned: str) -> None:
        self._supply("set-learned", learned)

    def _supply(self, name: str, document: str) -> None:
        with self._lock:
            if self._supplied.get(name, "") != document:
                self._call(name, document)
                self._supplied[name] = document

    def _call(self, name: str, *texts: str) -> Any:
        with self._lock:
            self._busy = True
            try:
                instance = self._instance
                if instance is None or instance.build.is_outdated():
                    instance = self._start()
                return instance.call(name, *texts)
            except ComponentError:
                self._instance = None
                raise
            finally:
                self._busy = False

    def _start(self) -> Instance:
        instance = new_instance()
        instance.call("index", *self._documents)
        for name, document in self._supplied.items():
            instance.call(name, document)
        self._instance = instance
        return instance

    def _after_fork(self) -> None:
        if self._busy:
            self._instance, self._busy = None, False
