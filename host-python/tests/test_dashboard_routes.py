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
from tool_slimmer.hermes_api import mcp, sightings
from tool_slimmer.install import tab
from tool_slimmer.live import runtime, servers
from tool_slimmer.reports import index
from tool_slimmer.reports.common import settings_of
from tool_slimmer.reports.selection import select
from tool_slimmer.storage.home import Home
from tool_slimmer.storage.inputs import Tools
from tool_slimmer.storage.state import log, snapshots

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
VALVE = "mcp__shed__open_valve"
BRIDGE = ("find_tools", "use_tool")
NAMES = ("terminal", "memory", "todo", "cronjob", "browser", "vision", VALVE, *BRIDGE)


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


def note(home, session, age=0, platform="cli", **metrics):
    context = {"session_id": session, "platform": platform}
    log.append(home.decisions, {"timestamp": time.time() - age, "context": context, "metrics": metrics})


def tools_named(*names):
    """Long enough for hiding them to pay."""
    return [{"name": name, "description": f"It does {name}. " * 100} for name in names]


def offer(home, platform="cli", names=NAMES, **context):
    """Record the tools of a live request."""
    toolsets = {name: "mcp-" + name.split("__")[1] if "__" in name else "own" for name in names}
    toolsets.update({name: "tool-slimmer" for name in BRIDGE if name in names})
    tools = Tools(tools_named(*names), toolsets, "live_request")
    snapshots.record(home, tools, {"session_id": "s", "platform": platform, **context})


def configure(home, **settings):
    config = {"plugins": {"enabled": ["tool-slimmer"]}, "mcp_servers": {"shed": {"command": "shed"}}}
    home.config.write_text(yaml.safe_dump({**config, "tool_slimmer": settings}))


def standings(client, platform):
    return {tool["name"]: tool["standing"] for tool in ok(client.get(f"/tools?platform={platform}"))["tools"]}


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


def test_the_own_home_is_that_of_the_start_and_never_the_active_profile(home, monkeypatch):
    (work := home.root / "profiles" / "work").mkdir(parents=True)
    (work / "config.yaml").write_text(CONFIG)
    # With work active, `hermes dashboard` starts itself again in default.
    (home.root / "active_profile").write_text("work")
    in_default = mounted()
    monkeypatch.setenv("HERMES_HOME", str(work))
    in_work = mounted()

    for client, query, root in [
        (in_default, "", home.root),
        (in_default, "?profile=work", work),
        (in_work, "", work),
        (in_work, "?profile=default", home.root),
    ]:
        edit = ok(client.post(f"/settings{query}", json={"values": {"top_k": 9}}))
        assert edit["path"] == str(root / "config.yaml")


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


@pytest.mark.parametrize(
    ("settings", "tool", "standing", "said", "as_asked"),
    [
        (
            {},
            "terminal",
            "excluded",
            "terminal is excluded on cli. The change applies to every platform.",
            True,
        ),
        ({"dry_run": True}, "terminal", "excluded", "dry run (`dry_run: true`), so the model still", False),
        ({"profiles": {"cli": {"enabled": False}}}, "terminal", "excluded", "switched off", False),
        ({"disabled_tools": ["TODO"]}, "todo", "pinned", "is no longer excluded, and is pinned on cli", True),
        ({"disabled_tools": ["t*"]}, "todo", "pinned", "still never sent on cli: `disabled_tools`", False),
        ({"disabled_servers": ["shed"]}, VALVE, "pinned", "its server is switched off", False),
        ({"always_include": ["open_valve"]}, VALVE, "ranked", "when a message calls for it", True),
        ({"always_include": ["mcp__shed__*"]}, VALVE, "ranked", "a pattern in `always_include`", False),
        ({"always_include": ["memory"]}, "memory", "ranked", "one of the `ambient_tools`", False),
        ({"profiles": {"cli": {"always_include": []}}}, "todo", "pinned", "applies to cli only", True),
        ({"profiles": {"slack": {"always_include": []}}}, "todo", "pinned", "every platform but slack", True),
        ({}, "nothing", "pinned", "not among the tools known on cli", False),
    ],
)
def test_a_notice_follows_from_the_settings_as_they_now_resolve(
    client, home, settings, tool, standing, said, as_asked
):
    configure(home, **settings)
    offer(home)
    edit = ok(client.post("/tools/standing", json={"tool": tool, "standing": standing, "platform": "cli"}))
    assert said in edit["message"]
    assert edit["as_asked"] == as_asked
    if as_asked:
        assert standings(client, "cli")[tool] == standing


