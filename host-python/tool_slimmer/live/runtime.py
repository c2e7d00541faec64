"""What the plugin keeps for one Hermes home: its settings, its rewriters and its recent conversations."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..binding import excluded
from ..errors import InputError
from ..hermes_api import mcp
from ..hermes_api.registry import toolset_of, toolsets
from ..locks import ForkSafeLock
from ..lru import LruCache
from ..rewriting import Rewriter
from ..rewriting.exchange import CallRouter
from ..rewriting.policy import Policy
from ..storage import config
from ..storage.config import switches
from ..storage.config.changes import combined, mapping_at, names_in
from ..storage.config.editing import edit
from ..storage.config.switches import Switch
from ..storage.home import Home
from ..storage.state.database import SqliteStore
from ..values import Json


@dataclass
class Session:
    """What the hooks and tool handlers of one Hermes session need from its requests."""

    platform: str = ""
    #: The platform whose profile applies. A subagent's follows its parent's, as in `cli/subagent`.
    profile: str = ""
    turn_id: str = ""
    #: What the user typed in that turn. It is never written anywhere.
    message: str | None = None
    router: CallRouter | None = None
    #: The answers to calls that the model made to a server that is off, by call id.
    refusals: dict[str, str] = field(default_factory=dict)


@dataclass
class Configured:
    """The config as it applies, which is the file with the unsaved switches over it."""

    #: Our section, for the component to validate.
    settings: Any = None
    #: Hermes's `mcp_servers`.
    servers: dict[str, Json] = field(default_factory=dict)
    #: The servers that are off on every platform, and those of them that Hermes itself keeps from its agents.
    off: frozenset[str] = frozenset()
    withheld: frozenset[str] = frozenset()
    unsaved: list[Switch] = field(default_factory=list)
    #: Why the file cannot be read. The rest is then as it last could be.
    error: InputError | None = None


class Runtime:
    """The plugin's state for one home. A gateway may serve several homes from one process."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.store = SqliteStore(home.database)
        self.unsaved = switches.Unsaved(self.store)
        self._sessions: LruCache[str, Session] = LruCache(512)
        #: The profile of each session and task. It outlasts the sessions, so that no exclusion is lifted.
        self._profiles: LruCache[str, str] = LruCache(50_000)
        self._served: set[str] = set()
        self._thread = threading.local()
        self._stamp: object = None
        self._on_disk: Json = {}
        self._configured = Configured()
        self._rewriters: dict[str, HermesRewriter] = {}
        self._lock = ForkSafeLock()

    def session(self, session_id: str) -> Session:
        return self._sessions.get(session_id) or self._sessions.put(session_id, Session())

    def file_under(self, task_id: str, session: Session) -> None:
        """Let `session` be found by its task's id, which is all that a script's calls carry."""
        self._sessions.put(task_id, session)

    def assign_profile(self, session: Session, profile: str, *ids: str | None) -> None:
        session.profile = profile
        self._served.add(profile)
        for each in filter(None, ids):
            self._profiles.put(each, profile)

    def profile_of(self, session_or_task: str) -> str | None:
        return self._profiles.get(session_or_task)

    def profiles_for(self, *ids: str) -> list[str]:
        """The profile of the first of `ids` that is known. For a stranger, every profile that is in use."""
        known = [profile for profile in map(self.profile_of, ids) if profile is not None]
        return known[:1] or list(self._served) or [""]

    def latest_router(self, platform: str) -> CallRouter | None:
        """The router of the conversation on `platform` that was active last."""
        sessions = (session for _, session in self._sessions.items())
        return next((each.router for each in sessions if each.router and each.platform == platform), None)

    def configured(self) -> Configured:
        """The config as it applies now. The file is read again only if it has changed."""
        if getattr(self._thread, "is_steady", False):
            return self._configured
        if (stamp := (config.stamp(self.home), self.unsaved.text())) != self._stamp:
            with self._lock:
                if stamp != self._stamp and (configured := self._read()) != self._configured:
                    self._configured, self._rewriters = configured, {}
                self._stamp = stamp
        return self._configured

    @contextmanager
    def steady(self) -> Iterator[None]:
        """Look at the config now, and not again on this thread until the block ends."""
        self.configured()
        self._thread.is_steady = True
        try:
            yield
        finally:
            self._thread.is_steady = False

    def _read(self) -> Configured:
        error = None
        try:
            whole, settings = config.read_config(self.home.config), config.read_settings(self.home)
            self._on_disk = {key: whole.get(key) for key in ("agent", "mcp_servers")} | {
                config.SECTION: settings
            }
        except InputError as caught:
            error = caught
        # A process that has never read the file cannot tell which switches have lapsed.
        unsaved = self.unsaved.standing(self._on_disk) if self._on_disk else []
        return _configured(deepcopy(self._on_disk), unsaved, error)

    def switch(self, switch: Switch) -> tuple[Path | None, str | None]:
        """Make a choice hold. Returns the config's backup, or a notice if the config could not be written."""
        earlier = [each.apply for each in self.configured().unsaved if each.server != switch.server]
        try:
            done = edit(self.home, combined(*earlier, switch.apply))
        except InputError as error:
            if not self._on_disk:
                raise
            self.unsaved.add(switch, self._on_disk)
            reach = "in every process" if self.unsaved.is_shared else "in this process only"
            return None, (
                f"The config write failed, so the choice is not saved there ({error}). "
                f"It still applies, {reach}, until that setting next changes in the config."
            )
        self.unsaved.clear()
        return done.backup, None

    def rewriter(self, platform: str) -> HermesRewriter:
        """The rewriter for the settings as they are now."""
        self.configured()
        with self._lock:
            if platform not in self._rewriters:
                self._rewriters[platform] = HermesRewriter(self._configured, platform, self.store)
            return self._rewriters[platform]

    def server_refusal(self, name: str) -> str | None:
        """What the model is told of a tool whose server is switched off."""
        toolset = toolset_of(name) or ""
        off = self.configured().off if toolset.startswith("mcp-") else ()
        server = next((server for server in off if toolset == f"mcp-{server}"), None)
        return (
            server
            and f"{name} is switched off with its server. Only the user can undo that: /mcp on {server}"
        )

    def is_excluded(self, name: str, platform: str) -> bool:
        """Whether the settings forbid a tool now, be it in a request's list or not."""
        return self.rewriter(platform).is_excluded(name)

    def refusal(self, name: str, platform: str) -> str | None:
        """What the model is told of a tool, if it is forbidden."""
        if message := self.server_refusal(name):
            return message
        return f"{name} is switched off by the user's settings." if self.is_excluded(name, platform) else None


