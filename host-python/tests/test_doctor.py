"""`doctor` names the cause of each fault, and fails only for what stops the work."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from harness import flat_catalog

from tool_slimmer.hermes_api.names import unknown_search
from tool_slimmer.reports import checks as own_checks
from tool_slimmer.storage.state import log
from tool_slimmer.storage.state.database import SqliteStore


@pytest.fixture
def check(run):
    """The named check, as `status: message`, once `doctor` has exited as expected."""

    def check(name, *options, status=0):
        found = run("doctor", "--quick", *options, status=status).json["checks"][name]
        return f"{found['status']}: {found['message']}"

    return check


def test_before_setup_it_warns_and_exits_with_0(run, home):
    checks = run("doctor").json["checks"]
    compatible = """config hermes_importable plugin_enabled index_store always_include two_pass
        native_hermes_tool_search core_selector_hook anthropic_tool_search"""
    assert set(compatible.split()) <= checks.keys()
    assert checks["plugin_enabled"]["status"] == "warn" and "setup" in checks["plugin_enabled"]["message"]
    assert list(home.root.iterdir()) == []


@pytest.mark.parametrize(
    ("config", "status", "expected"),
    [
        ("tool_slimmer: {topk: 3}", 0, ("warn", "topk", "top_k")),
        ("tool_slimmer: {two_pass: {hydrate_limt: 3}}", 0, ("warn", "hydrate_limit")),
        ("tool_slimmer: {top_k: 3}\ntool_slimmer: {}", 0, ("warn", "written twice")),
        ("toolslimmer: {top_k: 3}", 0, ("warn", "did you mean tool_slimmer")),
        ("tool_slimmer: {top_k: many}", 1, ("fail", "config.yaml", "top_k")),
        ("tool_slimmer:\n\ttop_k: 3", 1, ("fail", "line 2", "not tabs")),
    ],
)
def test_a_mistake_in_the_config_is_named(check, home, config, status, expected):
    home.config.write_text(config)
    found = check("config", status=status)
    assert all(part in found for part in expected), found


def test_a_large_catalog_without_hermes_tool_search_is_a_warning(check, home, tmp_path):
    tools = tmp_path / "tools.json"
    tools.write_text(json.dumps([{**tool, "server": "big"} for tool in flat_catalog(200)]))
    assert check("native_hermes_tool_search", "--schemas", tools).startswith("pass")
    home.config.write_text("tools: {tool_search: {enabled: off}}")
    assert "compacts early" in check("native_hermes_tool_search", "--schemas", tools)
    home.config.write_text("tools: {tool_search: {enabled: off}}\nmodel: {context_length: 2000000}")
    assert check("native_hermes_tool_search", "--schemas", tools).startswith("pass")


def test_diagnostics_name_the_suspect_tools_and_the_rest_are_ranked(run, tmp_path):
    tools = tmp_path / "tools.json"
    odd = [
        {"name": "either", "parameters": {"anyOf": [{"type": "object"}, {"type": "string"}]}},
        {"name": "blank", "description": None, "parameters": {"type": "object", "properties": {"x": True}}},
        {"name": "tree", "parameters": {"type": "object", "properties": {"child": {"$ref": "#"}}}},
        {"name": "twice", "description": "One."},
        {"name": "twice", "description": "Two."},
        {"name": "get_forecast", "description": "The weather."},
    ]
    tools.write_text(json.dumps(odd))
    run("index", "rebuild", "--schemas", tools)
    suspects = run("diagnostics").json["doctor"]["checks"]["schemas"]
    assert suspects["status"] == "warn"
    assert "either" in suspects["message"] and "twice" in suspects["message"]
    assert "get_forecast" not in suspects["message"]
    assert run("select", "weather").json["ranked"][0] == "get_forecast"


@pytest.mark.parametrize(
    ("prepare", "cause"),
    [
        ("mount -o remount,ro $HERMES_HOME", "Read-only file system"),
        ("cat /dev/zero > $HERMES_HOME/filler", "No space left on device"),
    ],
)
def test_a_full_or_read_only_disk(home, prepare, cause):
    mount = "mount -t tmpfs -o size=16k disk $HERMES_HOME"
    alone = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if not shutil.which("unshare") or subprocess.run([*alone, mount], capture_output=True).returncode:
        pytest.skip("a private disk cannot be mounted here")
    script = f'{mount}; {prepare}; "$0" -m tool_slimmer doctor'
    ended = subprocess.run([*alone, script, sys.executable], capture_output=True)
    assert ended.returncode == 1
    assert cause in json.loads(ended.stdout)["checks"]["state_folder"]["message"]


def test_a_locked_and_a_corrupt_database(check, home):
    with closing(SqliteStore(home.database)) as store:
        store.update("key", lambda _: "value")
    assert check("database").startswith("pass")
    with closing(sqlite3.connect(home.database, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "locked by another process" in check("database", status=1)
    home.database.write_bytes(damaged := b"not a database" * 100)
    assert "is corrupt" in check("database", status=1)
    assert home.database.read_bytes() == damaged
    with closing(SqliteStore(home.database)) as store:
        store.get("key")
    assert "set aside as" in check("database")


def test_a_torn_log_line_and_a_recent_error(check, run, home):
    event = {"timestamp": time.time(), "context": {"session_id": "s"}, "metrics": {"error": "it trapped"}}
    log.append(home.decisions, event)
    with home.decisions.open("ab") as file:
        file.write(b'{"timestamp": 17')
    log.append(home.decisions, event)
    assert re.match("pass: .*line 2: the line is torn", check("decision_log"))
    assert "2 of the last day's 2" in check("recent_errors")


def test_damaged_compiled_code(check, tmp_path, monkeypatch):
    loaded = check("component")
    damaged = tmp_path / "cache" / "compiled" / "0.cwasm"
    damaged.parent.mkdir(parents=True)
    damaged.write_bytes(b"x" * 100)
    monkeypatch.setenv("TOOL_SLIMMER_CACHE", str(tmp_path / "cache"))
    assert check("compiled_cache").startswith(f"warn: {damaged} is damaged")
    assert check("component") == loaded


def test_a_platform_that_wasmtime_does_not_support(home, tmp_path):
    (tmp_path / "wasmtime.py").write_text("raise RuntimeError('unsupported architecture for wasmtime: mips')")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    ended = subprocess.run(
        [sys.executable, "-m", "tool_slimmer", "doctor"], capture_output=True, env=environment
    )
    assert ended.returncode == 1
    assert "unsupported architecture" in json.loads(ended.stdout)["checks"]["component"]["message"]


@pytest.mark.parametrize(
    ("servers", "toolsets", "expected"),
    [
        ("memory: {}", "hermes-cli", "warn: memory: Hermes drops its tools, as a built-in toolset"),
        ("memory: {enabled: false}", "hermes-cli", "pass"),
        ("memory: {}, a: {}", "memory, mcp-memory", "pass"),
        ("a: {}", "no_mcp", "warn: a: Hermes drops its tools, as platform_toolsets.cli has no_mcp"),
        ("a: {}, b: {}", "a", "warn: b: Hermes drops its tools, as platform_toolsets.cli names only"),
        ("a-b: {}, a_b: {}", "hermes-cli", "warn: a-b: its tools get the same prefix as those of a_b"),
    ],
)
def test_a_server_whose_tools_hermes_drops_is_explained(check, home, servers, toolsets, expected):
    home.config.write_text(f"mcp_servers: {{{servers}}}\nplatform_toolsets: {{cli: [{toolsets}]}}\n")
    assert check("mcp_servers").startswith(expected)


def test_a_platform_without_a_build_of_wasmtime_is_named(monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "armv7l")
    for name in [name for name in sys.modules if name.partition(".")[0] == "wasmtime"]:
        monkeypatch.delitem(sys.modules, name)
    found = own_checks.component()
    assert found["status"] == "fail" and "no working build for" in found["message"]
    assert "armv7l" in found["message"] and "pip" not in found["message"]


def test_no_source_joins_a_moved_name_to_its_old_module():
    """Hermes 0.21.3 to 0.21.5 refuse to load a plugin that does."""
    joined = re.compile(r"tools\.mcp_tool import|mcp_tool\.\w|import mcp_tool\b")
    sources = Path(own_checks.__file__).parents[1].rglob("*.py")
    assert [path.name for path in sources if joined.search(path.read_text(encoding="utf-8"))] == []


def test_a_tool_search_that_is_not_the_known_one_is_named():
    assert unknown_search(["tool_search", "tool_describe", "tool_call", "mcp__docs__tool_search"]) is None
    assert "new_tool_search, tool_call" in unknown_search(["terminal", "new_tool_search", "tool_call"])