def test_a_mode_that_hermes_overrules_is_not_reported_as_in_force(client, home):
    home.config.write_text(CONFIG + "agent: {tool_search: {enabled: true}}\n")
    edit = ok(client.post("/settings", json={"values": {"mode": "keyword"}}))
    assert "still anthropic_tool_search" in edit["message"] and not edit["as_asked"]


def test_a_miss_is_pinned_on_the_platform_that_missed_it(client, home):
    configure(home, profiles={"cli": {"always_include": ["terminal"]}}, disabled_tools=["vision"])
    offer(home)
    for session in "abc":
        note(home, session, missed=["todo", "vision"])
    todo, vision = ok(client.get("/savings"))["misses"]
    assert (todo["platform"], todo["standing"], vision["standing"]) == ("cli", "ranked", "excluded")

    def advice():
        return [item for item in ok(client.get("/advisor"))["advisor"]["recommendations"] if "pin" in item]

    assert [(item["platform"], item["pin"]) for item in advice()] == [("cli", ["todo"])]
    ok(client.post("/settings", json={"platform": "cli", "values": {"pin": ["todo", "vision"]}}))
    assert [miss["standing"] for miss in ok(client.get("/savings"))["misses"]] == ["pinned", "excluded"]
    assert ok(client.get("/tools"))["platform"] == "cli"
    assert standings(client, "slack")["todo"] == "ranked"
    assert not advice()


def test_pins_are_saved_as_changes(client, home):
    ok(client.post("/tools/standing", json={"tool": "cronjob", "standing": "pinned", "platform": "telegram"}))
    body = {"platform": "telegram", "values": {"pin": ["browser"], "unpin": ["memory", "terminal"]}}
    assert ok(client.post("/settings", json={**body, "dry_run": True}))["platforms"] == ["telegram_bot"]
    ok(client.post("/settings", json=body))
    assert settings_of(home, "telegram")["always_include"] == ["cronjob", "browser"]
    assert "terminal" in settings_of(home, "cli")["always_include"]


def test_only_a_pin_that_the_user_can_mend_is_warned_of(client, home):
    def check():
        return client.get("/status").json()["doctor"]["checks"]["always_include"]

    configure(home)
    offer(home)
    for tool, standing in (("terminal", "excluded"), ("todo", "pinned"), ("todo", "excluded")):
        ok(client.post("/tools/standing", json={"tool": tool, "standing": standing, "platform": "cli"}))
        assert check()["status"] == "pass"
    configure(home, always_include=["open_*", "TODO"], disabled_servers=["shed"])
    assert "excluded: open_*; remove that from always_include" in check()["message"]


def test_an_empty_period_can_be_told_from_an_empty_log_and_a_failure_from_silence(client, home):
    configure(home, profiles={"slack": {"log_decisions": False, "dry_run": True}})
    cli, slack = ok(client.get("/platforms"))["platforms"]
    assert (cli["log_decisions"], cli["idle"], slack["log_decisions"]) == (True, "", False)
    assert "dry run" in ok(client.get("/preview?platform=slack"))["idle"]
    assert ok(client.get("/savings"))["last_request_at"] is None
    note(home, "old", age=40 * 86_400, selected=["a"])
    savings = ok(client.get("/savings"))
    assert savings["last_request_at"] and not savings["recent"]

    note(home, "new", request_failed=True)
    savings = ok(client.get("/savings"))
    assert [savings["left_out"][key]["requests"] for key in ("failed", "no_usage_reported")] == [1, 0]
    assert savings["recent"][0]["failed"]


