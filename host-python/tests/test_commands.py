"""The commands keep the JSON of hermes-tool-slimmer, draw tables for people, and exit honestly."""

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt

from tool_slimmer.chat import commands as chat
from tool_slimmer.storage.state import log

EXAMPLES = Path(__file__).parents[2] / "examples"
TOOLS, PROMPTS = EXAMPLES / "tools.yaml", EXAMPLES / "prompts.yaml"
REMINDER = "remind me at 7 about the bins"


@pytest.fixture
def indexed(run):
    return run("index", "rebuild", "--schemas", TOOLS).json


@pytest.mark.parametrize(
    ("command", "keys", "shown"),
    [
        (
            ["status"],
            "enabled mode top_k min_score two_pass native_hermes_tool_search index_path total_tools_indexed "
            "source_context live_snapshots core_integration",
            "Mode hybrid",
        ),
        (["doctor"], "ok checks", "0 failed"),
        (["index", "rebuild", "--schemas", TOOLS], "path checksum total_tools", "Saved 60 tools"),
        (
            ["select", REMINDER],
            "selected scores score_details fail_open schema_count schema_source",
            "terminal pinned",
        ),
        (["explain", REMINDER], "selected tools", "✓ cronjob"),
        (["benchmark", "--prompts", PROMPTS], "benchmarks", "✓ run_tests"),
        (["eval", "--prompts", PROMPTS], "summary rows", "Hit rate"),
        (
            ["analyze-config"],
            "ok status summary config observed recommended_config recommended_yaml setup_checklist "
            "recommendations",
            "Tools are indexed",
        ),
        (
            ["privacy"],
            "ok raw_prompts_logged decision_log_path event_fields context_fields metric_fields notes",
            "Nothing of a message is stored",
        ),
        (
            ["diagnostics"],
            "ok report_version privacy runtime package native_hermes_tool_search config doctor index "
            "decisions",
            '"report_version": 1',
        ),
        (["savings"], "reported estimated misses", "No request with usage"),
        (["learned", "show"], "turns tools", "Nothing is learned"),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_each_command_has_its_json_and_its_table(run, indexed, command, keys, shown):
    assert set(keys.split()) <= run(*command).json.keys()
    assert shown in run(*command, "--table").words


def on_a_terminal(*arguments):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "tool_slimmer", *map(str, arguments)]
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": ""}
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        output = b""
        with open(ours, "rb", buffering=0) as screen, suppress(OSError):
            while chunk := screen.read(65_536):
                output += chunk
    return output.decode()


def test_a_terminal_gets_a_progress_bar_and_a_table_unless_it_asks_for_json(indexed):
    drawn = on_a_terminal("eval", "--prompts", PROMPTS)
    assert "Selecting" in drawn and "Hit rate" in drawn and '"summary"' not in drawn
    assert json.loads(on_a_terminal("--json", "status"))["total_tools_indexed"] == 60


def test_select_is_the_live_pipeline_with_its_profiles_exclusions_and_guards(run, home, indexed):
    home.config.write_text(
        "tool_slimmer:\n  profiles:\n    telegram: {disabled_toolsets: cronjob}\n"
        "    slack: {min_total_tools: 100}\n"
    )
    assert "cronjob" in run("select", *REMINDER.split()).json["selected"]
    assert "cronjob" not in run("select", REMINDER, "--platform", "telegram").json["selected"]
    whole = run("select", REMINDER, "--platform", "slack").json
    assert (whole["reason"], len(whole["selected"])) == ("below_min_total_tools", 60)
    assert "excluded: disabled_toolsets" in run("explain", "hi", "--platform", "telegram", "--table").words
    assert not home.decisions.exists() and not home.database.exists()


def test_eval_counts_hits_leaves_unscored_prompts_out_and_can_gate(run, indexed, tmp_path):
    prompts = tmp_path / "prompts.yaml"
    prompts.write_text(
        f"- {{name: a|b, text: {REMINDER}, expected_any: [cronjob]}}\n"
        "- {text: hello, expected_any: [cronjob, fax]}\n- just text\n"
    )
    report = run("eval", "--prompts", prompts).json
    assert [row["expected_included"] for row in report["rows"]] == [True, False, None]
    assert report["summary"]["hit_rate"] == 0.5 and "fax" in report["warnings"][0]
    assert "| a\\|b | yes |" in run("eval", "--prompts", prompts, "--markdown").out
    assert "below 0.9" in run("eval", "--prompts", prompts, "--min-hit-rate", 0.9, status=1).json["error"]


def test_failures_exit_with_1_and_a_wrong_command_line_with_2(run, home, indexed, tmp_path):
    assert "does not exist" in run("--config", tmp_path / "typo.yaml", "status", status=1).err
    assert "does not exist" in run("--config", "~.hermes/config.yaml", "status", status=1).err
    assert "not a backup" in run("advisor", "--rollback", "~.hermes/x.yaml", status=1).err
    assert "mode must be one of" in run("select", "x", "--mode", "hybird", status=1).json["error"]
    assert "no profile" in run("status", "--profile", "work", status=1).err
    assert "whole number" in run("index", "show", "--top", "-1", status=2).err
    home.config.write_text("tool_slimmer:\n  top_k: many\n")
    for command in ("status", "advisor", "privacy", "recommend-config"):
        assert "config.yaml: top_k" in run(command, status=1).err


def test_another_config_is_the_one_that_every_command_reads(run, indexed, tmp_path):
    other = tmp_path / "other.yaml"
    other.write_text("mode: keyword\ntop_k: 2\n")
    assert run("--config", other, "advisor").json["config"]["top_k"] == 2
    assert run("status", "--config", other).json["mode"] == "keyword"
    assert yaml.safe_load(run("--config", other, "recommend-config").out)["tool_slimmer"]["top_k"] == 8


def test_no_command_prints_a_control_character(run, home, tmp_path, caplog, monkeypatch):
    controls = "\x1b\x07\x7f\x9b\r\u202e"
    name = f"[red]rain{controls}[2J"
    tools, prompts = tmp_path / "tools.json", tmp_path / "prompts.json"
    tools.write_text(json.dumps([{"name": name, "description": "rain", "toolset": name}]))
    prompts.write_text(json.dumps([{"name": name, "text": "rain", "expected_any": [name, f"{name}2"]}]))
    settings = {name: 1, "always_include": [name], "disabled_tools": [f"{name}3"]}
    home.config.write_text(yaml.safe_dump({"tool_slimmer": settings, "mcp_servers": {name: {}}}))
    commands = [
        ["index", "rebuild", "--schemas", tools],
        *([command] for command in ("status", "privacy", "advisor", "recommend-config")),
        *([command, name] for command in ("select", "explain")),
        *([command, "--prompts", prompts] for command in ("eval", "benchmark")),
        ["eval", "--prompts", prompts, "--markdown"],
        ["advisor", "--apply", "--dry-run"],
        ["doctor", "--quick"],
        ["index", "show"],
    ]
    ran = [run(*command, form) for command in commands for form in ("--json", "--table")]
    assert "[red]rain" in ran[-1].out
    (aliases := tmp_path / f"{name}.yaml").write_text("[")
    monkeypatch.setenv("TOOL_SLIMMER_ALIASES", str(aliases))
    ran += [run("select", "rain"), run("status", name, status=2), run("--config", name, "status", status=1)]
    assert "[red]rain" in caplog.text and "[red]rain" in chat.mcp()
    printed = "".join([*(each.out + each.err for each in ran), *caplog.messages, chat.mcp()])
    assert not set(controls) & set(printed)


def test_names_stay_text_in_markdown(run, tmp_path):
    names = ["fix __init__ and <div>", "![x](y.png)", "a\\|b `c` *d* ~~e~~ &amp; \\", "_a_b_ <http://x.y>"]
    tools, prompts = tmp_path / "tools.json", tmp_path / "prompts.json"
    tools.write_text(json.dumps([{"name": "__rain__", "description": "rain"}]))
    prompts.write_text(json.dumps([{"name": name, "text": "rain", "expected_any": [name]} for name in names]))
    report = run("eval", "--prompts", prompts, "--schemas", tools, "--markdown").out
    blocks = MarkdownIt().enable(["table", "strikethrough"]).parse(report)
    spans = [span for block in blocks for span in block.children or ()]
    assert {span.type for span in spans} == {"text"}
    warnings = [f"Warning: the expected tool {name} is not in the catalog" for name in names]
    assert {*names, *warnings, "__rain__"} <= {span.content for span in spans}


def test_advice_is_applied_without_loss_and_rolled_back(run, home):
    before = "# Mine.\ntool_slimmer:\n  mode: keyword  # on purpose\n  top_k: 2\n  always_include: [memory]\n"
    home.config.write_text(before)
    for session in "abcd":
        metrics = {"missed": ["cronjob"], "called": ["cronjob"]}
        log.append(
            home.decisions, {"timestamp": time.time(), "context": {"session_id": session}, "metrics": metrics}
        )
    assert "+  top_k: 8" in run("advisor", "--apply", "--dry-run", "--table").out
    assert home.config.read_text() == before

    done = run("advisor", "--apply").json
    assert {"low_top_k", "pin_missed_tools"} <= {item["id"] for item in done["advisor"]["recommendations"]}
    after = home.config.read_text()
    assert "# Mine." in after and "mode: keyword  # on purpose" in after
    assert yaml.safe_load(after) == {
        "tool_slimmer": {"mode": "keyword", "top_k": 8, "always_include": ["memory", "cronjob"]},
        "plugins": {"enabled": ["tool-slimmer"]},
    }
    assert "needs no change" in run("advisor", "--apply", "--table").out
    assert "Restored" in run("advisor", "--rollback", done["apply"]["backup_path"], "--table").out
    assert home.config.read_text() == before
    assert "not a backup" in run("advisor", "--rollback", TOOLS, status=1).err


@pytest.mark.parametrize("command", [["advisor", "--apply"], ["setup", "--yes"], ["uninstall", "--yes"]])
def test_broken_yaml_is_never_written_over(run, home, command):
    home.config.write_text(broken := "model: x\ntool_slimmer: [\n")
    assert "config.yaml, line" in run(*command, status=1).err
    assert home.config.read_text() == broken


@pytest.mark.parametrize(
    ("config", "disclosure", "words"),
    [
        ("tool_slimmer: {learning: {words: true}}", "learning.words", "words of your messages"),
        ("tool_slimmer: {profiles: {cron: {mode: router}}}", "router", "(Profiles: cron.)"),
        (
            "agent: {tool_search: {enabled: true}}",
            "anthropic_tool_search",
            "the queries that the model writes",
        ),
        (
            "tool_slimmer: {mode: semantic, semantic: {base_url: 'https://me:SECRET@vectors.example/v1'}}",
            "semantic.base_url",
            "sent to vectors.example",
        ),
    ],
)
def test_privacy_names_each_opt_in_that_applies(run, home, config, disclosure, words):
    home.config.write_text(config)
    assert [each["id"] for each in run("privacy").json["disclosures"]] == [disclosure]
    assert words in run("privacy", "--table").words
    assert "SECRET" not in run("privacy").out + run("diagnostics").out


def test_replay_before_any_chat_says_that_there_is_nothing_to_replay(run, home, indexed):
    sqlite3.connect(home.root / "state.db").close()
    assert run("replay").json["conversations"] == 0
