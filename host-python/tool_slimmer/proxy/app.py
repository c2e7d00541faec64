"""The ASGI application. It checks a request, hands it to the transport, and copies the response back."""

from __future__ import annotations

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Collection, Iterable, MutableMapping
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import httpx

from ..errors import ToolSlimmerError, describe
from ..relaying import AsyncTransport
from .origins import Origins, cors_headers, is_preflight

logger = logging.getLogger("tool_slimmer")

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Headers = list[tuple[bytes, bytes]]

#: The headers that are about one connection, and so are not passed on.
_HOP_BY_HOP = frozenset(
    b"connection keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer "
    b"transfer-encoding upgrade expect".split()
)

#: A model may think for a long time, so only the client decides when to give up on an answer.
_TIMEOUTS = httpx.Timeout(None, connect=30).as_dict()


class _Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class Proxy:
    """Serves `upstream` under the names `hosts`, also to `origins`, for bodies up to `most_megabytes`."""

    upstream: httpx.URL
    transport: AsyncTransport
    hosts: Collection[str]
    origins: Origins
    most_megabytes: int

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        try:
            headers = httpx.Headers(scope["headers"])
            self._check_origin(headers)
            if granted := cors_headers(scope["method"], headers):
                send = partial(_send_with_cors, send, granted)
            if is_preflight(scope["method"], headers):
                await send({"type": "http.response.start", "status": 204, "headers": []})
                return await send({"type": "http.response.body"})
            url = self._url(scope["raw_path"], scope["query_string"])
            body = await self._body(headers, receive)
        except _Refusal as refusal:
            return await refuse(send, refusal.status, str(refusal))
        if body is None:
            return
        passed = _end_to_end(scope["headers"], b"host", b"content-length")
        request = httpx.Request(
            scope["method"], url, headers=passed, content=body, extensions={"timeout": _TIMEOUTS}
        )
        # All that the client can still send is its disconnection, which must reach the provider.
        answering, leaving = (
            asyncio.ensure_future(self._answer(request, send)),
            asyncio.ensure_future(receive()),
        )
        leaving.add_done_callback(lambda _: answering.cancel())
        try:
            await answering
        except asyncio.CancelledError:
            if not leaving.done():
                raise
        finally:
            leaving.cancel()

    def _check_origin(self, headers: httpx.Headers) -> None:
        """A web page can send requests to loopback, under its own name or from its own origin."""
        host = headers.get("host", "").lower()
        try:
            name = urlsplit(f"//{host}").hostname
        except ValueError:
            name = None
        if name not in self.hosts or "@" in host:
            raise _Refusal(
                403, "the Host header is not this proxy's; if it is yours, name it in --allow-host"
            )
        origin = headers.get("origin", f"http://{host}").lower()
        if origin not in (f"http://{host}", f"https://{host}") and origin not in self.origins:
            raise _Refusal(
                403, "the Origin header is another site's; if it is yours, name it in --allow-origin"
            )

    def _url(self, path: bytes, query: bytes) -> httpx.URL:
        steps = path.lower().replace(b"%2e", b".").replace(b"%2f", b"/").replace(b"\\", b"/").split(b"/")
        if path.startswith(b"/") and b".." not in steps:
            whole = self.upstream.raw_path.rstrip(b"/") + path + (b"?" + query if query else b"")
            try:
                return self.upstream.copy_with(raw_path=whole)
            except (httpx.InvalidURL, UnicodeError):
                pass
        raise _Refusal(400, "the path must be a valid one that begins with / and has no .. in it")

    async def _body(self, headers: httpx.Headers, receive: Receive) -> bytes | None:
        """`None` if the client leaves before it has sent all."""
        chunks: list[bytes] = []
        message: Message = {"more_body": True}
        size = 0
        while max(size, int(headers.get("content-length", 0))) <= self.most_megabytes << 20:
            if not message.get("more_body"):
                return b"".join(chunks)
            if (message := await receive())["type"] == "http.disconnect":
                return None
            chunks.append(message["body"])
            size += len(chunks[-1])
        raise _Refusal(413, f"the body is over {self.most_megabytes} MiB; send less, or raise --max-body")

    async def _answer(self, request: httpx.Request, send: Send) -> None:
        try:
            response = await self.transport.handle_async_request(request)
        except httpx.HTTPError as error:
            logger.warning(
                "tool-slimmer: %s", cause := f"{self.upstream.host} did not answer ({type(error).__name__})"
            )
            return await refuse(send, 502, f"{cause}; check --upstream and the network")
        except ToolSlimmerError as error:
            logger.warning("tool-slimmer: %s", describe(error))
            return await refuse(send, 500, describe(error))
        try:
            headers = _end_to_end(response.headers.raw)
            await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
            async for chunk in response.aiter_raw():
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
        except (httpx.HTTPError, ToolSlimmerError) as error:
            # The server then drops the connection, so that the client sees the break too.
            return logger.warning("tool-slimmer: a response broke off: %s", describe(error))
        finally:
            await response.aclose()
        await send({"type": "http.response.body"})


def _end_to_end(headers: Iterable[tuple[bytes, bytes]], *also: bytes) -> Headers:
    lowered = [(name.lower(), value) for name, value in headers]
    named = b",".join(value for name, value in lowered if name == b"connection").lower().split(b",")
    left_out = _HOP_BY_HOP.union(also, (name.strip() for name in named))
    return [(name, value) for name, value in lowered if name not in left_out]


async def _send_with_cors(send: Send, granted: Headers, message: Message) -> None:
    """Ours replace the upstream's, since a web view refuses a response that allows two origins."""
    if "headers" in message:
        others = (field for field in message["headers"] if not field[0].startswith(b"access-control-"))
        message["headers"] = [*others, *granted]
    await send(message)


async def refuse(send: Send, status: int, message: str) -> None:
    """An error in a shape that the SDKs of all four formats can show."""
    error = {"type": "tool_slimmer_proxy_error", "code": status, "message": f"tool-slimmer proxy: {message}"}
    body = json.dumps({"type": "error", "error": error}).encode()
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
