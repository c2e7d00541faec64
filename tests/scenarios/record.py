"""Holds each scenario's conversation with the stand-in provider, and writes down what the rewriter did."""

import copy
import json
from functools import partial
from itertools import product

import httpx
from harness import API_MODES, NATIVE_MODELS, Call, Provider, Search, Thinking, catalog, mcp_tool
from harness.agent import Agent, Forgetful, in_shape, naming
from harness.clients import PATHS

from . import streams
from .host import GOLDEN, Host, Json, Responder

SERVED = {
    f"mcp__{server}__{tool['name']}": (server, tool) for server, all in catalog(14).items() for tool in all
}
TOOLSETS = {name: f"mcp-{server}" for name, (server, _) in SERVED.items()}
FORBIDDEN = mcp_tool("scuttle", "Sink the ship.")
TOOLS = [
    mcp_tool("terminal", "Run a command."),
    *({**t, "name": n} for n, (_, t) in SERVED.items()),
    FORBIDDEN,
]
FORECAST, ISSUE, CHAT = "mcp__weather__get_forecast", "mcp__github__create_issue", "mcp__slack__send_message"
BASE = {"disabled_tools": ["scuttle"], "top_k": 2}
MARKER = {"cache_control": {"type": "ephemeral"}}
#: The lengths of a stream's chunks, which end inside lines, names and characters.
CUTS = [1, 7, 2, 61, 3, 1, 13]
MODES = {
    "stable": {},
    "head": {"budgets": {"head": 3_000}},
    "grow": {"delivery": "grow"},
    "per_turn": {"delivery": "per_turn"},
    "two_pass": {"mode": "two_pass"},
    "router": {"mode": "router"},
    "eager": {"mode": "eager"},
    "dry_run": {"dry_run": True},
}


class Recorder:
    """Stands for a rewriter and for its latest exchange."""

    def __init__(self):
        self.steps, self._host = [], Host()

    def step(self, action, given=None):
        self.steps.append([action, copy.deepcopy(given), self._host.run(action, given)])
        return copy.deepcopy(self.steps[-1][2])

    def start(self, settings, platform=""):
        self.step("start", {"settings": settings, "platform": platform, "toolsets": TOOLSETS})

    def rewrite(self, request, conversation, situation=None):
        self.request = self.step(
            "rewrite", {"request": request, "conversation": conversation, "situation": situation or {}}
        )
        return self

    def unwrap(self, response):
        return self.step("unwrap", response)[0]

    def answer(self, name, arguments):
        return self.step("answer", [name, arguments])

    def relay(self, url: str, request: Json, respond: Responder) -> Json:
        responses: list[Json | None] = []

        def noted(sent: httpx.Request) -> Json | None:
            responses.append(respond(sent))
            return responses[-1]

        given = {"url": url, "request": copy.deepcopy(request), "responses": responses, "cuts": CUTS}
        outcome = self._host.relay(given, noted)
        self.steps.append(["relay", given, outcome])
        return outcome

    def write(self, path):
        parts = {}

        def shortened(value, is_item=False):
            if is_item and isinstance(value, dict):
                return {"$": parts.setdefault(dumps(value), len(parts))}
            if isinstance(value, dict):
                return {key: shortened(item) for key, item in value.items()}
            return [shortened(item, True) for item in value] if isinstance(value, list) else value

        dumps = partial(json.dumps, ensure_ascii=False, separators=(",", ":"))
        steps = ",\n".join(dumps([shortened(each) for each in step]) for step in self.steps)
        path.write_text(
            '{"parts":[\n' + ",\n".join(parts) + f'\n],"steps":[\n{steps}\n]}}\n', encoding="utf-8"
        )


def use(name, as_text=False):
    arguments = {"city": "東京 😀", "title": "x" * 300, "channel": "y"}
    return Call("use_tool", {"name": name, "arguments": json.dumps(arguments) if as_text else arguments})


def a_conversation(agent, recorder, settings):
    """Reveals, look-ups, bridged and refused calls, a restart, a changed catalog and a request for all."""
    recorder.start({**BASE, **settings})
    agent.situation = {"classifier": '{"toolsets": ["github"], "confidence": 0.9}'}
    agent.say(
        "what is the weather forecast?", [Thinking(), "One moment.", use(FORECAST)], [Thinking(), "Dry."]
    )
    finder = "tool_slimmer_hydrate_tools" if settings.get("mode") == "two_pass" else "find_tools"
    agent.say(
        "明天天气 😀 " * 40, Call(finder, {"names": [CHAT, "scuttle"]}), [use(CHAT, True), Call("scuttle")]
    )
    recorder.start({**BASE, **settings})
    if not settings.get("dry_run"):
        agent.tools[1:2] = [in_shape(agent.mode, mcp_tool("newcomer", "It joined late."))]
    agent.say("thanks", Call("tool_slimmer_request_full_tools"))
    recorder.step("learned")


