"""What a framework can tell the rewriter beyond the request itself."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ..classifier import Classifier
from ..values import Json


@dataclass(frozen=True)
class Situation:
    """Facts about one request. All are optional. The component gets those that `facts.json` names."""

    #: `chat`, `anthropic`, `responses`, `bedrock`, `gemini` or `interactions`, where it should not be told
    #: from the request.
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
    #: The size of a prompt, in tokens, at which the framework compacts the conversation.
    context_tokens: int | None = None
    #: The size past which the framework cuts a tool's result.
    longest_result: int | None = None
    #: False for a turn that is not the user's, and so says nothing of their habits.
    learn: bool = True
    #: The MCP servers to show the model a map of, as the `servers` event of wit/api.wit has them.
    servers: Json | None = None
    #: False where `use_tool` cannot be relied on. `delivery: stable` then becomes `grow`.
    can_bridge: bool = True
    #: Where the request is going, which decides on Anthropic's tool search. Empty is Anthropic's API.
    base_url: str = ""
    #: The betas that the client sends by default. While they are unknown, none is added.
    betas: Sequence[str] | None = None
    #: The model for `mode: router` when `router.base_url` is not set.
    classifier: Classifier | None = None
    #: The place in the list from which on the framework would have kept the tools behind its own search.
    deferred_from: int | None = None
    #: For a forecast alone: the tools of that search, as `facts.json` describes them.
    own_search: Sequence[str] = ()
    #: True where no skill exists, and where nobody can answer a question. Their tools are then not ambient.
    no_skills: bool = False
    unattended: bool = False
    #: How the framework spells and runs its tools, as `wit/schemas/tools.json` describes `conventions`.
    conventions: Json | None = None
    #: Tools that are not in the request, and that the framework runs through the wrapper of `conventions`.
    hidden_tools: Sequence[Any] = ()
    #: The framework's own tools whose results list others, and why one of those is forbidden, if it is.
    filtered: Sequence[str] = ()
    refusal: Callable[[str], str | None] | None = None
    #: Gives what is known of each skill beyond the index, as `facts.json` describes `skill_details`.
    describe_skills: Callable[[], Sequence[Json]] | None = None


#: The fields that hold for every request with the same tools, under the names that the component knows.
LASTING_FACTS = ("baseline_bytes", "deferred_from", "no_skills", "unattended", "servers")
