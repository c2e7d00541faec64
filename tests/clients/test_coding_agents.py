"""Six coding agents, as npm has them, with the tools of real MCP servers and the proxy for their base URL."""

from __future__ import annotations

import hashlib
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import pytest
from bench.bill import CACHED_PRICE, FRESH_PRICE
from harness import Call, McpServer, Provider, assert_each_extends
from harness.coding_agents import Agent, ClaudeCode, Codex, GeminiCli, ListingAgent, Opencode, Pi, QwenCode
from harness.programs import run
from harness.proxy import Proxy
from harness.real_servers import list_tools
from harness.request import Request
from harness.tap import Tap

Catalog = dict[str, list[dict[str, Any]]]
SomeAgent = TypeVar("SomeAgent", bound=Agent)

ISSUES = {"owner": "acme", "repo": "site"}
ASKED = "List the open issues of acme/site on GitHub"
LIST_ISSUES = "mcp__github__list_issues"
SCRIPT = f"text(await tools.{LIST_ISSUES}({json.dumps(ISSUES)}))"

#: What the user says, and the server, tool and arguments that the model then calls.
TURNS: list[tuple[str, tuple[str, str, dict[str, Any]] | None]] = [
    (ASKED, ("github", "list_issues", ISSUES)),
    ("Show me issue 7", ("github", "get_issue", {**ISSUES, "issue_number": 7})),
    ("What do you make of it?", None),
    ("Do the usual with that", ("memory", "search_nodes", {"query": "login"})),
    ("Navigate the browser to the login page", ("playwright", "browser_navigate", {"url": "about:blank"})),
    ("Explain the likely cause", None),
    ("Search Notion for the page about logins", ("notion", "API-post-search", {"query": "login"})),
    ("Comment on the issue", ("github", "add_issue_comment", {**ISSUES, "issue_number": 7, "body": "Seen"})),
    ("List the open issues again", ("github", "list_issues", ISSUES)),
    ("Thanks", None),
]
#: The turn in which the model looks its tool up first, and the turn before which the proxy is restarted.
LOOK_UP, RESTART = 3, 5

#: The agents that hide their MCP tools themselves: how the model reaches one, and why we stand aside.
HIDING = {
    "claude-code": (
        ClaudeCode,
        "",
        [Call("ToolSearch", {"query": f"select:{LIST_ISSUES}"}), Call(LIST_ISSUES, ISSUES)],
        "agent_hides_tools",
    ),
    "qwen-code": (
        QwenCode,
        "",
        [
            Call("tool_search", {"query": f"select:{LIST_ISSUES}"}),
            Call("tool_call", {"name": LIST_ISSUES, "arguments": ISSUES}),
        ],
        "agent_hides_tools",
    ),
    "codex-gpt-5.5": (
        Codex,
        "gpt-5.5",
        [
            Call("tool_search", {"query": "github list issues"}, kind="tool_search_call"),
            Call("list_issues", ISSUES, namespace="mcp__github"),
        ],
        "agent_hides_tools",
    ),
    "codex": (Codex, "", [Call("exec", SCRIPT, kind="custom_tool_call")], "agent_runs_code"),
    "pi": (Pi, "", [Call("codemode", {"code": SCRIPT})], "agent_runs_code"),
}


