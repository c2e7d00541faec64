"""What the plugin keeps for one Hermes home: its settings, its rewriters and its recent conversations."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..binding import Catalog
from ..binding.documents import dumps
from ..errors import InputError, ToolSlimmerError
from ..recent import Recent
from ..rewriting import Rewriter
from ..rewriting.exchange import Desk
from ..storage import config
from ..storage.database import SqliteStore
from ..storage.home import Home
from .registry import toolset_of


@dataclass
class Session:
    """What the hooks and tool handlers of one Hermes session need from its requests."""

    platform: str = ""
    turn_id: str = ""
    #: What the user typed in that turn. It is never written anywhere.
    message: str | None = None
    desk: Desk | None = None


class Runtime:
    """The plugin's state for one home. A gateway may serve several homes from one process."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.store = SqliteStore(home.database)
        self._sessions: Recent[str, Session] = Recent(512)
        self._stamp: object = NotImplemented
        self._written: Any = None
        self._rewriters: dict[str, Rewriter] = {}

    def session(self, session_id: str) -> Session:
        return self._sessions.get(session_id) or self._sessions.put(session_id, Session())

    def rewriter(self, platform: str) -> Rewriter:
        """The rewriter for the settings as they are on disk now."""
        if (stamp := config.stamp(self.home)) != self._stamp:
            try:
                written = config.read_settings(self.home)
            except InputError as error:
                written = error
            if written != self._written:
                self._written, self._rewriters = written, {}
            self._stamp = stamp
        if (rewriter := self._rewriters.get(platform)) is None:
            settings = _raising(self._written) if isinstance(self._written, InputError) else self._written
            rewriter = Rewriter(settings, platform=platform, store=self.store, toolset_of=toolset_of)
            self._rewriters[platform] = rewriter
        return rewriter

    def is_excluded(self, name: str, platform: str) -> bool:
        """Whether the settings forbid a tool now, be it in a request's list or not."""
        rewriter = self.rewriter(platform)
        try:
            settings = rewriter.settings
            return not settings["dry_run"] and _is_excluded(name, toolset_of(name), dumps(settings))
        except ToolSlimmerError:
            policy = rewriter.policy()
            return policy.applies and name in policy.excluded


def _raising(error: InputError) -> Any:
    def settings() -> None:
        raise InputError(*error.args)

    return settings


@lru_cache(maxsize=512)
def _is_excluded(name: str, toolset: str | None, settings: str) -> bool:
    return bool(Catalog(dumps([{"name": name, "toolset": toolset}]), settings).summary.excluded)


@lru_cache(maxsize=16)
def _runtime_at(root: Path) -> Runtime:
    return Runtime(Home.find(root))


def current() -> Runtime:
    """The runtime of the home that Hermes is working in on this thread."""
    from hermes_constants import get_hermes_home

    return _runtime_at(get_hermes_home())
