"""What hermes-tool-slimmer left in a home is read, and scripts written for it find what they expect."""

import json
import stat
from pathlib import Path

import pytest

from tool_slimmer.hermes_api import discovery

CRONJOB = {"name": "cronjob", "description": "Schedule a reminder. " * 200, "parameters": {"type": "object"}}


@pytest.fixture
def older(home):
    """Its index has no schemas, its snapshot has no toolsets, and its folder is open to all."""
    home.folder.mkdir()
    home.folder.chmod(0o755)
    documents = [
        {"name": name, "toolset": toolset, "tokens": [name], "text": name}
        for name, toolset in (("cronjob", "jobs"), ("terminal", "shell"), ("todo", None))
    ]
    home.index.write_text(json.dumps({"checksum": "0" * 64, "total_tools": 3, "documents": documents}))
    context = {"platform": "cli", "model": "small", "session_id": "s-77"}
    snapshot = {"total_tools": 1, "schemas": [{"type": "function", "function": CRONJOB}], "context": context}
    (home.folder / "live_tool_schemas.json").write_text(json.dumps(snapshot))


def test_index_show_prints_a_bare_list(run, older):
    assert [document["name"] for document in run("index", "show", "--top", 2).json] == ["cronjob", "terminal"]
    assert "cronjob jobs" in run("index", "show", "--table").words


def test_its_index_gets_the_real_sizes_from_its_snapshots(run, home, older):
    home.config.write_text("tool_slimmer: {disabled_toolsets: [jobs]}")
    report = run("explain", "remind me").json
    cronjob = next(tool for tool in report["tools"] if tool["name"] == "cronjob")
    assert (report["schema_source"], report["schema_count"]) == ("index", 3)
    assert cronjob["tokens"] > 1_000 and cronjob["verdict"] == "excluded"
    status = run("status")
    assert status.json["source_context"]["model"] == "small" and "s-77" not in status.out


def test_setup_makes_its_folder_private(run, home, older, monkeypatch):
    monkeypatch.setattr(discovery, "version", lambda: None)
    run("setup")
    assert stat.S_IMODE(home.folder.stat().st_mode) == 0o700


def test_select_without_tools_fails_but_has_its_keys(run, monkeypatch):
    monkeypatch.setattr(discovery, "version", lambda: None)
    report = run("select", "hello", status=1).json
    assert (report["schema_source"], report["selected"]) == ("none", [])


def test_a_nan_in_its_log_does_not_reach_a_report(run, home, older):
    home.decisions.write_text('{"timestamp": 1, "context": {}, "metrics": {"selection_ms": NaN}}\n')
    assert "NaN" not in run("diagnostics").out


def test_an_apply_that_changes_nothing_still_names_a_backup(run, home):
    home.config.write_text(before := "plugins: {enabled: [tool-slimmer]}\n")
    first, second = (run("advisor", "--apply").json["apply"] for _ in range(2))
    assert not first["changed"] and first["backup_path"] == second["backup_path"]
    assert Path(first["backup_path"]).read_text() == before
    run("advisor", "--rollback", first["backup_path"])