class Desk:
    """An agent's MCP servers, its tap and the proxy's home. The servers list real tools, and record calls."""

    def __init__(self, folder: Path, catalog: Catalog, provider: Provider, tap: Tap) -> None:
        self.folder, self.provider, self.tap = folder, provider, tap
        self.servers = {name: McpServer(folder, name, tools) for name, tools in catalog.items()}
        provider.auxiliary = "A title"

    def agent(self, kind: type[SomeAgent], **options: Any) -> SomeAgent:
        launches = {name: server.config for name, server in self.servers.items()}
        return kind(self.folder / "agent", self.tap.url + kind.base_path, launches, **options)

    @contextmanager
    def proxy(self, **settings: Any) -> Iterator[Proxy]:
        (config := self.folder / "config.yaml").write_text(json.dumps({"tool_slimmer": settings}))
        with Proxy(self.folder / "slimmer", self.provider.url, "--config", config) as proxy:
            self.tap.target = proxy.url
            yield proxy

    def calls(self, server: str) -> list[tuple[str, dict[str, Any]]]:
        return [(call["name"], call["arguments"]) for call in self.servers[server].calls]

    def savings(self) -> dict[str, Any]:
        command = (sys.executable, "-m", "tool_slimmer", "savings", "--json")
        return json.loads(run(*command, env={"HERMES_HOME": str(self.folder / "slimmer")}))


@pytest.fixture(scope="module")
def catalog(tmp_path_factory: pytest.TempPathFactory) -> Catalog:
    return list_tools(tmp_path_factory.mktemp("servers"))


@pytest.fixture
def desk(tmp_path: Path, catalog: Catalog, provider: Provider) -> Iterator[Desk]:
    with Tap() as tap:
        yield Desk(tmp_path, catalog, provider, tap)


def bill(requests: list[Request]) -> float:
    usages = [request.usage for request in requests if request.usage]
    return sum(it.cache_read * CACHED_PRICE + (it.input - it.cache_read) * FRESH_PRICE for it in usages)


def hidden_call(name: str, arguments: dict[str, Any]) -> Call:
    return Call("use_tool", {"name": name, "arguments": arguments})


def digests(requests: list[Request]) -> list[str]:
    """Sorted, since an agent may send two requests at once. A failure then prints no agent's prompt."""
    return sorted(hashlib.sha256(request.raw).hexdigest() for request in requests)


def assert_prefix_is_kept(requests: list[Request], *, loose: bool = False) -> None:
    """The answer to a look-up may be appended to the last block that was sent."""
    for before, now in pairwise(requests):
        assert now.difference(before, loose=loose, textual=True) is None


def take_turns(provider: Provider, say: Callable[[str], str], spelling: str, turns: Iterable[int]) -> None:
    for turn in turns:
        text, call = TURNS[turn]
        if call:
            name = spelling.format(*call[:2])
            provider.script(*[Call("find_tools", {"names": [name]})] * (turn == LOOK_UP))
            provider.script(hidden_call(name, call[2]))
        provider.script("Done.")
        printed = say(text)
        assert not provider.pending and "find_tools" not in printed and "use_tool" not in printed, printed


@pytest.mark.parametrize("kind", [Opencode, GeminiCli])
def test_an_agent_that_lists_its_tools_pays_about_half_or_less(
    desk: Desk, provider: Provider, kind: type[ListingAgent]
) -> None:
    with desk.agent(kind).running() as say:
        for turns in (range(RESTART), range(RESTART, len(TURNS))):
            with desk.proxy():
                take_turns(provider, say, kind.spelling, turns)

    for server in desk.servers:
        assert desk.calls(server) == [call[1:] for _, call in TURNS if call and call[0] == server]
    sent, given = ([it for it in side.requests if it.tools] for side in (provider, desk.tap))
    prefixes = tuple(kind.spelling.format(server, "") for server in desk.servers)
    own = {name for name in given[0].tool_names if not name.startswith(prefixes)}
    assert len(given[0].tool_names) - len(own) > 90
    assert own <= set(sent[0].tool_names) and len(sent[0].tool_names) < len(own) + 10
    assert len(sent) == len(given) + 1, "the look-up is the only request of ours"
    # An agent that compacted its history would not extend it.
    assert_each_extends(given)
    assert_prefix_is_kept(sent)
    share = bill(provider.requests) / bill(desk.tap.requests)
    print(f"{kind.name}: {share:.3f} of its bill alone")
    print(f"{kind.name}: its first request has {sent[0].usage.input} of {given[0].usage.input} tokens")
    assert share <= 0.55
    assert desk.savings()["estimated"]["net_saved_percent"] == pytest.approx(100 * (1 - share), abs=4)


