"""The dashboard's routes on a home of their own, without Hermes's server."""

import runpy
import sys
import time
from pathlib import Path

import pytest
import yaml
from fastapi import FastAPI
from fastapi.testclient import TestClient
from harness import flat_catalog

from tool_slimmer import dashboard
from tool_slimmer.reports.common import settings_of
from tool_slimmer.storage.home import Home
from tool_slimmer.storage.state import log

CONFIG = """\
# Mine.
plugins: {enabled: [tool-slimmer]}
tool_slimmer:
  top_k: 7  # Enough.
  aliases: {standup: [meeting]}
  profiles:
    telegram_bot: {top_k: 4, always_include: [memory], always_exclude: [todo]}
    default: {top_k: 6}
"""


def mounted():
    """The routes as Hermes loads them."""
    app = FastAPI()
    app.include_router(runpy.run_path(Path(dashboard.__file__).parent / "plugin" / "plugin_api.py")["router"])
    return TestClient(app)


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(tmp_path))
    monkeypatch.delenv("HERMES_CONFIG", raising=False)
    (tmp_path / "config.yaml").write_text(CONFIG)
    return Home.find()


@pytest.fixture
def client(home):
    return mounted()


def ok(response):
    assert response.status_code == 200, response.text
    assert response.json()["ok"]
    return response.json()


def refused(response, status):
    assert response.status_code == status, response.text
    return response.json()["detail"]["message"]


def note(home, session, **metrics):
    context = {"session_id": session, "platform": "cli"}
    log.append(home.decisions, {"timestamp": time.time(), "context": context, "metrics": metrics})


def test_the_older_plugins_routes_keep_their_fields(client, home):
    tools = [*flat_catalog(60), {"name": "memory", "description": "Remember a fact about the user"}]
    assert ok(client.post("/index/rebuild", json={"schemas": tools}))["source"] == "payload"
    note(home, "a", selected=["memory"], approx_tokens_saved=100)
    note(home, None, approx_tokens_saved=11)

    index = ok(client.get("/index"))["index"]
    assert (index["total_tools"], len(index["documents"])) == (61, 50)
    assert {"error", "config", "index", "doctor"} <= ok(client.get("/status")).keys()
    totals = ok(client.get("/summary"))
    assert [totals[key]["totals"]["approx_tokens_saved"] for key in ("summary", "all_summary")] == [100, 111]
    assert len(ok(client.get("/events?limit=1"))["events"]) == 1
    for name in ("advisor", "privacy", "diagnostics"):
        assert ok(client.get(f"/{name}"))[name]
    evaluated = ok(client.get("/eval-report"))
    assert evaluated["report"]["summary"]["expected_prompts"] == 1
    assert "Hit rate: 100.0%" in evaluated["markdown"]

    applied = ok(client.post("/advisor/apply", json={"recommended_config": {"mode": "keyword"}}))
    ok(client.post("/advisor/tool-preference", json={"tool": "todo", "action": "always_include"}))
    assert (settings_of(home)["mode"], settings_of(home)["always_include"][-1]) == ("keyword", "todo")
    ok(client.post("/advisor/rollback", json={"backup_path": applied["backup_path"]}))
    assert home.config.read_text() == CONFIG
    ok(client.post("/advisor/apply"))


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/index/rebuild", {"schemas": "many"}, "tool"),
        ("/index/rebuild", {"tools": []}, "no tools"),
        ("/advisor/apply", {"recommended_config": {"top_k": -1}}, "top_k"),
        ("/advisor/tool-preference", {"tool": "todo"}, "action"),
        ("/advisor/rollback", {}, "backup_path"),
        ("/settings", {"values": {"mode": "psychic"}}, "mode"),
        ("/settings", {"values": {"semantic": {}}}, "cannot be set here"),
        ("/settings", {"values": {"aliases": ["a"]}}, "aliases must map"),
        ("/tools/standing", {"tool": "a,b", "standing": "pinned"}, "one tool"),
        ("/tools/standing", {"tool": "a", "standing": "tall"}, "standing must be"),
    ],
)
def test_bad_input_is_refused_with_its_cause_and_changes_nothing(client, home, path, body, cause):
    assert cause in refused(client.post(path, json=body), 400)
    assert home.config.read_text() == CONFIG
    assert not home.index.exists()


def test_a_limit_out_of_range_or_an_unknown_name_is_refused(client):
    assert "limit" in refused(client.get("/events?limit=1001"), 422)
    assert "profile" in refused(client.get("/index?profile=../x"), 422)
    assert "nobody" in refused(client.get("/index?profile=nobody"), 404)
    assert "nothing" in refused(client.post("/servers/switch", json={"name": "nothing", "on": True}), 404)


