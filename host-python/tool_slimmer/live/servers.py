"""Lists and switches the MCP servers of a Hermes home, from any process."""

from __future__ import annotations

import difflib
import logging
import os
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

from ..binding.documents import dumps
from ..errors import InputError, ToolSlimmerError, describe
from ..hermes_api import mcp
from ..hermes_api.dropped_servers import dropped_servers
from ..hermes_api.sightings import known_since
from ..storage import config
from ..storage.config.switches import SERVER_LISTS, Switch, names_server
from ..storage.home import Home
from ..storage.state.snapshots import is_later
from ..values import Json, as_boolean, read_object
from . import runtime
from .runtime import Runtime

logger = logging.getLogger("tool_slimmer")

#: Facts in the store: how and when each server was last found; those freed from `agent.disabled_toolsets`.
_SEEN, _RESTORED = "servers seen", "servers restored"

#: Hermes reads its config and `.env` again to report on connections, which is too slow for every request.
_CONNECTION_SECONDS = 5

_CONNECTING = "still connecting"


class UnknownServerError(InputError):
    """No server has that name."""


@dataclass(frozen=True)
class Server:
    """One entry of `mcp_servers`."""

    name: str
    #: `active`, `off` (switched off), `disabled` (`enabled: false`, so never started) or `unreachable`.
    state: str
    #: `None` where it is not known.
    tools: int | None
    description: str
    #: Why it is in that state, where that is not plain, or why its tools do not reach the model.
    note: str = ""
    #: False where switching it on cannot help, since another setting keeps it from the model.
    switchable: bool = True


@dataclass(frozen=True)
class Switched:
    """What came of a switch."""

    #: The server as it is now.
    server: Server
    changed: bool
    #: Whether config.yaml has the choice. It applies either way.
    saved: bool
    #: `next_message` or `restart`.
    applies: str
    #: All of that, in plain sentences.
    message: str
    #: The config as it was, if restoring that undoes the switch and nothing else.
    backup_path: str | None


def list_servers(home: Home, platform: str = "", *, live: bool = False) -> list[Server]:
    """The servers by name, under the profile of `platform`.

    A process that runs agents is `live`, and reports its own connections. Any other gets them as an agent
    or a rebuild last found them. Raises `InputError` if the config has never been readable.
    """
    current = runtime.at(home)
    configured = current.configured()
    if configured.error and not configured.servers:
        raise InputError(*configured.error.args)
    dropped = {} if configured.error else _dropped(home, platform, config.stamp(home))
    return [
        replace(server, note=server.note or dropped.get(server.name, ""))
        for server in _servers(current, platform, observe(current) if live else None)
    ]


@lru_cache(maxsize=16)
def _dropped(home: Home, platform: str, _stamp: object) -> dict[str, str]:
    return dropped_servers(config.read_config(home.config), platform)


def find(home: Home, name: str, platform: str = "", *, live: bool = False) -> Server:
    """The server that `name` means, in any case and spelt as a toolset or as in its tools' names."""
    servers = list_servers(home, platform, live=live)
    found = [server for server in servers if server.name == name] or [
        server for server in servers if names_server(name.strip().lower(), server.name.lower())
    ]
    if len(found) == 1:
        return found[0]
    names = [server.name for server in found or servers]
    if near := difflib.get_close_matches(name.lower(), names, 1):
        raise UnknownServerError(f"No MCP server is named {name!r}. Did you mean {near[0]}?")
    known = f"The servers are: {', '.join(names)}." if names else "Add one with `hermes mcp add`."
    raise UnknownServerError(f"No MCP server is named {name!r}. {known}")


def check_switch(server: Server, on: bool) -> None:
    """Raise `InputError` if `switch` would refuse."""
    if on and server.state == "disabled":
        raise InputError(
            f"{server.name} is disabled: remove its `enabled: false` in mcp_servers, then run /reload-mcp."
        )


def switch(home: Home, name: str, on: bool, platform: str = "", *, live: bool = False) -> Switched:
    """Switch a server on or off for every process of `home`. The caller checks who is asking."""
    current, before = runtime.at(home), find(home, name, platform, live=live)
    name, was = before.name, current.configured()
    check_switch(before, on)
    changed = on == (name in was.off)
    backup = notice = None
    if changed or any(each.server == name for each in was.unsaved):
        backup, notice = current.switch(Switch(on, name, mcp.is_native_toolset(name)))
    restores = on and name in was.withheld
    if restores:
        current.store.update(_RESTORED, lambda known: dumps({**read_object(known), name: True}))
    waits = restores and not mcp.can_restore()
    after = find(home, name, platform, live=live)

    when = (
        "from the next message on a gateway, and elsewhere after a restart"
        if waits
        else "from the next message"
    )
    word = "on" if on else "off"
    sentences = [f"{name} is {word} {when}." if changed else f"{name} is already switched {word}."]
    if on and after.note:
        state = "" if after.state == "active" else f"it is {after.state} here: "
        sentences.append(f"But {state}{after.note}.")
    if not on and not current.rewriter(platform).policy().applies:
        sentences.append(
            "Its calls are blocked, but its tools stay listed while slimming is off or a dry run."
        )
    message = " ".join([*sentences, notice] if notice else sentences)
    # Switches that were unsaved are written with this one, and the backup lacks them too.
    undo = str(backup) if backup and not was.unsaved else None
    return Switched(after, changed, not notice, "restart" if waits else "next_message", message, undo)


