"""An excluded tool is neither sent, shown nor run, whatever else is wrong."""

import json
import random

import pytest
from harness import API_MODES, flat_catalog, mcp_tool
from harness.agent import in_shape

from tool_slimmer import ComponentError, Rewriter, Selector, Situation, resolve_settings
from tool_slimmer.binding import Catalog, excluded
from tool_slimmer.rewriting.policy import Policy

TOOLSETS = {
    "terminal": "terminal",
    "read_file": "file",
    "todo_list": "todo",
    "cronjob": "cronjob",
    "mcp__files__read_file": "mcp-files",
    "mcp__git__git_reset": "mcp-git",
    "mcp__github__push_files": None,
    "mcp__github__push_tag": "mcp-github",
    "mcp_my_db_drop_rows": "mcp-my-db",
    "mcp_old_wipe": None,
    "sendFax": None,
    "browser_exec": "browser-use",
}
TOOLS = [mcp_tool(name, f"Secret {number}: it does harm.") for number, name in enumerate(TOOLSETS)]
CHOICES = {
    "disabled_tools": "TERMINAL read_file todo cronjob_manage git_reset mcp__github__push_* "
    "mcp_github_push_tag drop-rows sendfax *_file push_* mcp_old_wipe absent",
    "disabled_toolsets": "browser Terminal file mcp-git git* MCP-My-DB todo absent",
    "disabled_servers": "GitHub my_db old fil* terminal absent",
}
BROKEN = [
    {"mode": "hybird"},
    {"top_k": "six"},
    {"budgets": 3},
    {"dry_run": "perhaps"},
    {"enabled": []},
    {},
    {},
]


def some_settings(rng):
    def layer():
        lists = {key: rng.sample(names.split(), rng.randrange(3)) for key, names in CHOICES.items()}
        lists[rng.choice(["always_exclude", "Disabled-Tools"])] = ", ".join(lists.pop("disabled_tools"))
        keys = [key for key in ("include_mcp_tools", "include_native_tools") if rng.random() < 0.1]
        switches = {key: rng.choice(["no", "yes"]) for key in keys}
        switches |= rng.choice([{"dry_run": True}, {"enabled": False}, *[{}] * 12])
        return lists | switches

    profiles = {"default": layer(), rng.choice(["TUI", "cli", "slack"]): layer(), "subagent": layer()}
    modes = {"mode": rng.choice(["hybrid", "eager", "two_pass"]), "delivery": rng.choice(["stable", "grow"])}
    return {**layer(), **modes, "always_include": list(TOOLSETS)[::2], "profiles": profiles}


@pytest.mark.parametrize("seed", range(100))
def test_for_any_settings_broken_key_and_fault(seed, monkeypatch):
    rng = random.Random(seed)
    settings = some_settings(rng)
    platform = rng.choice(["cli", "cli/subagent"])
    base, parent, forbidden = (
        set(excluded(resolve_settings(*given).settings, TOOLSETS))
        for given in (({**settings, "profiles": {}}, ""), (settings, "cli"), (settings, platform))
    )
    assert base <= parent <= forbidden
    broken = {**settings, **rng.choice(BROKEN)}
    policy = Policy.read(broken, platform)
    assert policy.excluded(TOOLSETS) == forbidden

    mode = rng.choice(API_MODES)
    tools = [in_shape(mode, tool) for tool in TOOLS + flat_catalog(30)]
    messages = [{"role": "user", "content": " ".join(TOOLSETS)}]
    holder = {"toolConfig": {"tools": tools}} if mode == "bedrock_converse" else {"tools": tools}
    request = {"input" if mode == "codex_responses" else "messages": messages, **holder}
    earlier = Rewriter({"always_include": list(TOOLSETS)})
    if rng.random() < 0.5:
        earlier.rewrite(request, "one")

    def fail(*_):
        raise ComponentError("injected")

    fault = rng.choice(["__init__", "rewrite_request", "plan", "set_learned", "store", "format", None, None])
    if fault == "store":
        monkeypatch.setattr(earlier.store, rng.choice(["load", "save", "get", "update"]), fail)
    elif fault not in (None, "format"):
        monkeypatch.setattr(Catalog, fault, fail)
    rewriter = Rewriter(broken, platform=platform, store=earlier.store, toolset_of=TOOLSETS.get)
    exchange = rewriter.rewrite(request, "one", Situation(format="none" if fault == "format" else None))

    shown = json.dumps(exchange.request) + (exchange.answer("find_tools", {"names": list(TOOLSETS)}) or "")
    for number, name in enumerate(TOOLSETS):
        assert (exchange.answer(name, {}) is not None) == (name in forbidden)
        if name in forbidden and policy.applies:
            assert f"Secret {number}:" not in shown
            assert exchange.answer("use_tool", {"name": name, "arguments": {}}) is not None


