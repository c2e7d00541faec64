"""Asks the component where each tool stands before any message: always sent, sent as needed, or never."""

from __future__ import annotations

import json
from collections.abc import Sequence

from ..binding import Catalog
from ..binding.documents import dumps
from ..storage.inputs import Tools
from ..values import Json


class Standings:
    """Under resolved `settings`, taken as switched on and no dry run. `names` are looked up as pins are."""

    def __init__(self, tools: Tools, settings: Json, learned: str = "", names: Sequence[str] = ()) -> None:
        # A router without its classifier hides nothing, which says nothing of a real conversation.
        mode = "hybrid" if settings["mode"] == "router" else settings["mode"]
        tools = tools.under(mode)
        self.catalog = Catalog(dumps(tools.document), dumps({**settings, "enabled": True, "mode": mode}))
        self.catalog.set_learned(learned)
        request = {**tools.facts, "transcript": [{"role": "user"}], "explain": {"names": list(names)}}
        grounds = json.loads(self.catalog.plan("", dumps({"request": request}))[1])["grounds"]
        #: The tools that each of `names` means.
        self.named: dict[str, list[str]] = grounds["names"]
        self.tools = {tool.name: tool for tool in self.catalog.tools()}
        self._sent: dict[str, str] = {tool["name"]: tool["why"] for tool in grounds["tools"] if tool["sent"]}

    def of(self, name: str) -> Json:
        """A tool's `standing`, and `why` it is in every conversation or in none, if it is."""
        if (tool := self.tools.get(name)) is None:
            return {"standing": "absent", "why": ""}
        why = tool.excluded_by or self._sent.get(name, "")
        standing = "excluded" if tool.excluded_by else "pinned" if why == "always_include" else "ranked"
        return {"standing": standing, "why": why}