def test_gemini_cli_keeps_its_prefix_though_it_resumes_without_signatures(
    desk: Desk, provider: Provider
) -> None:
    with desk.proxy():
        take_turns(provider, desk.agent(GeminiCli).say, GeminiCli.spelling, (0, LOOK_UP, 4))

    assert_prefix_is_kept(provider.requests, loose=True)


@pytest.mark.parametrize("case", HIDING)
def test_an_agent_that_hides_its_own_tools_is_left_alone(desk: Desk, provider: Provider, case: str) -> None:
    kind, model, calls, reason = HIDING[case]
    provider.script(*calls, "Listed.")
    with desk.proxy() as proxy:
        printed = desk.agent(kind, model=model).say(ASKED)

    assert desk.calls("github") == [("list_issues", ISSUES)] and "Listed." in printed, printed
    assert digests(provider.requests) == digests(desk.tap.requests)
    assert proxy.printed.count(kind.name) == 1, proxy.printed
    assert (kind.name, reason) in [(row["agent"], row["reason"]) for row in desk.savings()["agents"]]


@pytest.mark.parametrize("kind", [ClaudeCode, QwenCode, Codex, Pi])
def test_an_agent_that_is_set_to_list_its_tools_is_slimmed(
    desk: Desk, provider: Provider, kind: type[Agent]
) -> None:
    search = "mcp__memory__search_nodes"
    provider.script(
        hidden_call(LIST_ISSUES, ISSUES),
        ["Let me look.", Call("find_tools", {"names": [search]})],
        hidden_call(search, {"query": "login"}),
        "Listed.",
    )
    with desk.proxy():
        printed = desk.agent(kind, lists_tools=True).say(ASKED)

    assert desk.calls("github") == [("list_issues", ISSUES)] and "Listed." in printed, printed
    assert desk.calls("memory") == [("search_nodes", {"query": "login"})]
    sent, given = provider.requests[:4], desk.tap.requests[0]
    assert {name for name in given.tool_names if not name.startswith("mcp__")} <= set(sent[0].tool_names)
    assert_prefix_is_kept(sent)
    share = sent[0].usage.input / given.usage.input
    print(f"{kind.name}: its first request has {sent[0].usage.input} of {given.usage.input} tokens")
    assert share < 0.6


@pytest.mark.parametrize(
    ("kind", "model", "calls"),
    [
        pytest.param(Opencode, "", [Call("github_list_issues", ISSUES)], id="opencode"),
        pytest.param(GeminiCli, "", [Call("mcp_github_list_issues", ISSUES)], id="gemini-cli"),
        *(pytest.param(*HIDING[case][:3], id=case) for case in ("claude-code", "qwen-code", "codex-gpt-5.5")),
    ],
)
def test_an_excluded_server_is_never_called(
    desk: Desk, provider: Provider, kind: type[Agent], model: str, calls: list[Call]
) -> None:
    provider.script(*calls, "I cannot.")
    with desk.proxy(disabled_servers=["github"]) as proxy:
        printed = desk.agent(kind, model=model).say(ASKED)

    assert "matches no tool" not in proxy.printed
    assert not desk.calls("github") and not provider.pending, printed
    assert not any("github" in name for request in provider.requests for name in request.tool_names)


@pytest.mark.parametrize(
    ("kind", "setting"), [(Codex, "[mcp_servers."), (Pi, "mcp.json")], ids=["codex", "pi"]
)
def test_an_exclusion_that_code_could_get_round_is_an_error(
    desk: Desk, kind: type[Agent], setting: str
) -> None:
    with desk.proxy(disabled_servers=["github"]) as proxy:
        printed = desk.agent(kind).say(ASKED)

    assert setting in printed and setting in proxy.printed, printed + proxy.printed
    assert not desk.provider.requests
