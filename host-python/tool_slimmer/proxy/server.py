"""Checks the proxy's options, and runs it until it is stopped."""

from __future__ import annotations

import ipaddress
import logging
import socket
from collections.abc import Awaitable, Callable, Sequence
from importlib.util import find_spec
from typing import Any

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
from .upstream import certificates, sender, upstream_url

logger = logging.getLogger("tool_slimmer")

PLATFORM = "proxy"

LOOPBACK = ("localhost", "127.0.0.1", "::1")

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
    url, origins, settings = upstream_url(upstream), Origins(allow_origin), checked_settings(home)
    hosts = {name.lower().strip("[]") for name in (*LOOPBACK, host, *allow_host)}
    with listen(host, port) as listener:
        transport = AsyncTransport(
            settings,
            transport=sender(url, listener, certificates()),
            platform=PLATFORM,
            store=open_store(home, store),
            log=home,
        )
        address, port = listener.getsockname()[:2]
        bound = ipaddress.ip_address(address)
        if not bound.is_loopback:
            logger.warning("tool-slimmer: listening beyond this machine; keys pass in the clear without TLS")
        name = "localhost" if bound.is_unspecified else f"[{bound}]" if bound.version == 6 else bound
        variable = next(variable for word, variable in _VARIABLES.items() if word in url.host)
        print(f"Slimming requests to {url}. Give your client this base URL:")
        print(f"export {variable}=http://{name}:{port}", flush=True)
        config = configured(Proxy(url, transport, hosts, origins, max_body), _GRACE_SECONDS)
        _show_notices()
        uvicorn.Server(config).run([listener])


def checked_settings(home: Home) -> Any:
    """Bad settings stop the proxy now, not at every request. It compiles the component too."""
    settings = read_settings(home)
    for warning in resolve_settings(settings, PLATFORM).warnings:
        logger.warning("tool-slimmer: %s: %s", home.config, warning)
    return settings


def configured(app: Callable[..., Awaitable[None]], grace_seconds: int, **options: Any) -> uvicorn.Config:
    # httptools is faster, and comes with the extra `proxy`. Without it uvicorn uses h11.
    if find_spec("httptools"):
        from .protocol import NoUpgradeProtocol

        options["http"] = NoUpgradeProtocol
    return uvicorn.Config(
        app,
        interface="asgi3",
        lifespan="off",
        ws="none",
        # A query may hold a key.
        access_log=False,
        log_level="warning",
        proxy_headers=False,
        server_header=False,
        date_header=False,
        timeout_graceful_shutdown=grace_seconds,
        **options,
    )


def _show_notices() -> None:
    """Python prints only warnings by default. What is done for each agent, and why, is logged as INFO."""
    logger.setLevel(min(logger.getEffectiveLevel(), logging.INFO))
    if not logger.hasHandlers():
        logger.addHandler(logging.StreamHandler())


def open_store(home: Home, given: str) -> Store:
    if given == "memory":
        return MemoryStore()
    if "://" not in given:
        store = SqliteStore(expanded(given) if given else home.proxy_database)
        # Opens the file now, so that a fault of it is logged at the start and no request waits for it.
        store.load("")
        return store
    from ..storage.redis_store import RedisStore

    return RedisStore(given)


def listen(host: str, port: int) -> socket.socket:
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
