"""A config means to us what it means to Hermes, and no setting in it is passed over in silence."""

import json
import os
import re
import shlex
import subprocess

import pytest
import yaml
from harness import Provider

from tool_slimmer import InputError, resolve_settings
from tool_slimmer.live.runtime import Runtime
from tool_slimmer.reports import tuning
from tool_slimmer.rewriting.policy import Policy
from tool_slimmer.storage.config import read_settings
from tool_slimmer.storage.config.changes import prefer_tool, set_keys
from tool_slimmer.storage.config.editing import edit
from tool_slimmer.storage.config.section import KEYS
from tool_slimmer.storage.config.switches import Switch

SECRET = "sk-0123456789abcdef"


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path):
    """The commands export variables, which must not outlast a test."""
    before = dict(os.environ)
    monkeypatch.setenv("HERMES_MANAGED_DIR", str(tmp_path / "managed"))
    yield
    for name in os.environ.keys() - before.keys():
        del os.environ[name]


def write(home, section, variables=""):
    home.config.write_text(f"tool_slimmer:\n  {section}\n")
    (home.root / ".env").write_text(variables)


def settings(home, platform=""):
    return resolve_settings(read_settings(home), platform).settings


def test_variables_come_from_the_profiles_file_and_then_the_shell(home, monkeypatch):
    monkeypatch.setenv("ONE", "stale")
    monkeypatch.setenv("TWO", "patch, memory")
    section = 'disabled_tools: ["${ONE}", "${env:TWO}", "web_${PART}", "${UNSET}", $ONE]\n  top_k: ${COUNT}'
    write(home, section, "export ONE='terminal' # why\nPART=search\nCOUNT=3\n")
    expected = ["terminal", "patch", "memory", "web_search", "${UNSET}", "$ONE"]
    assert set(Policy.read(read_settings(home)).settings["disabled_tools"]) == set(expected)
    assert set(settings(home)["disabled_tools"]) == set(expected)
    assert settings(home)["top_k"] == 3


def test_doctor_names_a_variable_that_is_not_set(home, run):
    write(home, 'disabled_tools: ["${UNSET}"]')
    assert "UNSET is not set" in run("doctor", "--quick").json["checks"]["config"]["message"]


def test_a_running_plugin_follows_a_variable(home, monkeypatch):
    home.config.write_text("mcp_servers: {a: {}, b: {}}\nagent:\n  disabled_toolsets:\n  - ${OFF}\n")
    runtime = Runtime(home)
    assert not runtime.configured().off
    monkeypatch.setenv("OFF", "mcp-a")
    assert runtime.configured().off == {"a"}
    (home.root / ".env").write_text("OFF=mcp-b")
    assert runtime.configured().off == {"b"}


def test_an_administrators_config_and_variables_hold(home, tmp_path):
    write(home, "top_k: 2\n  disabled_tools: [patch]", "BLOCKED=nothing")
    (managed := tmp_path / "managed").mkdir()
    (managed / "config.yaml").write_text('tool_slimmer: {top_k: 4, disabled_tools: ["${BLOCKED}"]}')
    (managed / ".env").write_text("BLOCKED=terminal")
    assert (settings(home)["top_k"], settings(home)["disabled_tools"]) == (4, ["patch", "terminal"])


def test_edits_keep_each_reference_and_write_no_value(home):
    section = 'top_k: ${COUNT}\n  always_include: ["${PINS}"]\n  disabled_tools: ${BLOCKED}'
    write(home, section, "COUNT=3\nPINS=todo,memory\nBLOCKED=terminal\n")
    edit(home, set_keys({"top_k": 3, "always_include": ["todo", "memory", "patch"]}))
    edit(home, prefer_tool("clarify", "always_include", "slack"))
    tuning.set_standing(home, "cronjob", "excluded")
    assert yaml.safe_load(home.config.read_text())["tool_slimmer"] == {
        "top_k": "${COUNT}",
        "always_include": ["${PINS}", "patch"],
        "disabled_tools": ["${BLOCKED}", "cronjob"],
        "profiles": {"slack": {"always_include": ["${PINS}", "patch", "clarify"]}},
    }
    with pytest.raises(InputError, match=r"\$\{PINS\}; change that variable"):
        tuning.set_standing(home, "todo", "ranked")


def test_a_server_that_a_variable_names_can_be_switched_on(home):
    write(home, 'disabled_servers: ["${ONE}", "${TWO}", "${NONE}"]', "ONE=a\nTWO=b\nNONE=\n")
    edit(home, Switch(True, "a").apply)
    assert yaml.safe_load(home.config.read_text())["tool_slimmer"]["disabled_servers"] == [
        "${TWO}",
        "${NONE}",
    ]


