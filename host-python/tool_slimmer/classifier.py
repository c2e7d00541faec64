"""Puts the router's question to a small model, and never waits past the deadline or raises."""

from __future__ import annotations

import contextvars
import json
import logging
import os
import threading
from collections.abc import Callable

from .errors import SettingsError, describe
from .values import Json
from .variables import expand

logger = logging.getLogger("tool_slimmer")


#: Takes the question (`messages`, `max_tokens`, `schema`) and the `router` settings, and gives the reply.
Classifier = Callable[[Json, Json], str]

_LONGEST_REPLY = 1 << 20


def ask(question: Json, settings: Json, otherwise: Classifier | None) -> Json:
    """The `route` input of wit/rewriting.wit: from `router.base_url` if set, else from `otherwise`."""
    classifier = _ask_endpoint if settings["base_url"] or not otherwise else otherwise
    replies: list[Json] = []

    def run() -> None:
        try:
            replies.append({"answer": str(classifier(question, settings) or "")})
        except Exception as error:
            timed_out = isinstance(getattr(error, "reason", error), TimeoutError)
            replies.append({"failure": "timeout" if timed_out else "unavailable"})
            logger.warning("tool-slimmer: the router's classifier failed: %s", describe(error))

    # A client's own timeout covers one read of one attempt, not the whole call.
    worker = threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True)
    worker.start()
    worker.join(min(settings["timeout_seconds"], threading.TIMEOUT_MAX))
    return replies[0] if replies else {"failure": "timeout"}


def _ask_endpoint(question: Json, settings: Json) -> str:
    from urllib.error import HTTPError

    body = {
        "model": settings["model"],
        "messages": question["messages"],
        "max_tokens": question["max_tokens"],
        "temperature": 0,
    }
    schema = {"name": "route", "strict": True, "schema": question["schema"]}
    try:
        return _post({**body, "response_format": {"type": "json_schema", "json_schema": schema}}, settings)
    except HTTPError as error:
        if error.code not in (400, 422):
            raise
    # Not every server takes a schema.
    return _post(body, settings)


def _post(body: Json, settings: Json) -> str:
    # It is slow to import, and only this mode needs it.
    import urllib.request

    base = expand(settings["base_url"]).rstrip("/").removesuffix("/chat/completions")
    if not base.startswith(("http://", "https://")):
        raise SettingsError("set router.base_url to the http:// or https:// address of a chat endpoint")
    request = urllib.request.Request(
        f"{base}/chat/completions", json.dumps(body).encode(), {"Content-Type": "application/json"}
    )
    if key := os.environ.get(expand(settings["api_key_env"])):
        request.add_unredirected_header("Authorization", f"Bearer {key.strip()}")
    with urllib.request.urlopen(request, timeout=settings["timeout_seconds"]) as response:
        return json.loads(response.read(_LONGEST_REPLY))["choices"][0]["message"]["content"] or ""