def test_the_index_follows_whole_requests_of_one_platform(client, home):
    def indexed():
        return ok(client.get("/index"))["index"]["checksum"], set(standings(client, "cli"))

    offer(home, names=("todo",), narrowed=True)
    offer(home)
    whole = indexed()
    assert whole[1] == set(NAMES)
    offer(home, names=("todo",), narrowed=True)
    offer(home, "telegram", (*NAMES, "send_message"))
    assert indexed() == whole
    offer(home, names=NAMES[1:])
    assert indexed()[0] != whole[0] and "terminal" not in indexed()[1]


def test_the_checksum_does_not_depend_on_the_format():
    flat = {"name": "a", "description": "b", "parameters": {"type": "object", "properties": {}}}
    schema = dict(reversed(flat["parameters"].items()))
    lists = [
        [{"type": "function", "function": flat}],
        [{"name": "a", "description": "b", "input_schema": schema, "cache_control": {"type": "ephemeral"}}],
        [
            {"toolSpec": {"name": "a", "description": "b", "inputSchema": {"json": schema}}},
            {"cachePoint": {}},
        ],
    ]
    assert {snapshots.checksum(Tools(tools)) for tools in lists} == {snapshots.checksum(Tools([flat]))}
    assert snapshots.checksum(Tools([flat])) != snapshots.checksum(Tools([{**flat, "description": "c"}]))


def test_a_rebuild_may_shrink_the_index_and_keeps_only_a_silent_servers_tools(client, home, monkeypatch):
    configure(home)
    offer(home, names=(*NAMES, "mcp__gone__old"))
    listed = Tools(tools_named("terminal"), {"terminal": "own"}, "hermes")
    monkeypatch.setattr(index, "list_tools", lambda root, connect: listed)
    first, second = (ok(client.post("/index/rebuild")) for _ in range(2))
    assert set(standings(client, "cli")) == {"terminal", VALVE}
    assert "mcp__gone__old" in first["removed"] and first["unlisted_servers"] == {"shed": 1}
    assert [each["preserved_existing_index"] for each in (first, second)] == [False, True]
    assert first["index"] == second["index"]


@pytest.mark.parametrize("has_spoken", [True, False])
def test_a_chat_that_was_open_before_a_rebuild_does_not_put_its_tools_back(
    client, home, monkeypatch, has_spoken
):
    opened = time.time() - 60
    if has_spoken:
        offer(home, listed_at=opened)
    listed = Tools(tools_named("terminal"), {"terminal": "own"}, "hermes")
    monkeypatch.setattr(index, "list_tools", lambda root, connect: listed)
    ok(client.post("/index/rebuild"))
    offer(home, listed_at=opened)
    offer(home, "telegram", listed_at=opened)
    assert ok(client.get("/index"))["index"]["total_tools"] == 1
    assert [len(standings(client, name)) for name in ("cli", "telegram")] == [1, len(NAMES)]
    offer(home, listed_at=time.time())
    assert len(standings(client, "cli")) == len(NAMES)


def test_a_server_is_shown_as_it_was_last_found_whoever_reports_last(client, home, monkeypatch):
    def shown_after(process, *found):
        for name, value in {**process, "connections": lambda: {"shed": found}}.items():
            monkeypatch.setattr(mcp if name == "connections" else sightings, name, value)
        servers.observe(runtime.at(home))
        (shed,) = ok(client.get("/servers"))["servers"]
        return shed["state"], shed["tools"]

    configure(home)
    chat, rebuild = ({"LOADED_AT": time.time() - age, "_known": {}} for age in (60, 1))
    assert shown_after(chat, "connected", 1) == ("active", 1)
    assert shown_after(rebuild, "connected", 3) == ("active", 3)
    assert shown_after(chat, "connected", 1) == ("active", 3)
    assert shown_after(chat, "failed", 0) == ("unreachable", None)


def test_a_servers_switch_is_undone_like_any_edit(client, home):
    configure(home)
    before = home.config.read_text()
    edit, again = (ok(client.post("/servers/switch", json={"name": "shed", "on": False})) for _ in range(2))
    assert (again["backup_path"], again["revision"]) == (None, edit["revision"])
    ok(client.post("/advisor/rollback", json=edit))
    assert home.config.read_text() == before
    assert ok(client.get("/servers"))["servers"][0]["state"] == "active"


