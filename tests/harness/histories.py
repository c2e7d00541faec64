"""The histories that a provider keeps: OpenAI's stored responses and conversations, Anthropic's threads."""

from __future__ import annotations

from typing import Any

from .formats import FORMATS
from .formats.responses import input_of
from .request import Rejection, Request

RULE_NAMES = {
    "previous_response_not_found",
    "thread_not_found",
    "thread_already_continued",
    "thread_fingerprint_mismatch",
    "thread_field_repeated",
}
#: A thread takes these from its first request, and refuses them in a later one.
_CREATE_ONLY = ("system", "tools")
#: These must stay the same in a thread. Anthropic's SDK says that some fields must, but not which.
_FIXED = ("model", "thinking")


class Histories:
    """Answered requests by the id that continues them. A response can be forked, and a thread cannot."""

    def __init__(self) -> None:
        self._answered: dict[str, Request] = {}
        self._continued: set[str] = set()

    def clear(self) -> None:
        """Forget everything, as if it had expired."""
        self._answered.clear()

    def recall(self, request: Request) -> Rejection | None:
        """Set `request.context` to its body with the history that it continues, or say why there is none."""
        request.context = request.body
        if request.mode == "codex_responses":
            return self._recall_response(request)
        return self._recall_thread(request) if _previous_message(request) else None

    def keep(self, request: Request) -> None:
        """Remember a request that was answered, if it asks for that."""
        body = request.body
        if "thread" in body or (request.mode == "codex_responses" and body.get("store") is not False):
            self._answered[body.get("conversation") or request.id] = request
        if previous := _previous_message(request):
            self._continued.add(previous)

    def _recall_response(self, request: Request) -> Rejection | None:
        name = request.body.get("previous_response_id")
        if earlier := self._answered.get(name or request.body.get("conversation")):
            items = input_of(earlier.context) + FORMATS[earlier.mode].whole(earlier)["output"]
            request.context = {**request.body, "input": items + input_of(request.body)}
        elif name:
            return Rejection("previous_response_not_found", f"Previous response with id '{name}' not found.")
        return None

    def _recall_thread(self, request: Request) -> Rejection | None:
        body, name = request.body, _previous_message(request)
        if not (earlier := self._answered.get(name)):
            return Rejection("thread_not_found", f"No thread state was found for {name}.", 404)
        if name in self._continued:
            return Rejection("thread_already_continued", f"{name} has already been continued.")
        if repeated := [key for key in _CREATE_ONLY if key in body]:
            return Rejection("thread_field_repeated", f"{repeated} may be given only to create a thread.")
        if changed := [key for key in _FIXED if body.get(key) != earlier.body.get(key)]:
            return Rejection("thread_fingerprint_mismatch", f"{changed} must stay the same in a thread.")
        said = {"role": "assistant", "content": FORMATS[earlier.mode].whole(earlier)["content"]}
        first = {key: earlier.context[key] for key in _CREATE_ONLY if key in earlier.context}
        messages = [*earlier.context["messages"], said, *body["messages"]]
        request.context = {**body, **first, "messages": messages}
        return None


def _previous_message(request: Request) -> Any:
    return request.body.get("thread", {}).get("previous_message_id")
