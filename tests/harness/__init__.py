"""End-to-end test harness: real Hermes, a real MCP server and a strict stand-in provider, all on loopback.

    def test_a_tool_runs(hermes, api_mode):          # naming api_mode runs it in all four modes
        github = hermes.add_catalog(40)["github"]
        session = hermes.session()
        call = Call(hermes.mcp_name("github", "create_issue"), {"title": "x"})
        turn = session.say("file a bug", call, "Filed.")          # the prompt, then one reply a request
        assert turn.text == "Filed." and github.calls
        assert_each_extends(turn.requests)

Fixtures (tests/conftest.py)
    provider, api_mode, hermes, and make_hermes(mode, config=, plugins=, context_length=, env=, install=).
    `config` is merged into config.yaml, and its top-level keys may be dotted: {"tool_slimmer.top_k": 3}.
    `install="0.17.0"` uses .venv-hermes-0.17.0 or skips the test; $HARNESS_HERMES changes the default.
    For a wider scope: `with Provider() as provider, Hermes(directory, provider) as hermes`.
    `@pytest.mark.sample("codex_responses-plain")` names the cases that `make test` runs, and leaves the
    others to `make test-all`. Leave out only what another case or a test of the library covers.

Replies
    "text", Call(name, object or raw string), Thinking(), Search(query, [names]), Hosted(), HttpError(status),
    a list of those (one response, so several calls are parallel), Reply(*parts, delay=, input_tokens=), or a
    callable(request) that returns any of these. Queue them with provider.script(...), say() or chat().
    provider.default answers once the queue is empty; provider.auxiliary, if set, answers requests that have
    no tools, such as a compaction summary or a classifier. Subagents and reviews run in the background and
    race for the queue: answer them from a callable default, and await them with provider.wait_for(predicate).
    HttpError(401) moves Hermes to its fallback at once; a 500 is retried after two or three seconds.
    Thinking is always sent by Anthropic, by Responses if the request has `reasoning`, by Gemini with
    `includeThoughts`, and in chat for a model named qwen or magistral. Ids follow from Provider(seed=).

Requests (provider.requests, provider.last, turn.requests)
    mode, path, headers, raw, body, stream; tools, tool_names, tool_bytes, deferred_names, tool(name),
    description(name); added, added_names; system, messages (Items), calls, results, last_user_text; reply,
    usage, rejection; extends(previous) and difference(previous), which says where. Pass loose=True across a
    resume. `id` is the response's, and `wants_json` says whether structured output was asked for. With
    `previous_response_id`, `conversation` or `thread`, all but `body` and `raw` include the kept history.

Rejections
    A request that breaks a rule in rules.py or histories.py is refused and fails the test at teardown,
    unless the test called provider.expect_rejection("rule_name"). So does an error in a callable reply.
    `provider.tool_search = False` makes any use of Anthropic's tool search a rejection, and
    `provider.additions = False` any tool that is added mid-conversation (see additions.py).

Hermes
    Before starting: configure({...}), add_mcp(name, tools, results), add_catalog(size), add_spy(),
    add_plugin(name, source), add_skill(name, body), add_fallback(other_provider, mode), env.
    chat(prompt, *replies, resume=, toolsets=) is one `hermes chat -Q -q` process and returns a Turn.
    run(*args) is any subcommand. home, workdir, config, log and blocked_hosts are there to inspect.
    session(resume=, toolsets=) is a lasting `hermes chat`, which starts in a third of the time:
    say(text, *replies, approve=), slash("/undo"), another(), cron(prompt, *replies), eval(source),
    wait_until(source), close(). Prefer it, and prefer one test with many turns to many processes.
    Background reviews are off; {"memory.nudge_interval": 1} starts one after each turn.

MCP
    catalog(size) gives {server: tools}, flat_catalog(size) one list, and mcp_tool(name, description, **args)
    a single tool. A server has calls, set_result(tool, text) and set_tools(tools), which notifies Hermes.
    Hermes's own tool search takes over when MCP schemas reach a tenth of the context; to prevent that, set
    {"tools.tool_search.enabled": "off"}.

Transports
    clients.Client asks in any format, and clients.in_process(provider) reaches a Provider(port=None) without
    a socket. streams.assemble puts a stream together and checks its form. plots.py draws whole conversations
    with a model to play them, and chats.py is the application that holds one.

From other languages
    `PYTHONPATH=tests python3 -m harness [--port N] [--script replies.json]` prints its URL. POST /_script
    queues a JSON list of replies: "text", {"call": name, "arguments": ...}, {"thinking": text},
    {"search": query, "found": [...]}, {"status": 500}, a list of those, or {"parts": [...], "delay": 1}.
    GET /_requests returns the record. On SIGTERM it exits with 1 if it rejected anything.
"""

from .additions import NATIVE_MODELS
from .catalogs import catalog, flat_catalog, mcp_tool
from .formats import API_MODES
from .hermes import Hermes, Result, Spy
from .install import HermesNotInstalledError, find_install
from .mcp import McpServer
from .provider import Provider
from .replies import Call, Hosted, HttpError, Reply, Search, Thinking
from .request import Item, Request, Usage, assert_each_extends
from .session import HermesError, Session, Turn

__all__ = [
    "API_MODES",
    "NATIVE_MODELS",
    "Call",
    "Hermes",
    "HermesError",
    "HermesNotInstalledError",
    "Hosted",
    "HttpError",
    "Item",
    "McpServer",
    "Provider",
    "Reply",
    "Request",
    "Result",
    "Search",
    "Session",
    "Spy",
    "Thinking",
    "Turn",
    "Usage",
    "assert_each_extends",
    "catalog",
    "find_install",
    "flat_catalog",
    "mcp_tool",
]