def restore(platform: str) -> None:
    """At the start of a turn, hand its agent the servers that were switched on since it was built."""
    current = runtime.current()
    configured = current.configured()
    if configured.servers and platform != "subagent":
        restored = read_object(current.store.get(_RESTORED))
        mcp.restore(restored.keys() - configured.off, platform)


def for_map(current: Runtime, platform: str) -> Json | None:
    """The servers and their states, with no room where the model gets no map."""
    has_map = platform != "subagent" and as_boolean(os.environ.get("MCP_MANAGER_INJECT")) is not False
    try:
        has_any = bool(current.configured().servers)
        connections = _recent(current, int(time.monotonic() / _CONNECTION_SECONDS)) if has_any else {}
        room = os.environ.get("MCP_MANAGER_MAX", "").strip()
        limit = min(int(room), 1_000_000) if room.isdecimal() else None
        return {**as_event(_servers(current, platform, connections)), "room": limit if has_map else 0}
    except Exception as error:
        logger.warning("tool-slimmer: sending no map of the MCP servers: %s", describe(error))
        return None


def as_event(servers: list[Server]) -> Json:
    """`servers` as the component takes them. The model should propose no switch that cannot help."""

    def state(server: Server) -> str:
        if server.note == _CONNECTING:
            return "connecting"
        return server.state if server.switchable else "disabled"

    return {"servers": [{"name": s.name, "state": state(s), "description": s.description} for s in servers]}


@lru_cache(maxsize=16)
def _recent(current: Runtime, _period: int) -> dict[str, tuple[str, int]] | None:
    return observe(current)


def observe(current: Runtime) -> dict[str, tuple[str, int]] | None:
    """This process's connections. The settled ones are stored for others, unless those know of later ones."""
    if (connections := mcp.connections()) is None:
        return None
    settled: Json = {
        name: [*found, known_since((current.home, _SEEN, name), found)]
        for name, found in connections.items()
        if found[0] in ("connected", "failed")
    }

    def merged(stored: str) -> str:
        seen = read_object(stored)
        newer = {name for name in seen.keys() & settled if is_later(seen[name][-1], settled[name][-1])}
        return dumps(seen | {name: found for name, found in settled.items() if name not in newer})

    if settled and merged(stored := current.store.get(_SEEN)) != stored:
        current.store.update(_SEEN, merged)
    return connections


def _servers(current: Runtime, platform: str, connections: dict[str, tuple[str, int]] | None) -> list[Server]:
    configured = current.configured()
    if not configured.servers:
        return []
    seen = read_object(current.store.get(_SEEN)) if connections is None else connections
    settings: Json = {}
    with suppress(ToolSlimmerError):
        settings = current.rewriter(platform).settings
    servers = []
    for name, entry in sorted(configured.servers.items()):
        status, count, *_ = seen.get(name, ("", 0))
        state, note, switchable = "active", "", True
        if as_boolean(entry.get("enabled")) is False and not (connections and status == "connected"):
            state, note, switchable = "disabled", "enabled: false in mcp_servers", False
        elif name in configured.off:
            state = "off"
        elif setting := _forbidding(name, settings):
            state, note, switchable = "off", f"set by {setting} in tool_slimmer or one of its profiles", False
        elif status == "connecting":
            state, note = "unreachable", _CONNECTING
        # While the config is unreadable, Hermes reports on no server at all.
        elif status == "failed" or not (connections is None or status == "connected" or configured.error):
            state, note = "unreachable", "not connected; /reload-mcp tries again"
        elif status == "connected" and not count and entry.get("tools"):
            note = "Hermes kept none of its tools; check the names under its `tools` in mcp_servers"
        description = " ".join(str(entry.get("description") or "").split())
        servers.append(
            Server(name, state, count if status == "connected" else None, description, note, switchable)
        )
    return servers


def _forbidding(server: str, settings: Json) -> str | None:
    if not settings:
        return None
    naming = (key for key in SERVER_LISTS if any(names_server(entry, server) for entry in settings[key]))
    return next(naming, None if settings["include_mcp_tools"] else "include_mcp_tools")
