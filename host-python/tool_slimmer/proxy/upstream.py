"""The way to the provider: through the proxy, and with the certificates, that the environment names."""

from __future__ import annotations

import logging
import os
import re
import socket
import ssl
from contextlib import suppress
from urllib.request import getproxies, proxy_bypass

import httpx

from ..errors import InputError

logger = logging.getLogger("tool_slimmer")

#: Where clients other than httpx, which reads SSL_CERT_FILE and SSL_CERT_DIR, look for certificates to trust.
_CERTIFICATE_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")

_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")


def upstream_url(given: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        url = httpx.URL(given)
        if url.scheme in ("http", "https") and url.host and not (url.userinfo or url.query or url.fragment):
            return url
    # What was given may hold a key, so it is not repeated.
    raise InputError("--upstream must be a URL such as https://api.openai.com/v1, with no password or query")


def sender(upstream: httpx.URL, listener: socket.socket, trusted: ssl.SSLContext) -> httpx.AsyncBaseTransport:
    """What sends requests to `upstream`. It never sends them to `listener`, which is this proxy."""
    if _leads_to(upstream, listener):
        raise InputError("--upstream is this proxy's own address; give the provider's base URL")
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=20)
    try:
        return httpx.AsyncHTTPTransport(trusted, limits=limits, proxy=_next_proxy(upstream, listener))
    except ImportError:
        raise InputError("the environment names a SOCKS proxy; install httpx[socks]") from None
    except (httpx.InvalidURL, ValueError):
        # The cause may quote a password.
        raise InputError(
            f"{upstream.scheme.upper()}_PROXY or ALL_PROXY must be a URL such as http://proxy.example:3128"
        ) from None


def _next_proxy(upstream: httpx.URL, listener: socket.socket) -> httpx.URL | None:
    proxies = getproxies()
    given = proxies.get(upstream.scheme) or proxies.get("all")
    # To another machine's proxy, loopback would be that machine.
    if not given or _LOOPBACK.fullmatch(upstream.host) or proxy_bypass(upstream.netloc.decode()):
        return None
    url = httpx.URL(given if "://" in given else f"http://{given}")
    if _leads_to(url, listener):
        logger.warning("tool-slimmer: the environment's proxy is this one, so requests go out directly")
        return None
    return url


def _leads_to(url: httpx.URL, listener: socket.socket) -> bool:
    address, port = listener.getsockname()[:2]
    if port != (url.port or (443 if url.scheme == "https" else 80)):
        return False
    # Only an address of this machine can be bound.
    with suppress(OSError), socket.socket(listener.family) as probe:
        probe.bind((url.host, 0))
        ends = {address, probe.getsockname()[0]}
        return len(ends) == 1 or not ends.isdisjoint(("0.0.0.0", "::"))
    return False


def certificates() -> ssl.SSLContext:
    """Those that the environment has clients trust. Reading them takes a tenth of a second."""
    name = "SSL_CERT_FILE"
    try:
        context = httpx.create_ssl_context()
        for name in filter(os.environ.get, _CERTIFICATE_VARIABLES):
            path = os.environ[name]
            context.load_verify_locations(*((None, path) if os.path.isdir(path) else (path,)))
    except OSError as error:
        raise InputError(f"{name} must name a file of certificates ({error})") from error
    return context
