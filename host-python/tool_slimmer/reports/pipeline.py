"""The rewriter that live requests go through, run on made-up ones. It leaves no trace in the home."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from itertools import count
from typing import Any

from ..errors import InputError
from ..hermes_api.discovery import can_bridge
from ..hermes_api.history import as_entry
from ..rewriting import Exchange, MemoryStore, Rewriter, Situation
from ..rewriting.call import Call
from ..rewriting.store import LEARNED
from ..selector import Selector
from ..semantic import embedder_for
from ..storage.config.changes import names_in
from ..storage.inputs import Tools
from ..tool_lists import BRIDGE_TOOLS
from ..values import Json
from .common import Progress, silent

History = Sequence[Mapping[str, Any]]


class NoToolsError(InputError):
    """There is nothing to select from."""


class Pipeline:
    """One list of tools under one platform's resolved `settings`. A dry run is shown as if it applied."""

    def __init__(
        self, tools: Tools, settings: Json, learned: str = "", progress: Progress = silent, model: str = ""
    ) -> None:
        if not tools.schemas:
            raise NoToolsError(
                "no tools are known yet; give --schemas FILE, or send Hermes one message first"
            )
        tools = tools.under(settings["mode"])
        self.tools, self.learned, self._model = tools, learned, model
        self.settings = {**settings, "dry_run": False}
        store, self._numbers = MemoryStore(), count()
        store.update(LEARNED, lambda _: learned)
        self._rewriter = Rewriter(self.settings, store=store, toolset_of=tools.toolsets.get)
        first = self.open("hello")
        if first.error:
            raise first.error
        # A live request would not wait for the vectors, but every later one has them.
        if (embedder := embedder_for(self.settings)) and first.router and first.router.catalog:
            embedder.prepare(first.router.catalog, partial(progress, "Embedding tools"))

    @cached_property
    def selector(self) -> Selector:
        """The same ranking, for its explanations."""
        return Selector(self.tools.document, self.settings, learned=self.learned)

    def send(self, messages: list[Json], conversation: str, model: str = "", **facts: Any) -> Exchange:
        """The next request of a conversation, which is in OpenAI chat format."""
        request = {"model": model or self._model, "messages": messages, "tools": self.tools.schemas}
        situation = Situation(
            format="chat", learn=False, can_bridge=can_bridge(), **self.tools.facts, **facts
        )
        return self._rewriter.rewrite(request, conversation, situation)

    def open(self, message: str, history: History = ()) -> Exchange:
        """The request with which a new conversation would send `message` after `history`."""
        messages: list[Json] = []
        for item in history:
            calls = [Call(f"{len(messages)} {name}", name, "{}") for name in names_in(item.get("tools"))]
            messages.append({"role": item.get("role"), "content": item.get("content") or ""})
            if calls:
                messages[-1]["tool_calls"] = [as_entry(call) for call in calls]
                messages += [{"role": "tool", "tool_call_id": call.id, "content": ""} for call in calls]
        return self.send([*messages, {"role": "user", "content": message}], f"new {next(self._numbers)}")

    def skills(self, message: str, library: Json) -> Json | None:
        """The report on a saved `library` at a conversation's first `message`, if its index is slimmed."""
        messages = [
            {"role": "system", "content": str(library.get("index"))},
            {"role": "user", "content": message},
        ]
        details = library.get("details") or []
        exchange = self.send(messages, f"new {next(self._numbers)}", describe_skills=lambda: details)
        return exchange.report.get("skills")

    def selected(self, exchange: Exchange) -> list[str]:
        """The catalog's tools that `exchange` delivers, without those that only reach hidden ones."""
        report = exchange.report
        sent = (*report["selected"], *report["revealed"]) if "selected" in report else self.sizes
        return [name for name in sent if name in self.sizes and name not in BRIDGE_TOOLS]

    @cached_property
    def sizes(self) -> dict[str, int]:
        """The tokens of each tool in the catalog."""
        return {tool.name: tool.tokens for tool in self.selector.tools()}