def what_a_framework_can_say(agent, recorder):
    recorder.start(BASE)
    servers = {"servers": [{"name": "github", "state": "active"}, {"name": "jira", "state": "off"}]}
    situations = [
        {"servers": servers, "message": "file a bug", "baseline_bytes": 9_000, "longest_result": 300},
        {"keep": [ISSUE], "needs": [CHAT], "skills": "Call export_pdf.", "learn": False},
        {"can_recover": False},
        {"can_bridge": False},
    ]
    for number, agent.situation in enumerate(situations):
        agent.name, agent.history, agent.tool_choice = f"chat {number}", [], None
        agent.say("will it rain?", Call("find_tools", {"query": "list rows"}))
        recorder.step("fork", [agent.name, "child"])
        agent.name, agent.tool_choice = "child", naming(agent.mode, "scuttle" if number % 2 else CHAT)
        agent.say("tell the team")


def markers_and_nameless_tools(agent, recorder):
    recorder.start(BASE)
    agent.tools.append({**agent.tools.pop(0), **MARKER})
    agent.say("hi")
    agent.say([{"type": "text", "text": "create an issue"}, {"type": "text", "text": "on GitHub", **MARKER}])
    tools = [
        {"type": "web_search"},
        *(in_shape("codex_responses", tool) for tool in TOOLS),
        {"type": "file_search"},
    ]
    allowed = {
        "type": "allowed_tools",
        "tools": [naming("codex_responses", name) for name in (CHAT, "scuttle")],
    }
    recorder.rewrite({"input": "weather forecast?", "tools": tools, "tool_choice": allowed}, "two")
    recorder.rewrite({"messages": []}, "three")


def anthropics_tool_search(agent, recorder, variant):
    recorder.start({**BASE, "mode": "anthropic_tool_search", "anthropic": {"variant": variant}})
    agent.model, agent.situation = "claude-sonnet-4-6", {"betas": ["other-beta"]}
    agent.tools[-1].update(MARKER)
    if variant == "local":
        agent.say("hello", Call("find_tools", {"names": [ISSUE]}), Call(ISSUE, {"title": "x"}))
        agent.history[2]["content"][0]["content"] += "\n\nThe user adds: 😀 be brief."
    else:
        search = [
            "Looking 😀 ",
            Search("bug", [ISSUE]),
            Thinking(),
            " Found it.",
            Call(ISSUE, {"title": "x"}),
        ]
        agent.say("hello", search, [Search("rain", [FORECAST]), Thinking(), "Done."])
    agent.say("tell the team")
    agent.tools = [tool for tool in agent.tools if tool["name"] != ISSUE]
    agent.say("go on")
    recorder.rewrite({**agent.request(), "betas": ["other-beta"]}, agent.name)
    for status, message in ((500, "tool search"), (400, "too long"), (400, "defer_loading is not permitted")):
        recorder.step("fail", {"status": status, "message": message})
    agent.say("once more")


def native_additions(agent, recorder):
    """A reveal, a look-up and direct calls; then a refusal, and the same conversation through `use_tool`."""
    recorder.start({**BASE, "delivery": "native"})
    agent.model, agent.situation = NATIVE_MODELS[agent.mode], {"betas": ["other-beta"]}
    agent.say(f"run {FORECAST}", [Thinking(), Call(FORECAST, {"city": "東京"})], [Thinking(), "Dry."])
    agent.say("thanks", [Call("find_tools", {"names": [CHAT]}), Call("scuttle")], Call(CHAT))
    recorder.step("fail", {"status": 400, "message": "tools cannot be added here"})
    agent.say("once more", use(CHAT))


def core_tools(agent, recorder):
    recorder.start(BASE)
    own = [mcp_tool("Bash", "Run a command."), mcp_tool("Grep", "Look inside files.", pattern="What for.")]
    alike = [mcp_tool("search", "Search the web."), mcp_tool("mcp__disk__read_file", "Read a file.")]
    agent.tools += [in_shape(agent.mode, tool) for tool in own + alike]
    agent.say("hello", Call("Bash"))


def user(text):
    return {"role": "user", "content": text}


def chat_request(*messages, **more):
    return {"messages": list(messages), "tools": [in_shape("chat_completions", t) for t in TOOLS], **more}


