"""Checks the proxy's options, and runs it until it is stopped."""

from __future__ import annotations

import ipaddress
import logging
import socket
from collections.abc import Sequence

import uvicorn

from ..binding import resolve_settings
from ..errors import InputError
from ..relaying import AsyncTransport
from ..rewriting import MemoryStore, Store
from ..storage.config import read_settings
from ..storage.home import Home, expanded
from ..storage.state.database import SqliteStore
from .app import Proxy
from .origins import Origins
from .protocol import NoUpgradeProtocol
from .upstream import sender, upstream_url

logger = logging.getLogger("tool_slimmer")

PLATFORM = "proxy"

_LOOPBACK = ("localhost", "127.0.0.1", "::1")

#: The variable from which a provider's SDKs read their base URL, by a word in its host.
_VARIABLES = {
    "anthropic": "ANTHROPIC_BASE_URL",
    "googleapis": "GOOGLE_GEMINI_BASE_URL",
    "": "OPENAI_BASE_URL",
}

#: How long the responses under way may take to finish once the proxy is told to stop.
_GRACE_SECONDS = 10


def serve(
    home: Home,
    *,
    upstream: str,
    host: str,
    port: int,
    allow_host: Sequence[str],
    allow_origin: Sequence[str],
    max_body: int,
    store: str,
) -> None:
    """The arguments are the options of `tool-slimmer proxy`."""
    url, origins, settings = upstream_url(upstream), Origins(allow_origin), read_settings(home)
    # Bad settings stop the proxy now, rather than fail open on every request. It compiles the component too.
    for warning in resolve_settings(settings, PLATFORM).warnings:
        logger.warning("tool-slimmer: %s: %s", home.config, warning)
    hosts = {name.lower().strip("[]") for name in (*_LOOPBACK, host, *allow_host)}
    with _listen(host, port) as listener:
        transport = AsyncTransport(
            settings, transport=sender(url, listener), platform=PLATFORM, store=_store(home, store), log=home
        )
        address, port = listener.getsockname()[:2]
        bound = ipaddress.ip_address(address)
        if not bound.is_loopback:
            logger.warning("tool-slimmer: listening beyond this machine; keys pass in the clear without TLS")
        name = "localhost" if bound.is_unspecified else f"[{bound}]" if bound.version == 6 else bound
        variable = next(variable for word, variable in _VARIABLES.items() if word in url.host)
        print(f"Slimming requests to {url}. Give your client this base URL:")
        print(f"export {variable}=http://{name}:{port}", flush=True)
        config = uvicorn.Config(
            Proxy(url, transport, hosts, origins, max_body),
            http=NoUpgradeProtocol,
            interface="asgi3",
            lifespan="off",
            ws="none",
            # A query may hold a key.
            access_log=False,
            log_level="warning",
            proxy_headers=False,
            server_header=False,
            date_header=False,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        _show_notices()
        uvicorn.Server(config).run([listener])


def _show_notices() -> None:
    """Python prints only warnings by default. What is done for each agent, and why, is logged as INFO."""
    logger.setLevel(min(logger.getEffectiveLevel(), logging.INFO))
    if not logger.hasHandlers():
        logger.addHandler(logging.StreamHandler())


def _store(home: Home, given: str) -> Store:
    if given == "memory":
        return MemoryStore()
    if "://" not in given:
        store = SqliteStore(expanded(given) if given else home.proxy_database)
        # Opens the file now, so that a fault of it is logged at the start and no request waits for it.
        store.load("")
        return store
    from ..storage.redis_store import RedisStore

    return RedisStore(given)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host.strip("[]"), port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"cannot listen on {host}, port {port} ({error}); choose another --host or --port"
        ) from error
    # Connections inherit it. Without it the first event of a stream waits for the headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
