"""The tab in the real `hermes dashboard`, driven in Chromium between real conversations."""

import json
import shutil

import httpx
import pytest
import yaml
from harness import Call, HttpError, mcp_tool
from harness.dashboard import browse, dashboard
from harness.slimmer import NO_SEARCH, PINS, TODO, readable

from tool_slimmer.binding import component_path
from tool_slimmer.dashboard import editing, reading
from tool_slimmer.storage.home import Home
from tool_slimmer.storage.inputs import Tools
from tool_slimmer.storage.state import snapshots

MARKUP = '<img src="x" alt="decorated"> <b>bold</b>'
MESSAGE, FOLLOW_UP = "file a github issue about the login page", "and what is the weather forecast for Oslo?"
REPLY = "Done."
TOKEN = "a-token-for-this-test"


def test_what_is_previewed_and_pinned_is_what_the_next_conversation_sends(make_hermes, provider):
    semantic = {"base_url": f"{provider.url}/v1", "model": "stand-in", "timeout_seconds": 60}
    # Learning would change the ranking between the two turns that are compared with the preview.
    settings = {"semantic": semantic, "learning": {"enabled": False}}
    settings["profiles"] = {"cli": {"always_include": [*PINS]}, "telegram": {"always_include": ["memory"]}}
    hermes = make_hermes(
        config={**NO_SEARCH, "tool_slimmer": settings}, env={"HERMES_DASHBOARD_SESSION_TOKEN": TOKEN}
    )
    hermes.add_catalog(20)
    hermes.add_mcp("notes", [mcp_tool("ornament", MARKUP)])
    hermes.run("setup", "--yes", program="tool-slimmer")
    (fresh := hermes.home / "profiles" / "fresh").mkdir(parents=True)
    config = hermes.config
    config["tool_slimmer"]["disabled_servers"] = ["notes"]
    (fresh / "config.yaml").write_text(yaml.safe_dump(config))

    session = hermes.session()
    before = session.say("hello", Call(TODO, {}), "Hello.").requests[0]
    assert not {TODO, "session_search"} & set(before.tool_names)
    session.another().say(MESSAGE, Call(hermes.mcp_name("github", "create_issue"), {"title": "x"}), "Filed.")
    # A chat with narrowed toolsets, whose tools must not become the catalog.
    session.another(toolsets="todo,tool-slimmer").say("hello", HttpError(400))

    forecast = hermes.root / "forecast.json"
    with dashboard(hermes) as url:
        _assert_guarded_by_hermes(f"{url}/api/plugins/tool-slimmer")
        given = {"url": url, "config": str(hermes.config_path), "forecast": str(forecast), "markup": MARKUP}
        given.update(message=MESSAGE, followUp=FOLLOW_UP, reply=REPLY, todo=TODO, fresh=str(fresh))
        browse("tab.js", **given)

    assert {TODO, "session_search"} <= set(session.another().say("hello", "Hello.").requests[0].tool_names)
    after = session.another()
    requests = [after.say(text, REPLY).requests[0] for text in (MESSAGE, FOLLOW_UP)]
    assert [readable(request) for request in requests] == list(map(set, json.loads(forecast.read_text())))
    assert hermes.mcp_name("weather", "get_forecast") in readable(requests[1]) - readable(requests[0])
    assert "ornament" in before.system
    assert "ornament" not in requests[0].system + requests[0].description("find_tools")


@pytest.fixture
def two_profiles(make_hermes):
    """A Hermes with the profiles default and work, and the root of the second."""
    hermes = make_hermes()
    hermes.add_mcp("notes", [mcp_tool("ornament", "Decorates a note")])
    hermes.run("setup", "--yes", program="tool-slimmer")
    (work := hermes.home / "profiles" / "work").mkdir(parents=True)
    shutil.copy(hermes.config_path, work)
    tools = Tools([{"name": "terminal", "description": "Runs a command"}], {}, "live_request")
    for root in (hermes.home, work):
        snapshots.record(Home(root, root / "config.yaml"), tools, {"session_id": "s", "platform": "cli"})
    return hermes, work


def test_the_dashboard_keeps_its_own_home_when_another_profile_becomes_active(two_profiles):
    hermes, work = two_profiles
    with dashboard(hermes) as url:
        hermes.run("profile", "use", "work")
        browse("own-home.js", url=url, own=str(hermes.home), work=str(work))


def test_actions_stay_with_the_profile_in_which_they_were_taken(two_profiles):
    hermes, work = two_profiles
    config = hermes.config
    config["mcp_servers"]["gone"] = {"command": str(work / "missing")}
    (work / "config.yaml").write_text(yaml.safe_dump(config))
    with dashboard(hermes) as url:
        browse("switching.js", url=url, own=str(hermes.home), work=str(work))


def _assert_guarded_by_hermes(root):
    with httpx.Client(base_url=root, trust_env=False, timeout=60) as client:
        for route in (*reading.router.routes, *editing.router.routes):
            assert client.request(*route.methods, route.path).status_code == 401, route.path
        served = client.get("/component.wasm", headers={"X-Hermes-Session-Token": TOKEN})
    assert served.headers["content-type"] == "application/wasm"
    assert served.content == component_path().read_bytes()
