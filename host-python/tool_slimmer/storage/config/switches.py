"""The owner's switches, for MCP servers and the dry run, which hold even if the config cannot be written."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

from ...binding import profile_applies
from ...binding.documents import dumps
from ...errors import ToolSlimmerError
from ...values import Json, read_object
from ..state.database import SqliteStore
from . import canonical, key_in, section_of
from .changes import names_in, own_section

SERVER_LISTS = ("disabled_servers", "disabled_toolsets")

_FACT = "unsaved switches"


def value_at(parent: object, *keys: str) -> Any:
    """The value under `keys`, however they are spelt there; `None` if there is none."""
    for key in keys:
        parent = parent.get(key_in(parent, key)) if isinstance(parent, dict) else None
    return parent


def names_server(entry: str, server: str) -> bool:
    """Whether an entry of a list of servers or toolsets means `server`."""
    return _plain(entry) in (_plain(server), _plain(f"mcp-{server}"))


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "_", name) if name.isascii() else name


def server_lists(config: Json) -> Iterator[tuple[Json, str]]:
    """Each list that can switch a server off on every platform, as its mapping and its key."""
    section = section_of(config)
    for parent in (section, value_at(section, "profiles", "default"), config.get("agent")):
        if isinstance(parent, dict):
            yield from ((parent, key) for key in parent if canonical(key) in SERVER_LISTS)


def entries_for(server: str, key: str, listed: object, shadowed: bool) -> list[str]:
    """The entries of one such list that switch `server` off.

    A `shadowed` server has the name of one of Hermes's own toolsets, which is what that name then means.
    """
    is_other = shadowed and canonical(key) == "disabled_toolsets"
    return [e for e in names_in(listed) if names_server(e, server) and not (is_other and e == server)]


@dataclass(frozen=True)
class Switch:
    """One choice: of a server, or of the dry run where `server` is empty."""

    on: bool
    server: str = ""
    shadowed: bool = False
    #: The platform on which a dry run must be switched whatever its profile says.
    platform: str = ""
    #: What the config said of the matter when the choice could not be written to it.
    basis: str = ""

    def apply(self, config: Json) -> None:
        """Make the choice in `config`. This is a `Change`."""
        if not self.server:
            self._apply_dry_run(own_section(config))
        elif self.on:
            for parent, key in server_lists(config):
                if entries := entries_for(self.server, key, parent[key], self.shadowed):
                    parent[key] = [name for name in names_in(parent[key]) if name not in entries]
        else:
            section = own_section(config)
            listed = names_in(section.get(key := key_in(section, "disabled_servers")))
            if not entries_for(self.server, key, listed, self.shadowed):
                section[key] = [*listed, self.server]

    def _apply_dry_run(self, section: Json) -> None:
        section[key_in(section, "dry_run")] = self.on
        for name, profile in _dry_run_profiles(section).items():
            if profile_applies(name, self.platform):
                profile[key_in(profile, "dry_run")] = self.on

    def basis_in(self, config: Json) -> str:
        """What `config` says of the matter."""
        if self.server:
            return repr([(key, parent[key]) for parent, key in server_lists(config)])
        section = section_of(config)
        return repr([value_at(each, "dry_run") for each in (section, *_dry_run_profiles(section).values())])


def _dry_run_profiles(section: object) -> dict[str, Json]:
    profiles = value_at(section, "profiles")
    stated = profiles.items() if isinstance(profiles, dict) else ()
    return {name: profile for name, profile in stated if value_at(profile, "dry_run") is not None}


class Unsaved:
    """The switches that are not in the config. Each lapses once the config says something new of it."""

    def __init__(self, store: SqliteStore) -> None:
        self._store = store
        #: Stands in where the store cannot be written either.
        self._memory = ""

    @property
    def is_shared(self) -> bool:
        """Whether other processes see them."""
        return not self._memory

    def text(self) -> str:
        """A value that changes whenever they do."""
        return self._memory or (self._store.get(_FACT) if self._store.path.exists() else "")

    def standing(self, config: Json) -> list[Switch]:
        """Those that still hold over `config`. The others are forgotten."""
        known = _parse(self.text())
        lapsed = [switch for switch in known if switch.basis != switch.basis_in(config)]
        if lapsed:
            self._change(lambda switches: [switch for switch in switches if switch not in lapsed])
        return [switch for switch in known if switch not in lapsed]

    def add(self, switch: Switch, config: Json) -> None:
        """Hold `switch` over `config`, in place of any earlier choice of the same thing."""
        new = replace(switch, basis=switch.basis_in(config))
        self._change(lambda switches: [*(old for old in switches if old.server != new.server), new])

    def clear(self) -> None:
        if _parse(self.text()):
            self._change(lambda _: [])

    def _change(self, change: Callable[[list[Switch]], list[Switch]]) -> None:
        written = ""

        def rewrite(text: str) -> str:
            nonlocal written
            written = dumps({"switches": [asdict(each) for each in change(_parse(self._memory or text))]})
            return written

        self._store.update(_FACT, rewrite)
        self._memory = written if self._store.fault else ""


def _parse(text: str) -> list[Switch]:
    try:
        return [Switch(**fields) for fields in read_object(text).get("switches", ())]
    except TypeError:
        return []


def apply_all(switches: list[Switch], config: Json) -> None:
    """Make each choice that `config` has a place for."""
    for switch in switches:
        with suppress(ToolSlimmerError):
            switch.apply(config)
