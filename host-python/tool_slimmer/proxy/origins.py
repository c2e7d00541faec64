"""Which pages may call the proxy, and the CORS headers that tell their web view so."""

from __future__ import annotations

import re
from collections.abc import Iterable

import httpx

from ..errors import InputError

#: The origins of installed programs' pages, which no web site can have. For a file a browser sends `null`.
_DESKTOP = (
    "app://*",
    "capacitor://*",
    "file://*",
    "tauri://*",
    "vscode-file://*",
    "vscode-webview://*",
    "wails://*",
    # On Windows, Tauri and Wails have no scheme of their own.
    "http://tauri.localhost",
    "https://tauri.localhost",
    "http://wails.localhost",
)

_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[^/*\s]+|(?!https?:)[a-z][a-z0-9+.-]*://\*")


class Origins:
    """The desktop programs' origins and `others`, each either exact or `SCHEME://*`."""

    def __init__(self, others: Iterable[str]) -> None:
        self._allowed = {*_DESKTOP, *(each.lower().removesuffix("/") for each in others)}
        if not all(map(_ORIGIN.fullmatch, self._allowed)):
            raise InputError("--allow-origin must be such as https://chat.example or moz-extension://*")

    def __contains__(self, origin: str) -> bool:
        scheme, separator, _ = origin.lower().partition("://")
        return not self._allowed.isdisjoint((origin.lower(), f"{scheme}{separator}*"))


def is_preflight(method: str, headers: httpx.Headers) -> bool:
    return method == "OPTIONS" and "origin" in headers and "access-control-request-method" in headers


def cors_headers(method: str, headers: httpx.Headers) -> list[tuple[bytes, bytes]]:
    """What the response to a request from an allowed origin says; nothing if the request has no origin."""
    if "origin" not in headers:
        return []
    granted = {"allow-origin": headers["origin"], "expose-headers": "*"}
    if is_preflight(method, headers):
        granted |= {
            "allow-methods": headers["access-control-request-method"],
            "allow-headers": headers.get("access-control-request-headers", ""),
            "allow-private-network": "true",
            "max-age": "7200",
        }
    fields = [(f"access-control-{name}".encode(), value.encode()) for name, value in granted.items()]
    return [*fields, (b"vary", b"origin")]
