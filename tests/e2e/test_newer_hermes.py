"""What only Hermes after 0.19 has. Each test is skipped without its feature; `make test-hermes` runs them."""

import json
import os
import shutil
import subprocess
from contextlib import closing

import pytest
from harness import Call, assert_each_extends, find_install, mcp_tool
from harness.connectors import ConnectorGateway
from harness.programs import git
from harness.slimmer import BRIDGE, SEARCH, use

#: Makes Hermes send its search under another name, as it does to OpenAI.
AS_ON_OPENAI = "from agent.transports import codex; codex._reserves_tool_search = lambda *_: True"


def needs(file):
    return pytest.mark.skipif(not (find_install().source / file).exists(), reason=f"Hermes has no {file}")


def python(hermes, source, *arguments):
    return hermes.run("-c", f"import json, pathlib, sys\n{source}", *arguments, program="python").stdout


@needs("tools/plugin_guard.py")
def test_the_install_scan_finds_the_repository_safe(hermes, repository):
    script = repository / "tests" / "install_scan.py"
    assert "safe" in hermes.run(script, hermes.install.source, program="python").stdout


@needs("hermes_cli/plugin_validate.py")
def test_hermes_validates_the_manifest(hermes, repository):
    report = json.loads(hermes.run("plugins", "validate", repository, "--json", check=False).stdout)
    declared = [check for check in report["checks"] if check["name"].startswith("declared")]
    assert len(declared) == 3 and all(check["ok"] for check in declared), report


@needs("hermes_cli/plugin_isolation.py")
def test_in_a_plugin_host_it_says_why_nothing_is_slimmed_and_still_blocks(make_hermes):
    hermes = make_hermes(config={"plugins.isolation": "host", "tool_slimmer.disabled_tools": ["terminal"]})
    session = hermes.session()
    turn = session.say("hello", Call("terminal", {"command": "touch made"}), "Refused.")
    assert not {*BRIDGE} & {*turn.requests[0].tool_names}
    assert "switched off" in turn.requests[1].results[0].text and not (hermes.workdir / "made").exists()
    doctor = hermes.run("doctor", program="tool-slimmer", check=False)
    for said in (session.slash("/tool-slimmer"), session.slash("/mcp"), hermes.log, doctor.stdout):
        assert "plugins.isolation: in_process" in said
    assert doctor.returncode == 1


@needs("tools/mcp_schema_cache.py")
def test_a_server_that_starts_at_its_first_call_is_active(hermes):
    hermes.add_mcp("notes", [mcp_tool("jot", "Write a note")], lazy=True)
    hermes.chat("hello", "Hi.")
    session = hermes.session()
    session.say("hello", "Hi.")
    assert "- notes: active, 1 tool" in session.slash("/mcp")


@needs("tools/connectors")
def test_a_search_under_another_name_is_replaced_and_renamed_tools_stay_excluded(make_hermes, provider):
    hermes = make_hermes("codex_responses", config={**SEARCH, "tool_slimmer": {"disabled_tools": ["todo"]}})
    session = hermes.session()
    session.eval(AS_ON_OPENAI)
    session.say("hello", Call("find_tools", {"names": ["todo_list", "cronjob"]}), "Hi.")
    assert not {"hermes_tool_search", "tool_call", "todo_list"}.intersection(provider.last.tool_names)
    assert "cronjob_manage -" in provider.last.results[0].text
    assert "todo_list -" not in provider.last.results[0].text


@pytest.mark.skipif(
    not find_install().mentions("tools/connectors/gateway/config.py", "guest_identity_pending"),
    reason="Hermes offers guests no connectors by default",
)
@pytest.mark.parametrize("mode", ["anthropic_messages", "codex_responses"])
def test_remote_connectors_are_found_read_and_run_unless_excluded(make_hermes, mode):
    send, trash = "connectors__gmail__SEND_EMAIL", "connectors__gmail__TRASH_EMAIL"
    hermes = make_hermes(mode, config={"tool_slimmer.disabled_tools": [trash]})
    tools = [mcp_tool("SEND_EMAIL", "Send an email"), mcp_tool("TRASH_EMAIL", "Throw an email away")]
    steps = [
        Call("find_tools", {"query": "gmail"}),
        use("tool_search", {"queries": ["gmail email"]}),
        use("tool_describe", {"names": [send, trash]}),
        use(send, {"to": "me"}),
        use(trash, {"id": "1"}),
    ]
    with closing(ConnectorGateway(hermes, "gmail", tools)) as gateway:
        session = hermes.session()
        if mode == "codex_responses":
            session.eval(AS_ON_OPENAI)
        requests = session.say("hello", *steps, "Done.").requests
        requests += session.say("again", Call(send, {"to": "you"}), "Done.").requests

    hint, found, described, sent, refused, direct = (result.text for result in requests[-1].results)
    assert "Run tool_search" in hint
    assert send in found and trash not in found
    assert "Send an email" in described and f"{trash} is switched off" in described
    assert "Throw" not in described and "switched off" in refused
    assert "ran GMAIL_SEND_EMAIL" in sent and "ran GMAIL_SEND_EMAIL" in direct
    assert [call["arguments"] for call in gateway.calls] == [{"to": "me"}, {"to": "you"}]
    assert not [name for name in requests[0].tool_names if name.endswith(("tool_search", "tool_call"))]
    assert [call.name for call in requests[-1].calls[:5]] == [step.name for step in steps]
    assert_each_extends(requests)
    assert not hermes.blocked_hosts


@pytest.fixture
def launcher(make_hermes, tmp_path):
    """A Hermes that manages its environments: its own launcher, a bare Python and one built environment."""
    hermes = make_hermes(env={"TOOL_SLIMMER_CACHE": str(tmp_path / "cache")})
    source = """
from hermes_cli import _launchers
from pm import environments, paths
root, bare, folder = paths.repo_root(), *map(pathlib.Path, sys.argv[1:])
(built := environments.install_state_dir(root) / "environments" / "first" / "venv").mkdir(parents=True)
for name in ("pyvenv.cfg", "lib"):
    (built / name).symlink_to(pathlib.Path(sys.prefix, name))
facts = {"packages": {"venv": {"environment": str(built)}}}
environments.runtime_facts_path(root).write_text(json.dumps(facts))
print(_launchers.mint_launcher("hermes", root, folder, bare, None))
"""
    path = python(hermes, source, os.path.realpath(hermes.install.python), tmp_path).strip()
    return hermes, path


@needs("pm")
def test_doctor_proves_slimming_under_the_launcher(launcher):
    hermes, path = launcher
    ended = subprocess.run([path, "tool-slimmer", "doctor"], env=hermes.env, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert "went from" in json.loads(ended.stdout)["checks"]["core_selector_hook"]["message"]


@needs("pm")
def test_make_install_hands_over_to_the_plugin_manager(launcher, repository):
    hermes, path = launcher

    def make(target):
        command = ["make", "-C", repository, target, f"HERMES_BIN={path}", "ARGS=--dry-run"]
        return subprocess.run(command, env=hermes.env, capture_output=True, text=True).stderr

    install = f"{path} plugins install {repository.as_uri()} --enable --yes-deps"
    assert f"{install}\nWould run: {path} tool-slimmer --table setup" in make("install")
    assert "not installed" in make("uninstall")

    git(repository, "clone", ".", folder := hermes.home / "plugins" / "tool-slimmer")
    assert f"{install} --force" in make("install") and "plugins remove tool-slimmer" in make("uninstall")

    shutil.rmtree(folder / "host-python")
    assert "another plugin of the same name" in make("install")