def chat_response(name, arguments):
    call = {"id": "c1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return {"choices": [{"message": {"role": "assistant", "tool_calls": [call]}}]}


def odd_input(_, recorder):
    """An error under a profile that enables and excludes, a null key, a null message and a torn record."""
    recorder.start({"enabled": False, "profiles": {"slack": {"enabled": True, **BASE}}}, "slack")
    recorder.rewrite(chat_request(user("hi")), "error", {"format": "nonsense"})
    recorder.rewrite(chat_request(user("hi"), toolConfig=None), "null key")
    recorder.rewrite(chat_request(None, user("hi")), "null message")
    recorder.step("store", {"learned": '{"version":1,"tur'})
    recorder.rewrite(chat_request(user("hi")), "torn").unwrap({"choices": [{"message": {"content": "Hi."}}]})
    recorder.step("learned")


def gemini(_, recorder):
    recorder.start(BASE)
    declarations = [
        {"name": t["name"], "description": t["description"], "parameters": t["inputSchema"]} for t in TOOLS
    ]
    contents = [{"role": "user", "parts": [{"text": "what is the weather forecast? " + "😀" * 300}]}]
    request = {"contents": contents, "tools": [{"functionDeclarations": declarations}, {"googleSearch": {}}]}
    for name, arguments in (("find_tools", {"names": [CHAT]}), ("use_tool", use(CHAT, True).arguments)):
        part = {"functionCall": {"name": name, "args": arguments}, "thoughtSignature": "c2ln"}
        usage = {"promptTokenCount": 900, "cachedContentTokenCount": 800, "candidatesTokenCount": 9}
        response = {"candidates": [{"content": {"role": "model", "parts": [part]}}], "usageMetadata": usage}
        contents.append(recorder.rewrite(request, "one").unwrap(response)["candidates"][0]["content"])
        call = contents[-1]["parts"][0]["functionCall"]
        result = {
            "name": call["name"],
            "response": {"output": recorder.answer(call["name"], call["args"]) or "Sent."},
        }
        contents.append({"role": "user", "parts": [{"functionResponse": result}]})
    recorder.rewrite(request, "one")


def namespaces_and_a_kept_history(_, recorder):
    recorder.start(BASE)
    members = [in_shape("codex_responses", {**t, "name": t["name"].split("__")[-1]}) for t in TOOLS]
    tools = [{"type": "namespace", "name": "office", "description": "Our tools.", "tools": members}]
    arguments = json.dumps({**use(CHAT).arguments, "name": "office__get_forecast"})
    call = {"type": "function_call", "call_id": "c1", "name": "use_tool", "arguments": arguments}
    result = {"type": "function_call_output", "call_id": "c1", "output": "Dry."}
    asked = user("what is the weather forecast?")
    (ran,) = recorder.rewrite({"input": [asked], "tools": tools}, "one").unwrap({"output": [call]})["output"]
    recorder.step("fork", ["one", "two"])
    recorder.rewrite({"input": [asked, ran, result], "tools": tools}, "one")
    for number, new in enumerate([result, asked]):
        recorder.rewrite({"input": [new], "previous_response_id": f"r{number}", "tools": tools}, "two")
    recorder.answer("scuttle", "{}")


def bad_settings(_, recorder):
    """Only a host that has the last-resort filter runs this one."""
    recorder.start(BASE)
    recorder.rewrite(chat_request(user("what is the weather forecast?")), "one")
    recorder.start({**BASE, "top_k": "six"})
    request = chat_request(
        user("what is the weather forecast?"), tool_choice=naming("chat_completions", "scuttle")
    )
    recorder.rewrite({**request, "tool_choice": "auto"}, "one").unwrap(
        chat_response("use_tool", use(CHAT).arguments)
    )
    for name in ("find_tools", "scuttle", "terminal", "tool_slimmer_request_full_tools"):
        recorder.answer(name, {"names": [CHAT, "scuttle"]})
    recorder.rewrite(request, "one")
    for settings in (
        {"Disabled-Servers": "GitHub, sla*", "profiles": {"tui": {"always_exclude": ["get_forecast"]}}},
        {"disabled_tools": {"mcp_github_create_issue": True}, "include_native_tools": "perhaps"},
        {"disabled_tools": ["*"]},
    ):
        recorder.start({**settings, "mode": "hybird"}, "cli")
        recorder.rewrite(request, "two")


def scenarios():
    """Each one's name, API mode, kind of agent and script."""
    for mode in API_MODES:
        for name, settings in MODES.items():
            yield f"{mode}-{name}", mode, Agent, partial(a_conversation, settings=settings)
        yield f"{mode}-situations", mode, Agent, what_a_framework_can_say
    for mode in NATIVE_MODELS:
        yield f"{mode}-native", mode, Agent, native_additions
    for script in (odd_input, gemini, namespaces_and_a_kept_history, bad_settings, core_tools):
        yield script.__name__.replace("_", "-"), "chat_completions", Agent, script
    yield "markers-and-nameless-tools", "anthropic_messages", Agent, markers_and_nameless_tools
    for name, kind, variant in (
        ("kept", Agent, "bm25"),
        ("dropped", Forgetful, "regex"),
        ("local", Agent, "local"),
    ):
        yield (
            f"tool-search-{name}",
            "anthropic_messages",
            kind,
            partial(anthropics_tool_search, variant=variant),
        )


def main():
    recorded = {}
    for name, mode, kind, script in scenarios():
        recorded[name] = recorder = Recorder()
        with Provider() as provider:
            script(kind(provider, mode, recorder, TOOLS), recorder)
    for mode, script in product(PATHS, streams.SCRIPTS):
        name = f"stream-{mode}-{script.__name__.replace('_', '-')}"
        recorded[name] = recorder = Recorder()
        with Provider(port=None, seed=name) as provider:
            script(streams.Client(provider, mode, recorder))
    for stale in GOLDEN.glob("*.json"):
        stale.unlink()
    for name, recorder in recorded.items():
        recorder.write(GOLDEN / f"{name}.json")


if __name__ == "__main__":
    main()
