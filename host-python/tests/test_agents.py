"""Through a transport, an agent keeps its own tools, and is left alone where hiding cannot help it."""

import json
import logging

import httpx
import pytest
from harness import Call
from harness.clients import Upstream, completion

from tool_slimmer import Transport

VERBS, NOUNS = (
    ("get", "list", "create", "update", "delete"),
    ["issue", "branch", "release", "label", "gist", "tag", "hook", "team"],
)


def tool(name, description="", **more):
    properties = {"id": {"type": "string", "description": "The one to use. " * 25}}
    definition = {"name": name, "description": description or name, "parameters": {"properties": properties}}
    return {"type": "function", "function": {**definition, **more}}


def server(spelling):
    return [
        tool(spelling.format(f"{verb}_{noun}"), f"{verb} a GitHub {noun}") for verb in VERBS for noun in NOUNS
    ]


SHELL = tool("bash", "Run a shell command in a terminal")
GITHUB = server("mcp__github__{}")


class App:
    def __init__(self, tools, *replies, settings=None, agent="", path="/v1/chat/completions"):
        self.upstream = Upstream(*map(completion, replies or ["Done."]))
        transport = Transport({**(settings or {}), "fail_open": False}, transport=self.upstream)
        self._client = httpx.Client(transport=transport, headers={"user-agent": agent})
        self._url, self._tools = f"http://127.0.0.1{path}", tools

    def ask(self, *messages, system="", **more):
        history = [{"role": "user", "content": each} if isinstance(each, str) else each for each in messages]
        opening = [{"role": "system", "content": system}] if system else []
        self.body = json.dumps(
            {"model": "gpt-5", "tools": self._tools, "messages": opening + history, **more}
        )
        self.response = self._client.post(self._url, content=self.body)
        return self

    @property
    def listed(self):
        return [each["function"]["name"] for each in self.upstream.sent[-1]["tools"]]

    @property
    def is_untouched(self):
        return self.upstream.requests[-1].content.decode() == self.body

    @property
    def calls(self):
        return [
            call["function"]["name"]
            for call in self.response.json()["choices"][0]["message"].get("tool_calls", ())
        ]


#: Long enough to be cached with any list.
SYSTEM = "Be brief. " * 500


def test_all_of_a_known_agents_own_tools_stay():
    own = [tool(name) for name in ("brand_new", "todowrite", "plan_exit", "webfetch")]
    app = App([*own, *server("github_{}")], agent="opencode/9.0").ask("Carry on", system=SYSTEM)
    assert app.listed[:5] == ["brand_new", "todowrite", "plan_exit", "webfetch", "find_tools"]


def test_a_user_describes_an_agent_in_the_settings(caplog):
    caplog.set_level(logging.INFO)
    agents = {"quill": {"name": "Quill", "known_by": ["scribble", "blot"], "server_tools": "{server}_{tool}"}}
    app = App([tool("scribble"), tool("blot"), *server("github_{}")], settings={"agents": agents})
    assert app.ask("Carry on", system=SYSTEM).listed[:3] == ["scribble", "blot", "find_tools"]
    assert "Quill: listing 2 of 42 tools" in caplog.text


def test_an_unknown_agent_keeps_what_its_prompt_orders_but_not_what_it_lists():
    tools = [SHELL, tool("update_topic"), tool("todo_write"), tool("feed_llama"), *GITHUB]
    listing = "\n".join(f"- {each['function']['name']}: use it as needed" for each in tools[3:])
    app = App(tools).ask("Carry on", system=f"{SYSTEM}\nAlways call update_topic first.\n{listing}")
    assert app.listed[:4] == ["bash", "update_topic", "todo_write", "find_tools"]


@pytest.mark.parametrize("key", [{"allowed_callers": ["code_execution"]}, {"next_years_key": 1}])
def test_a_tool_that_is_no_plain_function_stays(key):
    assert "query_sales" in App([tool("query_sales", **key), *GITHUB]).ask("Carry on", system=SYSTEM).listed