class HermesRewriter(Rewriter):
    """The rewriter of one platform, for as long as the config stays the same."""

    def __init__(self, configured: Configured, platform: str, store: SqliteStore) -> None:
        settings = _raising(configured.error) if configured.error else configured.settings
        super().__init__(settings, platform=platform, store=store, toolset_of=toolset_of)
        self._configured = configured
        self._excluded: LruCache[tuple[str, str | None], bool] = LruCache(2_048)

    def policy(self) -> Policy:
        """While the file cannot be read, it is as it last could be, with the switches since."""
        last = self._configured.settings
        given = last if last or self._configured.error else {}
        return Policy.read(given, self._platform, self.store.get(self._policy_key))

    def is_excluded(self, name: str) -> bool:
        key = (name, toolset_of(name))
        if (known := self._excluded.get(key)) is not None:
            return known
        # Whether a short name counts depends on the other tools' names.
        everything = toolsets() | dict([key])
        try:
            forbidden = name in excluded(self.settings, everything)
        except Exception:
            forbidden = name in self.policy().excluded(everything)
        return self._excluded.put(key, forbidden)


def _configured(whole: Json, unsaved: list[Switch], error: InputError | None) -> Configured:
    switches.apply_all(unsaved, whole)
    entries = whole.get("mcp_servers")
    listed = entries.items() if isinstance(entries, dict) else ()
    servers = {str(name): entry for name, entry in listed if isinstance(entry, dict)}
    off: set[str] = set()
    withheld: set[str] = set()
    for parent, key in switches.server_lists(whole):
        for server in servers:
            if switches.entries_for(server, key, parent[key], mcp.is_native_toolset(server)):
                off.add(server)
                withheld.update([server] if parent is whole.get("agent") else [])
    if withheld:
        # Hermes reads its own list only when it builds an agent, and not on every path.
        with suppress(InputError):
            section = mapping_at(whole, config.SECTION)
            key = config.key_in(section, "disabled_servers")
            section[key] = [*names_in(section.get(key)), *sorted(withheld)]
    return Configured(whole.get(config.SECTION), servers, frozenset(off), frozenset(withheld), unsaved, error)


def _raising(error: InputError) -> Any:
    def settings() -> None:
        raise InputError(*error.args)

    return settings


@lru_cache(maxsize=16)
def at(home: Home) -> Runtime:
    """The runtime of `home`."""
    return Runtime(home)


@lru_cache(maxsize=16)
def _home_at(root: Path) -> Home:
    return Home.find(root)


def current() -> Runtime:
    """The runtime of the home that Hermes is working in on this thread."""
    from hermes_constants import get_hermes_home

    return at(_home_at(get_hermes_home()))