def test_no_undo_is_offered_that_would_lose_an_unsaved_switch(client, home):
    def switch_off(name):
        return ok(client.post("/servers/switch", json={"name": name, "on": False}))

    home.config.write_text(CONFIG + "mcp_servers: {shed: {command: shed}, barn: {command: barn}}\n")
    home.config.chmod(0o400)
    unsaved = switch_off("shed")
    home.config.chmod(0o600)
    edits = [(edit["as_asked"], edit["backup_path"]) for edit in (unsaved, switch_off("barn"))]
    assert edits == [(False, None), (True, None)]


def test_a_profile_has_the_tab_of_the_home_that_the_dashboard_starts_in(client, home):
    def check():
        return client.get("/status?profile=clone").json()["doctor"]["checks"]["dashboard"]

    (clone := home.root / "profiles" / "clone").mkdir(parents=True)
    (clone / "config.yaml").write_text(CONFIG)
    tab.lay_down(home)
    assert check()["status"] == "pass"
    (tab.folder(home) / "dashboard" / "manifest.json").write_text("{}")
    assert check()["status"] == "warn" and "--profile" not in check()["message"]


def test_two_pass_mode_is_tried_with_the_tool_that_hermes_has_only_in_that_mode(home):
    offer(home)
    assert select(home, "open the valve", mode="two_pass")["reason"] == "two_pass"


def test_requests_are_grouped_by_conversation_and_counted_by_tool(client, home):
    ok(client.post("/index/rebuild", json={"schemas": None, "tools": [{"name": name} for name in "abc"]}))
    note(home, "one", selected=["a", "find_tools"], found=["b"])
    note(home, "two", selected=["a"], revealed=["c"], error="torn \ud800")
    note(home, "one", selected=["a", "find_tools"], called=["b"])
    one, two = ok(client.get("/conversations"))["conversations"]
    assert (one["id"], one["head"], one["misses"][0]["tool"], one["total_requests"]) == ("one", ["a"], "b", 2)
    assert (two["revealed"], two["misses"]) == (["c"], [])

    def use(platform):
        found = ok(client.get(f"/tools?platform={platform}"))
        return found["requests"], [(tool["sent"], tool["called"], tool["missed"]) for tool in found["tools"]]

    note(home, "three", platform="telegram", selected=["b"], called=["c"], missed=["c"])
    assert use("cli") == (3, [(3, 0, 0), (1, 1, 1), (1, 0, 0)])
    assert use("telegram") == (1, [(0, 0, 0), (1, 0, 0), (0, 1, 1)])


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


def test_the_preview_is_told_the_configs_model_and_of_its_address_only_the_host(home, client):
    home.config.write_text(
        "model: {default: claude-x, base_url: 'https://me:s3cret@gate.example/k3y?key=k3y'}"
    )
    request = ok(client.get("/preview?platform=slack"))["request"]
    assert (request["model"], request["cache_ttl"]) == ("claude-x", "5m")
    assert request["endpoint"]["url"] == "https://gate.example"


def test_the_preview_is_told_the_skills_that_a_message_would_be_hinted(home, client):
    def skills():
        return ok(client.post("/skills", json={"message": "zeppelin mooring ballast"}))["skills"]

    snapshots.record(home, Tools(flat_catalog(40)), {"session_id": "s", "platform": "cli"})
    assert skills() is None and not ok(client.get("/preview"))["has_skills"]
    lines = "".join(f"    - chore-{number}: {'It is dull work. ' * 4}\n" for number in range(300))
    listed = f"<available_skills>\n  work:\n{lines}</available_skills>"
    details = [{"name": "chore-299", "keywords": "zeppelin mooring ballast"}]
    snapshots.record_skills(home, "cli", {"index": listed, "details": details})
    assert skills()["hinted"] == ["chore-299"] and ok(client.get("/preview"))["has_skills"]
    snapshots.record_skills(home, "cli", {})
    assert skills() is None
