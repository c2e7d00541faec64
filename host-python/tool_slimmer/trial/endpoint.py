"""The model that is asked: where it is, which format it speaks and which key it gets."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import httpx

from ..errors import InputError

_KEYS_BY_HOST = {
    "api.anthropic.com": ("ANTHROPIC_API_KEY",),
    "api.deepseek.com": ("DEEPSEEK_API_KEY",),
    "api.groq.com": ("GROQ_API_KEY",),
    "api.mistral.ai": ("MISTRAL_API_KEY",),
    "api.openai.com": ("OPENAI_API_KEY",),
    "api.x.ai": ("XAI_API_KEY",),
    "generativelanguage.googleapis.com": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "openrouter.ai": ("OPENROUTER_API_KEY",),
}
#: Where the SDK of each format reads its base URL, and its key.
_SDK_VARIABLES = {
    "chat": ("OPENAI_BASE_URL", "OPENAI_API_KEY"),
    "responses": ("OPENAI_BASE_URL", "OPENAI_API_KEY"),
    "anthropic": ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"),
    "gemini": ("GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "interactions": ("GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY", "GOOGLE_API_KEY"),
}


@dataclass(frozen=True)
class Endpoint:
    url: httpx.URL
    model: str
    format: str
    key: str = field(repr=False)
    #: Where the key is from, for messages.
    key_source: str

    def __post_init__(self) -> None:
        # httpx would refuse it too, in an error that quotes it.
        if not re.fullmatch(r"[!-~]*", self.key):
            raise InputError(f"the key from {self.key_source} has a space or another stray character in it")

    @property
    def is_local(self) -> bool:
        return _is_loopback(self.url)


def endpoint_at(base: str, model: str, format: str, key_env: str, variables: Mapping[str, str]) -> Endpoint:
    """A provider's key goes only to that provider, to loopback, or where its SDK is set to send it."""
    url = base_url(base)
    format = format or format_at(url)
    if key_env and not variables.get(key_env):
        raise InputError("the variable after --key-env is not set; give its name, not the key")
    base_variable, *of_the_sdk = _SDK_VARIABLES[format]
    is_trusted = _is_loopback(url) or variables.get(base_variable, "").rstrip("/") == base.rstrip("/")
    names = [key_env] if key_env else _KEYS_BY_HOST.get(url.host, of_the_sdk if is_trusted else ())
    name = next(filter(variables.get, names), "")
    if not name and url.host in _KEYS_BY_HOST:
        raise InputError(f"{url.host} needs a key; set {names[0]}")
    return Endpoint(url, model, format, variables.get(name, "").strip(), name)


def base_url(given: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        url = httpx.URL(given)
        if url.scheme in ("http", "https") and url.host and not (url.userinfo or url.query or url.fragment):
            return url
    # What was given may hold a key, so it is not repeated.
    raise InputError("the base URL must be one such as https://api.openai.com/v1, with no password or query")


def format_at(url: httpx.URL) -> str:
    """The format that a base URL suggests."""
    if url.host == "api.anthropic.com" or "anthropic" in url.path.split("/"):
        return "anthropic"
    return "gemini" if url.host.startswith("generativelanguage.") and "openai" not in url.path else "chat"


def _is_loopback(url: httpx.URL) -> bool:
    return bool(re.fullmatch(r"localhost|127(\.\d+){3}|::1", url.host))
