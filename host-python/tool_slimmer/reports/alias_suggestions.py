"""Looks for an alias that would have brought a missed tool, and tries it before suggesting it."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from .pipeline import Pipeline

#: Each candidate indexes the catalog again.
_MOST_CANDIDATES = 3


@dataclass
class Turn:
    """One message of the user, and the tools that it led to."""

    conversation: str
    message: str
    pipeline: Pipeline
    called: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)

    @cached_property
    def words(self) -> set[str]:
        """Plain words alone: a key, a path or a number is none."""
        chunks = (chunk.strip(".,;:!?()\"'").lower() for chunk in self.message.split())
        return {chunk for chunk in chunks if chunk.isalpha() and 3 <= len(chunk) <= 20}


def suggest_alias(tool: str, missed: list[Turn], turns: list[Turn]) -> dict[str, list[str]]:
    """An alias that selects `tool` for one of the `missed` turns at least; empty if none is found."""
    in_misses = Counter(word for turn in missed for word in turn.words)
    elsewhere = Counter(word for turn in turns if tool not in turn.called for word in turn.words)
    candidates = [word for word in in_misses if in_misses[word] > elsewhere[word]]
    candidates.sort(key=lambda word: (elsewhere[word] - in_misses[word], -len(word), word))
    name_words = re.findall(r"[^\W_]+", tool.removeprefix("mcp_"))
    for word in candidates[:_MOST_CANDIDATES]:
        turn = next(turn for turn in missed if word in turn.words)
        old = turn.pipeline
        aliases = {**old.settings["aliases"], word: [*old.settings["aliases"].get(word, ()), *name_words]}
        new = Pipeline(old.tools, {**old.settings, "aliases": aliases}, old.learned)
        if tool in new.selected(new.open(turn.message)) and tool not in old.selected(old.open(turn.message)):
            return {word: aliases[word]}
    return {}
