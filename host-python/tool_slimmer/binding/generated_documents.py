# Generated from the component's Rust types by make schemas. Do not edit.

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

if TYPE_CHECKING:
    from typing_extensions import NotRequired


class Candidate(TypedDict):
    details: dict[str, float]
    name: str
    score: float


class TestEdit(TypedDict):
    op: Literal["test"]
    path: str
    value: str


class AddEdit(TypedDict):
    op: Literal["add"]
    path: str
    value: Any


class RemoveEdit(TypedDict):
    op: Literal["remove"]
    path: str


CopyEdit = TypedDict(
    "CopyEdit",
    {
        "from": str,
        "op": Literal["copy"],
        "path": str,
    },
)


KeepItem: TypeAlias = int


class WrapEdit(TypedDict):
    after: str
    before: str
    keep: NotRequired[list[list[KeepItem]] | None]
    op: Literal["wrap"]
    path: str
    quote: NotRequired[bool]


Edit: TypeAlias = TestEdit | AddEdit | RemoveEdit | CopyEdit | WrapEdit


class Embed(TypedDict):
    catalog: str
    passages: list[str]


class Head(TypedDict):
    headers: NotRequired[dict[str, str]]
    status: int


class Log(TypedDict):
    api_mode: str
    model: str
    report: Any
    session_id: str


class Opening(TypedDict):
    caller: NotRequired[str]
    headers: NotRequired[dict[str, str]]
    method: NotRequired[str]
    name: NotRequired[str]
    time: NotRequired[float | None]
    url: NotRequired[str]


Patch: TypeAlias = list[Edit]


class Plan(TypedDict):
    applies: bool
    edits: Patch
    excluded: list[str]
    whole_messages: NotRequired[int | None]


class Question(TypedDict):
    max_tokens: int
    messages: Any
    schema: Any


class Remote(TypedDict):
    note: str
    prefix: str


class Reply(TypedDict):
    answer: NotRequired[str]
    failure: NotRequired[str | None]


class Save(TypedDict):
    calls: str
    if_absent: bool
    key: str
    plan: str
    state: str


class Server(TypedDict):
    description: NotRequired[str]
    name: str
    state: str


class Servers(TypedDict):
    room: NotRequired[int | None]
    servers: list[Server]


class SkillDetails(TypedDict):
    description: NotRequired[str]
    is_new: NotRequired[bool]
    is_used: NotRequired[bool]
    keywords: NotRequired[str]
    name: NotRequired[str]


class SkillsReport(TypedDict):
    bytes_after: int
    bytes_before: int
    described: int
    hinted: list[str]
    total: int


class Stored(TypedDict):
    calls: NotRequired[str]
    key: NotRequired[str]
    learned: NotRequired[str]
    plan: NotRequired[str]
    state: NotRequired[str]


class Usage(TypedDict):
    cache_read_tokens: int
    cache_write_tokens: int
    input_tokens: int
    output_tokens: int


class Wanted(TypedDict):
    at: str
    ends: int


class Wants(TypedDict):
    refusals: NotRequired[list[str]]
    route: NotRequired[Question | None]
    skill_details: NotRequired[bool]
    texts: NotRequired[dict[str, Wanted]]
    vectors: NotRequired[list[str]]


class Wrapper(TypedDict):
    batches: NotRequired[bool]
    behind: NotRequired[list[str]]
    name: NotRequired[str]
    stays: NotRequired[bool]


class Actions(TypedDict):
    delay: NotRequired[float | None]
    embed: NotRequired[Embed | None]
    headers: NotRequired[dict[str, str]]
    keys: NotRequired[list[str]]
    learn: NotRequired[bool]
    log: NotRequired[Log | None]
    notices: NotRequired[list[str]]
    outcome: NotRequired[Any]
    respond: NotRequired[bool]
    save: NotRequired[list[Save]]
    status: NotRequired[int | None]
    wants: NotRequired[Wants | None]
    warnings: NotRequired[list[str]]


class Conventions(TypedDict):
    agent: NotRequired[str]
    checks_items: NotRequired[bool]
    hidden_from: NotRequired[int | None]
    names: NotRequired[dict[str, str]]
    no_bridge: NotRequired[bool]
    prefix: NotRequired[str]
    reminders: NotRequired[list[str]]
    remote: NotRequired[Remote | None]
    repairs_names: NotRequired[bool]
    replaced: NotRequired[list[str]]
    runs_prefixed: NotRequired[bool]
    wrapper: NotRequired[Wrapper | None]


class Facts(TypedDict):
    base_url: NotRequired[str]
    baseline_bytes: NotRequired[int | None]
    betas: NotRequired[list[str] | None]
    can_recover: NotRequired[bool | None]
    context_tokens: NotRequired[int | None]
    deferred_from: NotRequired[int | None]
    endpoints: NotRequired[str]
    filtered: NotRequired[list[str]]
    format: NotRequired[str | None]
    keep: NotRequired[list[str]]
    knows_skills: NotRequired[bool]
    learn: NotRequired[bool | None]
    longest_result: NotRequired[int | None]
    message: NotRequired[str | None]
    needs: NotRequired[list[str]]
    no_skills: NotRequired[bool]
    own_search: NotRequired[list[str]]
    refusals: NotRequired[dict[str, Any] | None]
    route: NotRequired[Reply | None]
    servers: NotRequired[Servers | None]
    skill_details: NotRequired[list[SkillDetails] | None]
    skills: NotRequired[str]
    texts: NotRequired[dict[str, str]]
    time: NotRequired[float | None]
    unattended: NotRequired[bool]
    vectors: NotRequired[dict[str, Any] | None]


class RequestReport(TypedDict):
    agent: NotRequired[str | None]
    always_included: list[str]
    approx_tokens_after: int
    approx_tokens_before: int
    approx_tokens_saved: int
    baseline_looked_up: NotRequired[bool]
    cache_ttl: NotRequired[str | None]
    delivery: str
    estimated_reduction_percent: float
    expanded_query_token_count: NotRequired[int]
    head_change: NotRequired[str | None]
    min_estimated_reduction_percent: NotRequired[float]
    min_total_tools: NotRequired[int]
    mode: str
    native: NotRequired[str | None]
    pre_skip_selected: NotRequired[list[str] | None]
    reason: str
    revealed: list[str]
    revealed_tokens: NotRequired[list[int]]
    schema_bytes_after: int
    schema_bytes_before: int
    schema_bytes_saved: int
    selected: list[str]
    selected_scores: NotRequired[dict[str, dict[str, float]]]
    selected_tools: int
    skills: NotRequired[SkillsReport | None]
    skip_reason: NotRequired[str | None]
    skipped: bool
    token_estimate_note: str
    top_candidates: NotRequired[list[Candidate]]
    total_tools: int


class ResponseReport(TypedDict):
    called: NotRequired[list[str]]
    found: NotRequired[list[str]]
    missed: NotRequired[list[str]]
    recovery_calls: NotRequired[int]
    usage: NotRequired[Usage]


class ToolsDocument(TypedDict):
    conventions: NotRequired[Conventions]
    tools: list[Any]
    toolsets: NotRequired[dict[str, str | None]]
