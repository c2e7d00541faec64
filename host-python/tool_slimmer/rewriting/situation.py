"""What a framework can tell the rewriter beyond the request itself."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ..classifier import Classifier
from ..values import Json
from .call import Call
from .wire.base import Wire


class Dialect(Protocol):
    """A framework's own spelling of tools, such as a prefix on each name, which plans know nothing of."""

    def read_request(self, wire: Wire, request: Json) -> Json:
        """`request` with every tool in its list and history under its plain name."""

    def write_request(self, wire: Wire, request: Json) -> Json:
        """A rewritten request, as the provider must get it."""

    def read_call(self, call: Call) -> Call:
        """A call of the model, under the tool's plain name."""

    def write_call(self, call: Call) -> Call:
        """A call as the framework can run it."""


@dataclass(frozen=True)
class Situation:
    """Facts about one request. All are optional."""

    #: `chat`, `anthropic`, `responses` or `bedrock`, where it should not be told from the request.
    format: str | None = None
    #: What the user typed, where the framework has added to the message.
    message: str | None = None
    #: Tools that must stay in the list.
    keep: Sequence[str] = ()
    #: Tools that the latest message is known to need.
    needs: Sequence[str] = ()
    #: The text of the skills that are loaded in the system prompt. The tools that it names are revealed.
    skills: str = ""
    #: False where the framework would not answer `find_tools`. Nothing is hidden then.
    can_recover: bool = True
    #: The size of the tools that the framework would have sent, if not that of the catalog.
    baseline_bytes: int | None = None
    #: The size past which the framework cuts a tool's result.
    longest_result: int | None = None
    #: False for a turn that is not the user's, and so says nothing of their habits.
    learn: bool = True
    #: The MCP servers to show the model a map of, as the `servers` event of docs/planning.md has them.
    servers: Json | None = None
    #: False where `use_tool` cannot be relied on. `delivery: stable` then becomes `grow`.
    can_bridge: bool = True
    #: Where the request is going, which decides on Anthropic's tool search. Empty is Anthropic's API.
    base_url: str = ""
    #: The betas that the client sends by default. While they are unknown, none is added.
    betas: Sequence[str] | None = None
    #: The model for `mode: router` when `router.base_url` is not set.
    classifier: Classifier | None = None
    #: Outermost first.
    dialects: Sequence[Dialect] = ()
    #: The place in the list from which on the framework would have kept the tools behind its own search.
    deferred_from: int | None = None
    #: True where no skill exists, and where nobody can answer a question. Their tools are then not ambient.
    no_skills: bool = False
    unattended: bool = False


#: The fields that hold for every request with the same tools, under the names that the component knows.
LASTING_FACTS = ("baseline_bytes", "deferred_from", "no_skills", "unattended", "servers")
