"""What the plugin keeps for one Hermes home: its settings, its rewriters and its recent conversations."""

from __future__ import annotations

from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..binding import Catalog
from ..binding.documents import dumps
from ..errors import InputError, ToolSlimmerError
from ..hermes_api import mcp
from ..hermes_api.registry import toolset_of
from ..locks import ForkSafeLock
from ..lru import LruCache
from ..rewriting import Rewriter
from ..rewriting.exchange import Desk
from ..rewriting.fallback import Policy
from ..storage import config
from ..storage.config import switches
from ..storage.config.changes import combined, mapping_at, names_in
from ..storage.config.editing import edit
from ..storage.config.switches import Switch, value_at
from ..storage.home import Home
from ..storage.state.database import SqliteStore
from ..values import Json


@dataclass
class Session:
    """What the hooks and tool handlers of one Hermes session need from its requests."""

    platform: str = ""
    #: The platform whose profile applies, which for a subagent may be its parent's.
    profile: str = ""
    turn_id: str = ""
    #: What the user typed in that turn. It is never written anywhere.
    message: str | None = None
    desk: Desk | None = None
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
        self._stamp: object = None
        self._on_disk: Json = {}
        self._configured = Configured()
        self._rewriters: dict[str, Rewriter] = {}
        self._lock = ForkSafeLock()

    def session(self, session_id: str) -> Session:
        return self._sessions.get(session_id) or self._sessions.put(session_id, Session())

    def file_under(self, task_id: str, session: Session) -> None:
        """Let `session` be found by its task's id, which is all that a script's calls carry."""
        self._sessions.put(task_id, session)

    def latest_desk(self, platform: str) -> Desk | None:
        """The desk of the conversation on `platform` that was active last."""
        sessions = (session for _, session in self._sessions.items())
        return next((each.desk for each in sessions if each.desk and each.platform == platform), None)

    def configured(self) -> Configured:
        """The config as it applies now. The file is read again only if it has changed."""
        if (stamp := (config.stamp(self.home), self.unsaved.text())) != self._stamp:
            with self._lock:
                if stamp != self._stamp and (configured := self._read()) != self._configured:
                    self._configured, self._rewriters = configured, {}
                self._stamp = stamp
        return self._configured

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

    def switch(self, switch: Switch) -> str | None:
        """Make a choice hold. Returns a notice for the user if it could not be written to the config."""
        earlier = [each.apply for each in self.configured().unsaved if each.server != switch.server]
        try:
            edit(self.home, combined(*earlier, switch.apply))
        except InputError as error:
            if not self._on_disk:
                raise
            self.unsaved.add(switch, self._on_disk)
            reach = "in every process" if self.unsaved.is_shared else "in this process only"
            return (
                f"The config write failed, so the choice is not saved there ({error}). "
                f"It still applies, {reach}, until that setting next changes in the config."
            )
        self.unsaved.clear()
        return None

    def rewriter(self, platform: str) -> Rewriter:
        """The rewriter for the settings as they are now."""
        self.configured()
        with self._lock:
            if platform not in self._rewriters:
                self._rewriters[platform] = _Rewriter(self._configured, platform, self.store)
            return self._rewriters[platform]

    def server_off(self, name: str) -> str | None:
        """The server of a tool, if it is switched off. That holds in a dry run too."""
        off = self.configured().off
        toolset = toolset_of(name) if off else None
        return next((server for server in off if toolset == f"mcp-{server}"), None)

    def is_excluded(self, name: str, platform: str) -> bool:
        """Whether the settings forbid a tool now, be it in a request's list or not."""
        rewriter = self.rewriter(platform)
        try:
            settings = rewriter.settings
            return not settings["dry_run"] and _is_excluded(name, toolset_of(name), dumps(settings))
        except ToolSlimmerError:
            policy = rewriter.policy()
            return policy.applies and name in policy.excluded


class _Rewriter(Rewriter):
    """Obeys the switches even where the settings, or the component, cannot be used."""

    def __init__(self, configured: Configured, platform: str, store: SqliteStore) -> None:
        settings = _raising(configured.error) if configured.error else configured.settings
        super().__init__(settings, platform=platform, store=store, toolset_of=toolset_of)
        self._configured = configured

    def policy(self) -> Policy:
        known, now = super().policy(), self._configured
        settings, excluded = dict(known.settings), set(known.excluded)
        for switch in now.unsaved:
            if not switch.server:
                settings["dry_run"] = switch.on
            elif switch.on:
                named = (value_at(now.settings, key) for key in ("disabled_tools", "always_exclude"))
                excluded -= mcp.tools_of(switch.server).difference(*map(names_in, named))
        return Policy(settings, frozenset(excluded.union(*map(mcp.tools_of, now.off))))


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


@lru_cache(maxsize=512)
def _is_excluded(name: str, toolset: str | None, settings: str) -> bool:
    return bool(Catalog(dumps([{"name": name, "toolset": toolset}]), settings).summary.excluded)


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
