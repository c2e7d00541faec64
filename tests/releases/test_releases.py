"""This code against the interface and the files of every release so far."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml
from harness import assert_each_extends, programs
from harness.agent import Agent
from harness.request import compact
from harness.slimmer import readable

from tool_slimmer import Rewriter, SqliteStore, __version__, resolve_settings
from tool_slimmer.binding import component_path
from tool_slimmer.live import servers
from tool_slimmer.reports.decisions import summary
from tool_slimmer.reports.learned import learned
from tool_slimmer.reports.savings import savings
from tool_slimmer.reports.selection import select
from tool_slimmer.storage.config import read_settings
from tool_slimmer.storage.home import Home

HERE = Path(__file__).parent

#: The settings that no frozen release has yet.
UNRELEASED: set[tuple[str, ...]] = set()


@pytest.fixture(params=sorted(path.name for path in HERE.glob("[0-9]*")))
def release(request, tmp_path):
    """A copy of a release's folder, which is laid out as a Hermes home."""
    return shutil.copytree(HERE / request.param, tmp_path / "release")


@pytest.fixture
def home(release):
    """That copy with the default settings, under which its files were written."""
    (release / "config.yaml").write_text("mcp_servers: {house: {command: a}, shed: {command: b}}\n")
    return Home.find(release, release / "config.yaml")


def leaves(settings, path=()):
    """Each value by its path. An empty mapping is a value."""
    if not isinstance(settings, dict) or not settings:
        return {path: settings}
    return {at: leaf for key, value in settings.items() for at, leaf in leaves(value, (*path, key)).items()}


def test_the_latest_release_is_frozen_with_every_setting():
    frozen = yaml.safe_load((HERE / __version__ / "config.yaml").read_bytes())["tool_slimmer"]
    stated = {path[:depth] for path in leaves(frozen) for depth in (1, 2)}
    assert leaves(resolve_settings().settings).keys() - stated == UNRELEASED


def test_the_component_still_implements_each_world(release):
    folders = programs.run(sys.executable, "guest/component.py", "toolchain").strip()
    wasm_tools = shutil.which("wasm-tools", path=folders) or "wasm-tools"
    worlds = re.findall(r"^world (\S+)", (release / "wit/world.wit").read_text(), re.MULTILINE)
    assert "selector" in worlds
    for world in worlds:
        programs.run(wasm_tools, "component", "targets", "--world", world, release / "wit", component_path())


def test_every_setting_keeps_its_name_and_value(release):
    written = read_settings(Home.find(release, release / "config.yaml"))
    resolved, slack = resolve_settings(written), resolve_settings(written, "slack").settings
    assert resolved.warnings == []
    del written["profiles"]
    applied = leaves(resolved.settings)
    assert {path: applied.get(path) for path in leaves(written)} == leaves(written)
    assert (slack["top_k"], slack["disabled_tools"]) == (2, ["cronjob", "memory"])


def test_a_stored_conversation_goes_on_with_its_tools_reveals_and_calls(home, provider):
    frozen, store = json.loads((home.root / "conversation.json").read_bytes()), SqliteStore(home.database)
    agent = Agent(
        provider, "chat_completions", Rewriter({"fail_open": False}, store=store), frozen["tools"], "frozen"
    )
    agent.history = frozen["history"]
    request = agent.say("thanks")
    assert request.tool_names == [tool["function"]["name"] for tool in frozen["sent"]["tools"]]
    sent = frozen["sent"]
    assert compact(request.tools) == compact(sent["tools"])
    assert compact(request.body["messages"][: len(sent["messages"])]) == compact(sent["messages"])
    assert "Feed the llama." in request.messages[2].text
    assert [call.name for call in request.calls] == ["use_tool"]
    assert not agent.exchanges[0].report.get("head_change") and store.fault is None
    later = agent.say("feed the llama, then wax my skis")
    assert readable(later) - readable(request) == {"wax_skis"}
    assert "Feed the llama." not in later.messages[-1].text
    assert_each_extends(agent.requests)


def test_what_was_learned_and_switched_still_holds(home):
    assert "mcp__house__feed_llama" in json.dumps(learned(home))
    assert [(each.name, each.state) for each in servers.list_servers(home)] == [
        ("house", "active"),
        ("shed", "off"),
    ]


def test_the_logs_give_the_same_totals(home):
    usage = [json.loads(line) for line in home.usage.read_text().splitlines()]
    bill, logged = savings(home), summary(home)
    assert bill["requests"] == logged["totals"]["events"] == len(usage) == 6
    assert bill["reported"]["cache_read_tokens"] == sum(line["cache_read_tokens"] for line in usage) > 0
    assert bill["reported"]["recovery_calls"] == 1 and logged["totals"]["approx_tokens_saved"] > 0
    assert [miss["tool"] for miss in bill["misses"]] == ["mcp__house__feed_llama", "mcp__house__wax_skis"]


@pytest.mark.parametrize(
    "release", [path.parents[1].name for path in HERE.glob("*/*/totals.db")], indirect=True
)
def test_the_daily_totals_still_stand_for_a_log_that_is_gone(home):
    with_log = savings(home)
    home.decisions.unlink()
    home.usage.unlink()
    assert savings(home)["reported"] == with_log["reported"] and with_log["requests"] == 6


def test_the_index_is_still_selected_from(home):
    selection = select(home, "wax my skis")
    assert selection["schema_source"] == "index" and "mcp__house__wax_skis" in selection["selected"]
