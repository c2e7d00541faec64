"""Who may run a command for which no dispatch hook ran."""

import sys
from contextvars import Context
from types import SimpleNamespace

import pytest

from tool_slimmer.hermes_api import sender
from tool_slimmer.hermes_api.sender import Sender

NOBODY = Sender("", False, False)


@pytest.mark.parametrize(
    ("in_gateway", "surface", "expected"),
    [
        (True, "local", Sender("cli", True, True)),
        (True, "cli", Sender("cli", True, True)),
        (True, "desktop", Sender("desktop", True, True)),
        (True, "telegram", NOBODY),
        (True, "a2a", NOBODY),
        (True, "", NOBODY),
        (True, None, NOBODY),
        (False, "telegram", NOBODY),
        (False, "", Sender("cli", True, True)),
        (False, None, Sender("cli", True, True)),
    ],
)
def test_only_the_owners_own_clients_need_no_hook(monkeypatch, in_gateway, surface, expected):
    gateway = SimpleNamespace(_gateway_runner_ref=lambda: object() if in_gateway else None)
    session = None if surface is None else SimpleNamespace(session_surface=lambda: surface)
    monkeypatch.setitem(sys.modules, "gateway.run", gateway)
    monkeypatch.setitem(sys.modules, "hermes_cli.plugin_session", session)
    assert Context().run(sender.of, "mcp") == expected
