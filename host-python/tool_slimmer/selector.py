"""Ranks one catalog for any number of messages."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from .binding import Catalog, Explanation, Selection, ToolInfo, resolve_settings
from .binding.documents import dumps, ends
from .errors import InputError
from .semantic import embedder_for
from .values import text_of

History = Sequence[Mapping[str, Any]]


class Selector:
    """Chooses the tools that a message needs. One selector may be shared by threads and forked processes.

    `tools` may be in OpenAI chat, Responses, Anthropic, Bedrock Converse, MCP or flat shape. `settings` has
    the keys of `tool_slimmer:`, and `platform` picks one of its profiles. `learned` is what `learn` returned
    earlier. In `semantic` mode the constructor waits for the tools' vectors, and tells `progress` how many
    of how many are done.
    """

    def __init__(
        self,
        tools: Iterable[object],
        settings: Mapping[str, Any] | None = None,
        *,
        platform: str = "",
        learned: str = "",
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        resolved = resolve_settings(settings, platform)
        #: Every setting, as it applies.
        self.settings = resolved.settings
        if isinstance(tools, str | bytes) or not isinstance(tools, Iterable):
            raise InputError(f"tools must be a list of tool definitions, not {type(tools).__name__}")
        document = tools if isinstance(tools, Mapping) else list(tools)
        self._catalog = Catalog(dumps(document), dumps(self.settings))
        self._catalog.set_learned(learned)
        self._learned = learned
        #: Unknown settings and suspect tools, one sentence each.
        self.warnings = resolved.warnings + self._catalog.summary.warnings
        #: A digest of the tools that does not depend on their order.
        self.checksum = self._catalog.summary.checksum
        self._embedder = embedder_for(self.settings)
        if self._embedder:
            self._embedder.prepare(self._catalog, progress)

    def select(self, message: str, history: History = (), *, forced: Sequence[str] = ()) -> Selection:
        """The tools for `message`. `history` is `{role, content, tools}` items; `forced` names are pinned."""
        message = _message(message)
        plain = not (history or forced or self._embedder)
        return self._catalog.select(message, "" if plain else self._context(message, history, forced, None))

    def explain(
        self, message: str, history: History = (), *, forced: Sequence[str] = (), limit: int | None = None
    ) -> Explanation:
        """As `select`, with the grounds for each selected tool and up to `limit` others."""
        message = _message(message)
        return self._catalog.explain(message, self._context(message, history, forced, limit))

    def tools(self) -> list[ToolInfo]:
        """The indexed tools, by name."""
        return self._catalog.tools()

    def learn(self, observations: Iterable[Mapping[str, Any]]) -> str:
        """Learn from turns, each `{"tools": [names called], "message": text}`; return the record to keep."""
        self._learned = self._catalog.learn(self._learned, dumps(list(observations)))
        self._catalog.set_learned(self._learned)
        return self._learned

    def _context(self, message: str, history: History, forced: Sequence[str], limit: int | None) -> str:
        context = {
            "history": [_earlier(item) for item in history or ()],
            "forced": list(forced),
            "limit": limit,
        }
        if self._embedder:
            passages = self._catalog.message_passages(message, dumps(context))
            return dumps({**context, "vectors": self._embedder.vectors(passages)})
        return dumps(context)


def _message(message: object) -> str:
    if isinstance(message, str):
        return ends(message)
    if not isinstance(message, list | None):
        raise InputError(
            f"the message must be text or a list of content blocks, not {type(message).__name__}"
        )
    return ends(text_of(message))


def _earlier(item: object) -> dict[str, object]:
    if not isinstance(item, Mapping):
        raise InputError(f"each history item must be {{role, content, tools}}, not {type(item).__name__}")
    return {
        "role": item.get("role", ""),
        "content": ends(text_of(item.get("content"))),
        "tools": item.get("tools"),
    }
