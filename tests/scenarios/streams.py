"""The scenarios of a relayed stream. Each checks what the client got, so that a fault is never recorded."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import httpx
from harness import Call, HttpError, Provider, Thinking, flat_catalog
from harness.clients import request_of, said_in
from harness.streams import assemble, error_in

if TYPE_CHECKING:
    from .record import Recorder

Json = dict[str, Any]

SIZE = 30
WANTED, EXCLUDED = (tool["name"] for tool in flat_catalog(SIZE)[-2:])
PINNED = flat_catalog(SIZE)[0]["name"]
SETTINGS = {"always_include": [PINNED], "disabled_tools": [EXCLUDED], "budgets": {"head": 1_500}}
ARGUMENTS = {"title": "東京 😀"}
LOOK_UP = Call("find_tools", {"names": [WANTED]})
USE = Call("use_tool", {"name": WANTED, "arguments": {"id": "東京 😀"}})


class Client:
    """Holds one streamed conversation through the recorder."""

    def __init__(self, provider: Provider, mode: str, recorder: Recorder) -> None:
        self.provider, self.mode, self._recorder = provider, mode, recorder
        self._history: list[Any] = ["Hello, 世界 😀"]
        #: The numbers of the sends whose connection fails.
        self.broken: set[int] = set()
        self._sends = 0
        recorder.start(SETTINGS)

    def stream(self, *replies: Any) -> str:
        """What the client reads while the model gives `replies`."""
        self.provider.script(*replies)
        path, request = request_of(self.mode, self._history, stream=True, size=SIZE)
        outcome = self._recorder.relay(f"https://provider.invalid{path}", request, self._respond)
        assert outcome["status"] == 200 and not self.provider.pending
        assert not any(name in outcome["body"] for name in ("find_tools", "use_tool", EXCLUDED))
        assert not any(EXCLUDED in each.tool_names for each in self.provider.requests)
        return str(outcome["body"])

    def turn(self, *replies: Any) -> str:
        """As `stream`, for a response that must be whole. It joins the history."""
        text = self.stream(*replies)
        self._history += said_in(self.mode, assemble(self.mode, text))
        return text

    def _respond(self, request: httpx.Request) -> Json | None:
        self._sends += 1
        if self._sends in self.broken:
            return None
        response = self.provider.handle("POST", request.url.path, dict(request.headers), request.content)
        headers = {"content-type": response.content_type, "retry-after-ms": "1"}
        return {"status": response.status, "headers": headers, "body": b"".join(response.chunks).decode()}


def look_up(client: Client) -> None:
    assert WANTED in client.turn([Thinking(), "Un moment… 😀", LOOK_UP], USE)
    client.turn("晴れです。")
    assert client.provider.last.extends(client.provider.requests[-2])


def look_up_beside_a_call(client: Client) -> None:
    assert PINNED in client.turn([LOOK_UP, Call(PINNED, ARGUMENTS)])
    assert WANTED in client.turn(USE)
    assert client.provider.last.extends(client.provider.requests[-2])


def excluded_call(client: Client) -> None:
    bridged = Call("use_tool", {"name": EXCLUDED, "arguments": {"id": "1"}})
    assert PINNED in client.turn(["Bien sûr. ", Call(EXCLUDED)], bridged, Call(PINNED, ARGUMENTS))
    client.turn("Done.")


def late_failure(client: Client) -> None:
    """The round after a look-up loses its connection, and is then refused until the retries run out."""
    client.broken = {2}
    text = client.stream(["Un moment… 😀", LOOK_UP], HttpError(503), HttpError(503, "still busy"))
    assert "still busy" in (error_in(client.mode, text) or "")


SCRIPTS: list[Callable[[Client], None]] = [look_up, look_up_beside_a_call, excluded_call, late_failure]
