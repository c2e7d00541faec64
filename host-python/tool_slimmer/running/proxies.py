"""A proxy on a free loopback port for each upstream, all served by one thread."""

from __future__ import annotations

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import httpx
import uvicorn

from ..errors import InputError
from ..proxy import server
from ..proxy.app import Message, Proxy, Receive, Send, refuse
from ..proxy.origins import Origins
from ..proxy.upstream import certificates, sender, upstream_url
from ..relaying import AsyncTransport
from ..storage.home import Home
from .keys import Issuer, keys_of

logger = logging.getLogger("tool_slimmer")

_MOST_MEGABYTES = 64


class Proxies:
    def __init__(self, home: Home) -> None:
        self._home, self._settings = home, server.checked_settings(home)
        self._store = server.open_store(home, "")
        self._listeners: list[socket.socket] = []
        self._by_port: dict[int, tuple[Proxy, Issuer | None]] = {}
        self._certificates = cache(certificates)
        self.requests = 0

    def route(self, upstream: str, issuer: Issuer | None) -> str:
        """The base URL that leads to `upstream`. It has the same path, by which some SDKs go.

        With an `issuer`, only requests with one of its keys are passed on.
        """
        try:
            url = upstream_url(upstream)
        except InputError:
            raise InputError("its base URL is not a plain one, with no password or query") from None
        listener = server.listen("127.0.0.1", 0)
        self._listeners.append(listener)
        transport = AsyncTransport(
            self._settings,
            transport=sender(url, listener, self._certificates()),
            platform=server.PLATFORM,
            store=self._store,
            log=self._home,
        )
        port, origin = listener.getsockname()[1], httpx.URL(scheme=url.scheme, netloc=url.netloc)
        self._by_port[port] = Proxy(origin, transport, server.LOOPBACK, Origins(()), _MOST_MEGABYTES), issuer
        return f"http://127.0.0.1:{port}{url.raw_path.decode().rstrip('/')}"

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        self.requests += 1
        proxy, issuer = self._by_port[scope["server"][1]]
        if issuer:
            keys = keys_of(httpx.Headers(scope["headers"]), httpx.QueryParams(scope["query_string"]))
            if not (keys and issuer.issued(keys)):
                logger.warning("tool-slimmer: %s", cause := f"a request was not sent on: {issuer.doubt}")
                return await refuse(send, 403, cause)
        await proxy(scope, receive, send)

    @contextmanager
    def serving(self) -> Iterator[None]:
        running = uvicorn.Server(server.configured(self, grace_seconds=1, log_config=None))
        thread = threading.Thread(target=running.run, args=(self._listeners,), daemon=True)
        thread.start()
        try:
            yield
        finally:
            running.should_exit = True
            thread.join(5)
