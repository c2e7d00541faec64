"""The transports for httpx and httpx2. They import neither, and answer each request in its own library."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import AsyncGenerator, AsyncIterator, Generator, Iterator
from functools import cache
from typing import Any

from ..rewriting import Rewriter, Store
from ..rewriting.rewriter import Settings
from ..storage.home import Home
from .driver import Driver
from .orders import Respond, Send
from .work import Work

#: The headers that describe a body's bytes, and so do not hold for a rewritten one.
_OF_THE_BYTES = (b"content-length", b"content-encoding", b"transfer-encoding")

#: For a type checker, which then takes a transport for one of either library.
_EitherLibrary: Any = object


class _Base(_EitherLibrary):  # type: ignore[misc]
    def __init__(
        self,
        settings: Settings = None,
        *,
        transport: Any = None,
        platform: str = "",
        store: Store | None = None,
        log: bool | Home = False,
    ) -> None:
        self._rewriter = Rewriter(settings, platform=platform, store=store)
        self._platform, self._transport = platform, transport
        self._home = Home.find() if log is True else log or None
        self._clients: dict[str, Any] = {}
        self._lock = threading.Lock()

    def _client(self, request: Any, kind: str) -> Any:
        """What sends requests where no transport was given. A client, since that heeds `HTTPS_PROXY`."""
        library = _library_of(request)
        with self._lock:
            if library.__name__ not in self._clients:
                limits = library.Limits(max_connections=None, max_keepalive_connections=20)
                self._clients[library.__name__] = getattr(library, kind)(limits=limits)
            return self._clients[library.__name__]

    def _work(self, request: Any) -> Work:
        return Work(Driver(self._rewriter, self._platform, self._home, request).run())


class Transport(_Base):
    """Slims every request to a model that passes through it, and hides the bridge from the client.

        client = OpenAI(http_client=DefaultHttpxClient(transport=Transport()))

    `settings` has the keys of `tool_slimmer:`, and `platform` picks a profile. `transport` sends the requests
    on. `store` keeps the conversations, with no word of any message, in memory by default. With `log`,
    `tool-slimmer savings` reports on it.
    """

    def __enter__(self) -> Transport:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        clients, self._clients = self._clients, {}
        for each in filter(None, (self._transport, *clients.values())):
            each.close()

    def handle_request(self, request: Any) -> Any:
        if not _may_be_ours(request):
            return self._send(request)
        request.read()
        parts = self._run(request)
        if (head := next(parts, None)) is None:
            return self._send(request)
        return _response(request, head, _stream_types(_library_of(request))[0](parts))

    def _send(self, request: Any) -> Any:
        if self._transport:
            return self._transport.handle_request(request)
        return _unbound(request, self._client(request, "Client").send(request, stream=True))

    def _run(self, request: Any) -> Generator[Any, None, None]:
        """The response whose status and headers the caller gets, then the chunks of its body."""
        work, chunks = self._work(request), iter(())
        response: Any = None
        reply: object = None
        try:
            while (order := work.next(reply)) is not None:
                if isinstance(order, Respond):
                    yield _own(request, order.status) or response
                    continue
                if not isinstance(order, Send) and order.output:
                    yield order.output
                try:
                    if isinstance(order, Send):
                        if response:
                            response.close()
                            time.sleep(order.delay)
                        reply = response = self._send(_outgoing(request, order))
                        chunks = response.iter_bytes()
                    else:
                        reply = next(chunks, b"") if order.reads else None
                except Exception as error:
                    reply = error
        finally:
            work.close()
            if response:
                response.close()


class AsyncTransport(_Base):
    """As `Transport`, for an async client. Whatever may take long or wait is done in worker threads."""

    async def __aenter__(self) -> AsyncTransport:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        clients, self._clients = self._clients, {}
        for each in filter(None, (self._transport, *clients.values())):
            await each.aclose()

    async def handle_async_request(self, request: Any) -> Any:
        if not _may_be_ours(request):
            return await self._send(request)
        await request.aread()
        parts = self._run(request)
        if (head := await anext(parts, None)) is None:
            return await self._send(request)
        return _response(request, head, _stream_types(_library_of(request))[1](parts))

    async def _send(self, request: Any) -> Any:
        from anyio.to_thread import run_sync

        if self._transport:
            return await self._transport.handle_async_request(request)
        # Making a client reads the system's certificates.
        client = self._clients.get(_library_of(request).__name__)
        client = client or await run_sync(self._client, request, "AsyncClient")
        return _unbound(request, await client.send(request, stream=True))

    async def _run(self, request: Any) -> AsyncGenerator[Any, None]:
        from anyio import CancelScope, sleep

        work = self._work(request)
        response: Any = None
        chunks: Any = None
        reply: object = None
        try:
            while (order := await work.next_async(reply)) is not None:
                if isinstance(order, Respond):
                    yield _own(request, order.status) or response
                    continue
                if not isinstance(order, Send) and order.output:
                    yield order.output
                try:
                    if isinstance(order, Send):
                        if response:
                            await response.aclose()
                            await sleep(order.delay)
                        reply = response = await self._send(_outgoing(request, order))
                        chunks = response.aiter_bytes()
                    else:
                        reply = await anext(chunks, b"") if order.reads else None
                except Exception as error:
                    reply = error
        finally:
            with CancelScope(shield=True):
                if response:
                    await response.aclose()
                    await chunks.aclose()
                await work.aclose()


def _library_of(request: Any) -> Any:
    return sys.modules[type(request).__module__.partition(".")[0]]


def _may_be_ours(request: Any) -> bool:
    """An upload is not read into memory."""
    path, kind = request.url.path, request.headers.get("content-type", "")
    is_upload = kind.startswith(("multipart/", "audio/", "image/", "video/")) or "upload" in path
    return (request.method == "POST" and not is_upload) or "/responses/" in path or "/interactions/" in path


def _outgoing(request: Any, order: Send) -> Any:
    library = _library_of(request)
    kept = (pair for pair in request.headers.raw if not order.body or pair[0].lower() not in _OF_THE_BYTES)
    headers = library.Headers([pair for pair in kept if pair[0].lower() != b"transfer-encoding"])
    # The caller may accept an encoding that this library cannot read.
    headers.update({**order.headers, "accept-encoding": "gzip"})
    content = order.body or request.content
    return library.Request(
        request.method, request.url, headers=headers, content=content, extensions=request.extensions
    )


def _own(request: Any, status: int | None) -> Any:
    return status and _library_of(request).Response(status, headers={"content-type": "application/json"})


def _unbound(request: Any, given: Any) -> Any:
    """A client's response as a transport gives it."""
    response = _library_of(request).Response
    return response(
        given.status_code, headers=given.headers, stream=given.stream, extensions=given.extensions
    )


def _response(request: Any, head: Any, stream: Any) -> Any:
    headers = [pair for pair in head.headers.raw if pair[0].lower() not in _OF_THE_BYTES]
    return _library_of(request).Response(
        head.status_code, headers=headers, stream=stream, extensions=head.extensions
    )


@cache
def _stream_types(library: Any) -> tuple[Any, Any]:
    """Bodies that end their generators when they are closed. A client takes only its own library's."""

    class Stream(library.SyncByteStream):  # type: ignore[misc]
        def __init__(self, parts: Generator[bytes, None, None]) -> None:
            self._parts = parts

        def __iter__(self) -> Iterator[bytes]:
            return self._parts

        def close(self) -> None:
            self._parts.close()

    class AsyncStream(library.AsyncByteStream):  # type: ignore[misc]
        def __init__(self, parts: AsyncGenerator[bytes, None]) -> None:
            self._parts = parts

        def __aiter__(self) -> AsyncIterator[bytes]:
            return self._parts

        async def aclose(self) -> None:
            await self._parts.aclose()

    return Stream, AsyncStream