def test_an_endpoint_gets_its_variables_and_no_report_or_file_does(home, run, tmp_path, monkeypatch):
    monkeypatch.setenv("TOOL_SLIMMER_CACHE", str(tmp_path / "cache"))
    (tools := tmp_path / "tools.json").write_text(json.dumps([{"name": "send_mail", "description": "Mail"}]))
    section = 'mode: semantic\n  semantic: {base_url: "${URL}", api_key_env: "${MY_KEY}"}'
    with Provider() as provider:
        variables = f"URL={provider.url}/{SECRET}/v1\nMY_KEY={SECRET}\n"
        write(home, section + '\n  disabled_tools: ["${MY_KEY}"]', variables)
        ran = [run("select", "mail", "--schemas", tools), run("advisor", "--apply")]
        assert provider.embedding_requests
    ran += [run(command) for command in ("status", "privacy", "recommend-config")]
    write(home, "top_k: ${MY_KEY}", variables)
    ran.append(run("status", status=1))
    assert SECRET not in "".join(each.out + each.err for each in ran)
    files = (path for path in home.root.rglob("*") if path.is_file())
    assert [path.name for path in files if SECRET.encode() in path.read_bytes()] == [".env"]


def test_the_known_keys_are_the_components():
    assert KEYS - {"always_exclude", "profiles"} == resolve_settings({}).settings.keys() - {"profiles"}


@pytest.mark.parametrize(
    "text",
    [
        "disabled_tools: [drop]",
        "Always-Exclude: drop\ntop_k: 2",
        "profiles: {default: {disabled_tools: [drop]}}",
        "Tool-Slimmer: {disabled_tools: [drop]}",
        "base: &b {disabled_tools: [drop]}\ntool_slimmer: {<<: *b}",
    ],
)
def test_a_file_of_settings_needs_no_section(run, tmp_path, text):
    (path := tmp_path / "mine.yaml").write_text(text)
    assert run("status", "--config", path).json["config"]["disabled_tools"] == ["drop"]


@pytest.mark.parametrize("command", [["status"], ["select", "x"], ["proxy", "--upstream", "not a URL"]])
@pytest.mark.parametrize(
    ("text", "cure"),
    [
        ("tool_slimer: {disabled_tools: [drop]}", "did you mean tool_slimmer"),
        ("top_k: 2\ntoolSlimmer: {disabled_tools: [drop]}", "did you mean tool_slimmer"),
        ("tool_slimmer: {top_k: 2}\ntool-slimmer: {disabled_tools: [drop]}", "merge the two"),
        ("tool_slimmer: {top_k: 2}\ndisabled_tools: [drop]", "move it under"),
        ("model: m\ntop_k: 2", "move it under"),
        ("plugins: {tool_slimmer: {top_k: 2}}", "plugins.tool_slimmer is ignored"),
        ("settings: {disabled_tools: [drop]}", "settings.disabled_tools is ignored"),
        ("disable_tools: [drop]", "none of its keys is a setting"),
    ],
)
def test_a_file_with_misplaced_settings_is_refused(run, tmp_path, command, text, cure):
    (path := tmp_path / "mine.yaml").write_text(text)
    assert cure in run(*command, "--config", path, status=1).err


def test_an_exclusion_beside_the_section_of_hermess_config_holds(home, caplog):
    home.config.write_text("model: m\ntool_slimmer:\n  disabled_tools: [a]\ndisabled_tools: [b]\n")
    assert settings(home)["disabled_tools"] == ["a", "b"]
    assert "move it under" in caplog.text


def test_the_command_that_a_message_names_works_before_the_plugin_is_enabled(home, run, monkeypatch):
    (work := home.root / "profiles" / "work").mkdir(parents=True)
    # Hermes passes over a name that is not in a list.
    (work / "config.yaml").write_text("plugins: {enabled: tool-slimmer}")
    monkeypatch.setenv("PATH", os.defpath)
    message = run("doctor", "--quick", "--profile", "work").json["checks"]["plugin_enabled"]["message"]
    command = [*shlex.split(re.search("`(.*)`", message)[1]), "--dry-run"]
    ran = subprocess.run(command, env={**os.environ, "HERMES_HOME": str(home.root)}, capture_output=True)
    assert f"Enable the plugin in {work}" in ran.stdout.decode()
