"""The records of `wit/api.wit`. Enum cases are strings, with underscores for hyphens."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(slots=True)
class Selection:
    """The tools to send for one message: pins first, then by falling score."""

    names: list[str]
    reason: str


@dataclass(slots=True)
class ToolReport:
    """Why one tool was pinned, kept, dropped or excluded. `parts` add up to `score`."""

    name: str
    toolset: str
    verdict: str
    why: str
    score: float
    parts: dict[str, float]
    matches: list[str]
    tokens: int


@dataclass(slots=True)
class Explanation:
    """A selection with its grounds. `tools` has the selected ones first."""

    names: list[str]
    reason: str
    tools: list[ToolReport]
    tokens_before: int
    tokens_after: int


@dataclass(slots=True)
class Summary:
    """Facts about a whole catalog."""

    checksum: str
    total_tools: int
    excluded: list[str]
    trusted_results: list[str]
    warnings: list[str]


@dataclass(slots=True)
class ToolInfo:
    """One indexed tool. `excluded_by` is the setting that forbids it, or empty."""

    name: str
    toolset: str
    description: str
    tokens: int
    mcp: bool
    excluded_by: str


@dataclass(slots=True)
class ResolvedSettings:
    """Every setting as it applies, and a warning for each unknown key."""

    settings: dict[str, Any]
    warnings: list[str]


@dataclass(slots=True)
class Rewritten:
    """A rewritten request, as `wit/rewriting.wit` describes it."""

    state: str
    calls: str
    plan: str
    report: str
    ticket: str
    applies: bool
    warnings: list[str]


@dataclass(slots=True)
class Unwrapped:
    """What came of a response, as `wit/rewriting.wit` describes it."""

    calls: str
    edits: str
    report: str
    endpoints: str
    observations: str
    made: str


@dataclass(slots=True)
class Step:
    """One step of an exchange, as `wit/exchange.wit` describes it."""

    next: str
    actions: str
    body: str
    output: str