def test_rollback_takes_only_our_own_backups(client, home):
    ok(client.post("/settings", json={"values": {"top_k": 9}}))
    saved, name = home.config.read_text(), "config-20200101-000000.yaml"
    (home.root / name).write_text("model: other\n")
    for path in (home.root / name, home.backups / ".." / ".." / name):
        assert "not a backup" in refused(
            client.post("/advisor/rollback", json={"backup_path": str(path)}), 400
        )
    for missing in (name, str(home.backups / "none.yaml")):
        refused(client.post("/advisor/rollback", json={"backup_path": missing}), 404)
    assert home.config.read_text() == saved


def test_an_undo_never_discards_a_later_edit(client, home):
    edit = ok(client.post("/settings", json={"values": {"top_k": 9}}))
    home.config.write_text(later := home.config.read_text() + "model: other\n")
    assert "edited again" in refused(client.post("/advisor/rollback", json=edit), 409)
    assert home.config.read_text() == later


@pytest.mark.parametrize(("platform", "expected"), [("telegram", [6, 9]), ("cli", [9, 4])])
def test_a_setting_is_saved_where_the_platform_gets_it_from(client, home, platform, expected):
    body = {"platform": platform, "values": {"top_k": 9, "mode": "keyword"}}
    assert "top_k: 9" in ok(client.post("/settings", json={**body, "dry_run": True}))["diff"]
    assert home.config.read_text() == CONFIG
    ok(client.post("/settings", json=body))
    assert [settings_of(home, name)["top_k"] for name in ("cli", "telegram")] == expected
    assert settings_of(home, "slack")["mode"] == "keyword"
    assert "top_k: 7  # Enough." in home.config.read_text()


def test_aliases_are_added_and_removed_but_the_alias_file_is_left_alone(client, home):
    home.aliases.write_text("bins: trash\n")
    aliases = {"standup": [], "bins": ["trash", "reminder"], "v1.2": ["release"]}
    ok(client.post("/settings", json={"values": {"aliases": aliases}}))
    written = yaml.safe_load(home.config.read_text())["tool_slimmer"]["aliases"]
    assert written == {"bins": ["reminder"], "v1.2": ["release"]}
    assert str(home.aliases) in refused(
        client.post("/settings", json={"values": {"aliases": {"bins": []}}}), 400
    )


def test_a_tools_standing_takes_effect_whatever_it_was(client, home):
    def after(standing):
        ok(
            client.post(
                "/tools/standing", json={"tool": "todo", "standing": standing, "platform": "telegram"}
            )
        )
        settings = settings_of(home, "telegram")
        return settings["always_include"], settings["disabled_tools"]

    assert after("pinned") == (["memory", "todo"], [])
    assert after("ranked") == (["memory"], [])
    assert after("excluded") == (["memory"], ["todo"])
    assert settings_of(home, "cli")["disabled_tools"] == []


def test_requests_are_grouped_by_conversation_and_counted_by_tool(client, home):
    ok(client.post("/index/rebuild", json={"schemas": None, "tools": [{"name": name} for name in "abc"]}))
    note(home, "one", selected=["a", "find_tools"], found=["b"])
    note(home, "two", selected=["a"], revealed=["c"], error="torn \ud800")
    note(home, "one", selected=["a", "find_tools"], called=["b"])
    one, two = ok(client.get("/conversations"))["conversations"]
    assert (one["id"], one["head"], one["misses"][0]["tool"], one["total_requests"]) == ("one", ["a"], "b", 2)
    assert (two["revealed"], two["misses"]) == (["c"], [])
    use = [(tool["sent"], tool["called"], tool["missed"]) for tool in ok(client.get("/tools"))["tools"]]
    assert use == [(3, 0, 0), (1, 1, 1), (1, 0, 0)]


def test_status_and_the_log_are_served_while_the_config_is_broken(client, home):
    note(home, "one", selected=["a"])
    home.config.write_text("tool_slimmer: [")
    status = client.get("/status").json()
    assert (status["ok"], status["config"]) == (False, None)
    assert str(home.config) in status["error"]
    assert ok(client.get("/conversations"))["conversations"]
    refused(client.post("/settings", json={"values": {"top_k": 9}}), 400)
    assert home.config.read_text() == "tool_slimmer: ["


def test_a_package_that_cannot_be_imported_gives_503(monkeypatch):
    monkeypatch.setitem(sys.modules, "tool_slimmer.dashboard", None)
    response = mounted().get("/status")
    assert "install tool-slimmer" in refused(response, 503)
    assert response.json()["detail"]["error"] == "tool_slimmer_unavailable"
