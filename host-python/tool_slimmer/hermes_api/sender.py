"""Who typed a slash command. Hermes does not tell a command's handler, so a gateway hook notes it."""

from __future__ import annotations

import sys
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from . import parts

#: The owner's own clients. Nobody else can run a command in them. Hermes may call any of them `local`.
_OWN_CLIENTS = {"local": "cli", "cli": "cli", "tui": "tui", "desktop": "desktop", "acp": "acp"}

_arrival: ContextVar[tuple[Any, Any] | None] = ContextVar("tool_slimmer_arrival", default=None)


@dataclass(frozen=True)
class Sender:
    """The platform that a command came from, and what its sender may do."""

    platform: str
    may_read: bool
    may_change: bool


def note(event: Any = None, gateway: Any = None, **_: Any) -> None:
    """The `pre_gateway_dispatch` hook. It runs in the same task as the command's handler."""
    _arrival.set((getattr(event, "source", None), getattr(gateway, "config", None)))


def of(command: str) -> Sender:
    """The sender of the `command` that is being handled."""
    source, config = _arrival.get() or (None, None)
    if source is None or config is None:
        return _without_hook()

    from gateway.slash_access import policy_for_source, policy_from_extra

    policy = policy_for_source(config, source)
    extra = getattr(config.platforms.get(source.platform), "extra", None) or {}
    admins = [each for scope in ("dm", "group") if (each := policy_from_extra(extra, scope)).enabled]
    # Hermes takes everyone in a group for an admin if admins are named for direct messages only, and back.
    deciding = [policy] if policy.enabled or not admins else admins
    return Sender(
        source.platform.value,
        # Hermes's own gate lets `/tool_slimmer` through where it stops `/tool-slimmer`.
        may_read=policy.can_run(source.user_id, command),
        may_change=any(each.is_admin(source.user_id) for each in deciding),
    )


def _without_hook() -> Sender:
    """The owner, or else nobody known. From 0.23 on, the gateway runs the owner's commands too."""
    surface = parts.find("session_surface")
    client = (surface and surface()) or ("" if _is_gateway() else "cli")
    return Sender(_OWN_CLIENTS[client], True, True) if client in _OWN_CLIENTS else Sender("", False, False)


def _is_gateway() -> bool:
    """Whether this process runs a gateway, where a command with no known sender may be anyone's."""
    module = sys.modules.get("gateway.run")
    return module is not None and getattr(module, "_gateway_runner_ref", lambda: True)() is not None