@pytest.mark.parametrize("spelling", ["mcp__github__{}", "mcp_github_{}", "github_{}"])
@pytest.mark.parametrize(
    "settings",
    [{"disabled_servers": ["GitHub"]}, {"include_mcp_tools": False}, {"disabled_tools": ["delete_branch"]}],
)
def test_a_server_is_known_however_it_is_spelt(spelling, settings):
    name = spelling.format("delete_branch")
    app = App([SHELL, *server(spelling)], Call(name, {"id": "main"}), "No.", settings=settings).ask(
        "Carry on"
    )
    assert not app.calls and f'"{name}"' not in json.dumps(app.upstream.sent[0])


def test_an_apps_own_functions_are_not_taken_for_a_servers():
    app = App(server("repo_{}"), Call("repo_get_tag", {}), settings={"include_mcp_tools": False})
    assert app.ask("Carry on").calls == ["repo_get_tag"]


@pytest.mark.parametrize(
    ("tools", "cause"),
    [
        ([SHELL, tool("tool_search"), *GITHUB], "a search of its own"),
        ([SHELL, tool("codemode"), *GITHUB], "from code"),
        (GITHUB[:12], "would not lower its bill"),
    ],
)
def test_standing_aside_changes_no_byte_and_says_why(tools, cause, caplog):
    caplog.set_level(logging.INFO)
    assert App(tools).ask("Open an issue").is_untouched
    assert cause in caplog.text


def test_an_excluded_tool_is_not_run_through_the_agents_own_tool():
    tools, settings = [SHELL, tool("tool_search"), tool("tool_call")], {"disabled_servers": ["slack"]}
    for name, expected in (("mcp__slack__post", []), ("mcp__github__get_tag", ["tool_call"])):
        app = App(tools, Call("tool_call", {"name": name}), "No.", settings=settings)
        assert app.ask("Tell the team").calls == expected


def test_an_exclusion_that_code_could_get_round_is_an_error_that_names_the_setting():
    tools = [SHELL, tool("read"), tool("codemode")]
    app = App(tools, settings={"disabled_servers": ["github"]}).ask("Hi", system="Servers:\n- mcp__github")
    assert app.response.status_code == 400 and "mcp.json" in app.response.text and not app.upstream.requests
    assert App(tools, settings={"disabled_servers": ["slack"]}).ask("Hi", system="- mcp__github").is_untouched


def test_a_list_is_made_long_enough_to_be_cached():
    sent = App(GITHUB).ask("Carry on").upstream.sent[0]
    assert 1_024 < len(json.dumps(sent["tools"], separators=(",", ":"))) / 4 < 1_400


def test_a_skill_that_the_agent_loads_reveals_the_tools_that_it_names():
    made = completion(Call("activate_skill", {}))["choices"][0]["message"]
    result = {"role": "tool", "tool_call_id": "call_0", "content": "First call mcp__github__delete_hook."}
    app = App([SHELL, tool("activate_skill"), *GITHUB]).ask("Carry on", made, result, system=SYSTEM)
    assert "delete a GitHub hook" in app.upstream.sent[0]["messages"][-1]["content"]


def test_on_azure_the_directory_is_in_the_system_prompt():
    sent = (
        App(GITHUB, path="/openai/deployments/x/chat/completions")
        .ask("Carry on", system=SYSTEM)
        .upstream.sent[0]
    )
    assert max(len(each["function"]["description"]) for each in sent["tools"]) <= 1_024
    assert "create_gist" in sent["messages"][0]["content"]


def test_allowed_tools_leave_the_list_alone_and_still_bind_the_model():
    other = Call("use_tool", {"name": "mcp__github__delete_tag", "arguments": {}})
    app = App(GITHUB, "Hello.", other, "No.")
    before = app.ask("Hi", system=SYSTEM).listed
    allowed = {"mode": "auto", "tools": [{"type": "function", "function": {"name": "mcp__github__get_hook"}}]}
    history = ("Hi", {"role": "assistant", "content": "Hello."}, "Go on")
    app.ask(*history, system=SYSTEM, tool_choice={"type": "allowed_tools", "allowed_tools": allowed})
    assert app.listed == before and not app.calls
    assert "get a GitHub hook" in app.upstream.sent[1]["messages"][-1]["content"]
