"""Hermes 0.14 to 0.16, which have no middleware. Both seams here end in the same code as the middleware.

The methods that send an agent's requests are wrapped in memory. A patched Hermes may also offer a schema
selector, which sees no response and so can only grow the list. It is used where the wrapping fails.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from types import SimpleNamespace
from typing import Any

from ..hermes_api.seams import SELECTOR_HOOK, context_of, offered_selector, replace_senders
from ..values import Json
from .tools import deferred

_execute = deferred("requests.middleware", "execute")
_seen = SimpleNamespace(wrapped=False)


class _Rewritten(dict[str, Any]):
    """A request on its way out. One sender may hand it to the other."""


def register(ctx: Any) -> None:
    """Register the selector where one is offered, and prepare the wrapper."""
    if (offered := offered_selector(ctx)) == SELECTOR_HOOK:
        ctx.register_hook(SELECTOR_HOOK, select_schemas)
    elif offered:
        getattr(ctx, offered)(select_schemas)
    # The agent's class does not exist yet while plugins load.
    ctx.register_hook("pre_llm_call", wrap_senders)


def select_schemas(
    user_message: object,
    conversation_history: list[Json] | None,
    schemas: list[Json],
    model: str = "",
    platform: str = "",
    provider: str | None = None,
    session_id: str | None = None,
    **_: Any,
) -> list[Json] | None:
    """The schema selector. It can change the tool list and nothing else; `None` leaves that as it is."""
    from ..hermes_api.agent import calling_agent

    if _seen.wrapped:
        return None
    messages = list(conversation_history or ())
    if not messages or messages[-1].get("role") not in ("user", "tool"):
        messages.append({"role": "user", "content": user_message})
    given = {"model": model, "platform": platform, "provider": provider, "session_id": session_id}
    context = {**context_of(calling_agent()), **{key: value for key, value in given.items() if value}}
    context.update(api_mode="chat_completions", sees_response=False)
    sent: list[Json] = []
    _execute({"messages": messages, "tools": schemas}, sent.append, **context)
    return None if sent[0]["tools"] == schemas else list(sent[0]["tools"])


def wrap_senders(**_: Any) -> None:
    """Put the middleware around each method that sends a request, once."""
    if not _seen.wrapped:
        replace_senders(_wrapped)
        _seen.wrapped = True


def _wrapped(sender: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(sender)
    def wrapper(agent: Any, api_kwargs: Json, **options: Any) -> Any:
        if isinstance(api_kwargs, _Rewritten):
            return sender(agent, api_kwargs, **options)
        return _execute(
            api_kwargs, lambda sent: sender(agent, _Rewritten(sent), **options), **context_of(agent)
        )

    return wrapper
