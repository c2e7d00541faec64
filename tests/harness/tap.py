"""Stands between a client and the proxy, to record what the client would have sent to its provider."""

from __future__ import annotations

import httpx

from .provider import Provider
from .request import Request
from .server import Response, Server

_OF_ONE_CONNECTION = ("host", "connection", "content-length", "transfer-encoding", "accept-encoding")


class Tap:
    """Forwards every request to `target`, which may change while `url` stays the same.

    A second provider reads each request too, so its usage is what the client would have paid alone.
    """

    def __init__(self) -> None:
        self.target = ""
        self._alone = Provider(port=None)
        self._client = httpx.Client(trust_env=False, timeout=120)
        self._server = Server(self._forward)
        self.url = self._server.url

    def __enter__(self) -> Tap:
        return self

    def __exit__(self, *_: object) -> None:
        self._server.close()
        self._client.close()

    @property
    def requests(self) -> list[Request]:
        """The client's model requests so far."""
        return self._alone.requests

    def _forward(self, method: str, path: str, headers: dict[str, str], body: bytes) -> Response:
        self._alone.handle(method, path, headers, body)
        # The server drops the query, in which Gemini's clients ask for server-sent events.
        query = "?alt=sse" if path.endswith(":streamGenerateContent") else ""
        kept = {name: value for name, value in headers.items() if name not in _OF_ONE_CONNECTION}
        answer = self._client.request(method, self.target + path + query, headers=kept, content=body)
        return Response(answer.status_code, answer.headers.get("content-type", ""), [answer.content])