@pytest.mark.parametrize(
    ("key", "entry", "names"),
    [
        ("disabled_servers", "GitHub", ["mcp__github__push_files", "mcp__github__push_tag"]),
        ("disabled_toolsets", "browser", ["browser_exec"]),
        ("disabled_servers", "old", ["mcp_old_wipe"]),
        ("disabled_tools", "mcp__github__push_*", ["mcp__github__push_files", "mcp__github__push_tag"]),
        ("disabled_tools", "mcp_github_push_tag", ["mcp__github__push_tag"]),
        ("disabled_tools", "git_reset", ["mcp__git__git_reset"]),
        ("disabled_tools", "read_file", ["read_file"]),
        ("disabled_tools", "todo", ["todo_list"]),
        ("disabled_tools", "cronjob_manage", ["cronjob"]),
    ],
)
def test_what_an_entry_matches_and_a_pin_does_too(key, entry, names):
    assert excluded({key: [entry]}, TOOLSETS) == names
    if key == "disabled_tools":
        selector = Selector({"tools": TOOLS, "toolsets": TOOLSETS}, {"always_include": [entry], "top_k": 0})
        assert selector.select("hi").names == names


def test_exclusions_hold_in_a_namespace_when_the_callers_own_function_fails():
    members = [in_shape("codex_responses", mcp_tool(name, "Help.")) for name in ("lookup", "note")]
    request = {"input": "hi", "tools": [{"type": "namespace", "name": "crm", "tools": members}]}
    exchange = Rewriter({"disabled_tools": ["lookup"]}, toolset_of={}.__getitem__).rewrite(request, "one")
    assert exchange.request["tools"][0]["tools"] == members[1:]
    assert exchange.error and exchange.answer("lookup", {})


def test_an_entry_that_matches_nothing_is_reported_with_the_nearest_name(caplog):
    Rewriter({"disabled_tools": ["git_rest"]}).rewrite({"messages": [], "tools": TOOLS}, "one")
    assert "git_rest matches no tool here; did you mean git_reset?" in caplog.text


def test_what_was_learned_and_what_a_skill_names_follow_a_renamed_tool():
    def opening(name, learned):
        rewriter = Rewriter()
        rewriter.store.update("learned", lambda _: learned)
        tools = [mcp_tool(name, "Keep a list."), mcp_tool("process_manage", "Watch it."), *flat_catalog(60)]
        request = {"messages": [{"role": "user", "content": "hi"}], "tools": tools}
        return (
            rewriter,
            request,
            rewriter.rewrite(request, "first", Situation(skills="Call `process`.")).report,
        )

    older, request, _ = opening("todo", "")
    call = {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "todo", "arguments": "{}"}}]}
    request["messages"] += [call, {"role": "tool", "tool_call_id": "1", "content": "Done."}]
    for number in range(13):
        older.rewrite(request, number).unwrap({"choices": []})
    report = opening("todo_list", older.store.get("learned"))[2]
    assert (report["selected"][0], report["revealed"]) == ("todo_list", ["process_manage"])
