"""The transports for httpx and httpx2. They import neither, and answer each request in its own library."""

from __future__ import annotations

import logging
import sys
import threading
from collections.abc import AsyncGenerator, AsyncIterator, Generator, Iterator
from functools import cache, partial
from typing import Any

from ..lru import LruCache
from ..rewriting import Exchange, MemoryStore, Store
from ..rewriting.rewriter import Settings
from ..storage.home import Home
from ..storage.state.decisions import log_exchange
from ..values import Json
from .callers import Caller, identify
from .steps import Respond, Send, Slow, Step, steps
from .work import Work

logger = logging.getLogger("tool_slimmer")

#: The responses, and the hidden exchanges, that memory keeps.
KEPT_RESPONSES, KEPT_EXCHANGES = 5_000, 2_000

#: The callers whose catalogs stay indexed. One that comes back later keeps its conversations.
_READY_CALLERS = 64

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
        hidden_store: Store | None = None,
        log: bool | Home = False,
    ) -> None:
        self._settings, self._platform, self._transport = settings, platform, transport
        self._store = store or MemoryStore(KEPT_RESPONSES)
        self._hidden_store = hidden_store or MemoryStore(KEPT_EXCHANGES)
        self._home = Home.find() if log is True else log or None
        self._callers: LruCache[str, Caller] = LruCache(_READY_CALLERS)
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

    def _steps(self, request: Any) -> Generator[Step, Any, None]:
        yield Slow()
        headers, url = request.headers, request.url
        name = identify(url.netloc.decode(), [*headers.items(), *url.params.multi_items()])
        with self._lock:
            caller = self._callers.get(name) or self._callers.put(
                name, Caller(name, self._settings, self._platform, self._store, self._hidden_store)
            )
        log = partial(self._log, caller, url.host)
        yield from steps(caller, str(url), headers.get("anthropic-beta", ""), request.content, log)

    def _log(self, caller: Caller, host: str, exchange: Exchange, about: Json, *seconds: float) -> None:
        if self._home:
            context = {**about, "provider": host, "platform": self._platform or "library", "relayed": True}
            log_exchange(self._home, caller.rewriter, exchange, context, *seconds)


class Transport(_Base):
    """Slims every request to a model that passes through it, and hides the bridge from the client.

        client = OpenAI(http_client=DefaultHttpxClient(transport=Transport()))

    `settings` has the keys of `tool_slimmer:`, and `platform` picks a profile. `transport` sends the requests
    on. `store` keeps the conversations, with no word of any message, and `hidden_store` the look-ups, which
    hold the model's words; both are in memory by default. With `log`, `tool-slimmer savings` reports on it.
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
        work, chunks = Work(self._steps(request)), iter(())
        response: Any = None
        reply: object = None
        try:
            while (step := work.next(reply)) is not None:
                if isinstance(step, Send):
                    if response:
                        response.close()
                    response = self._send(_outgoing(request, step))
                    chunks, reply = response.iter_bytes(), _head_of(response)
                elif isinstance(step, Respond):
                    yield response
                    yield from chunks if step.is_untouched else ()
                else:
                    if step.output:
                        yield step.output
                    reply = next(chunks, b"") if step.reads else None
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
        from anyio import CancelScope

        work = Work(self._steps(request))
        response: Any = None
        chunks: Any = None
        reply: object = None
        try:
            while (step := await work.next_async(reply)) is not None:
                if isinstance(step, Send):
                    if response:
                        await response.aclose()
                    response = await self._send(_outgoing(request, step))
                    chunks, reply = response.aiter_bytes(), _head_of(response)
                elif isinstance(step, Respond):
                    yield response
                    while step.is_untouched and (chunk := await anext(chunks, b"")):
                        yield chunk
                else:
                    if step.output:
                        yield step.output
                    reply = await anext(chunks, b"") if step.reads else None
        finally:
            with CancelScope(shield=True):
                if response:
                    await response.aclose()
                    await chunks.aclose()
                await work.aclose()


def _library_of(request: Any) -> Any:
    return sys.modules[type(request).__module__.partition(".")[0]]


def _may_be_ours(request: Any) -> bool:
    headers = request.headers
    is_upload = headers.get("content-type", "").startswith(("multipart/", "application/octet-stream"))
    if request.method != "POST" or is_upload:
        return False
    is_signed = headers.get("authorization", "").startswith("AWS4-")
    if is_signed or "content-encoding" in headers:
        _warn_once("signed with AWS Signature Version 4" if is_signed else "compressed")
        return False
    return True


@cache
def _warn_once(kind: str) -> None:
    logger.warning("tool-slimmer: requests that are %s go out unchanged, with any excluded tools", kind)


def _outgoing(request: Any, step: Send) -> Any:
    library = _library_of(request)
    headers = library.Headers([pair for pair in request.headers.raw if pair[0].lower() not in _OF_THE_BYTES])
    # The caller may accept an encoding that this library cannot read.
    headers.update({**step.headers, "accept-encoding": "gzip"})
    return library.Request(
        "POST", request.url, headers=headers, content=step.body, extensions=request.extensions
    )


def _head_of(response: Any) -> tuple[int, str]:
    return response.status_code, response.headers.get("content-type", "")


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
