"""Each way to install, from a git repository of the working tree into a Python that lacks Tool Slimmer."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from unittest.mock import Mock

import pytest
import tomllib
import yaml
from harness import Call, compiled
from harness.install import REPOSITORY
from harness.programs import git
from harness.slimmer import BARE_HEAD, BRIDGE, TODO

from tool_slimmer import __version__
from tool_slimmer.hermes import register
from tool_slimmer.packages import WASMTIME

SITE = Path(sysconfig.get_path("purelib"))
UV = Path(sys.executable).with_name("uv")


def borrow(python, wanted):
    """Give `python` this one's packages, as links, and without the records by which they are uninstalled."""
    site = next(python.parents[1].glob("lib/*/site-packages"))
    for entry in SITE.iterdir():
        if not wanted(entry.name.lower()):
            continue
        # The bytecode of Hermes's largest modules is copied, so that what is written there stays there.
        if entry.suffix == ".dist-info" or entry.name == "__pycache__":
            shutil.copytree(entry, site / entry.name, ignore=shutil.ignore_patterns("RECORD"))
        else:
            (site / entry.name).symlink_to(entry)


def new_python(folder, without=()):
    """A virtual environment without pip, as Hermes's installer makes one."""
    venv.create(folder, symlinks=True)
    python = folder / "bin" / "python"
    borrow(python, lambda name: "tool_slimmer" not in name and not name.startswith(("pip", *without)))
    launcher = python.with_name("hermes")
    launcher.write_text(f"#!{python}\nfrom hermes_cli.main import main\nmain()\n")
    launcher.chmod(0o755)
    return python


@pytest.fixture
def offline(tmp_path):
    """No installer reaches for an index, and uninstalling clears no shared cache."""
    switches = dict.fromkeys(("UV_OFFLINE", "UV_NO_BUILD_ISOLATION", "PIP_NO_INDEX"), "1")
    return {**switches, "TOOL_SLIMMER_CACHE": str(tmp_path / "cache")}


@pytest.fixture
def bare_hermes(make_hermes, offline, tmp_path):
    """Makes a Hermes that has never heard of Tool Slimmer, with uv where Hermes's installer leaves it."""

    def make(without=()):
        hermes = make_hermes(install=new_python(tmp_path / "venv", without), plugins=[], env=offline)
        (tools := Path(hermes.env["HOME"]) / ".local" / "bin").mkdir(parents=True)
        (tools / "uv").symlink_to(UV)
        return hermes

    return make


def call(*command, env, status=0):
    ended = subprocess.run(
        list(map(str, command)), env=env, cwd="/", input="", capture_output=True, text=True
    )
    assert ended.returncode == status, ended.stdout + ended.stderr
    return ended.stdout + ended.stderr


def tools_sent(hermes):
    return set(hermes.chat("hello", "Hello.").requests[0].tool_names)


def add_older_package(python):
    site, script = (
        next(python.parents[1].glob("lib/*/site-packages")),
        python.with_name("hermes-tool-slimmer"),
    )
    (record := site / "hermes_tool_slimmer-0.6.0.dist-info").mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: hermes-tool-slimmer\nVersion: 0.6.0\n")
    (record / "entry_points.txt").write_text("[hermes_agent.plugins]\ntool-slimmer = hermes_tool_slimmer\n")
    (module := site / "hermes_tool_slimmer.py").write_text("def register(ctx): pass\n")
    script.write_text("")
    owned = (script, module, *record.iterdir(), record / "RECORD")
    (record / "RECORD").write_text("".join(f"{os.path.relpath(path, site)},,\n" for path in owned))
    return module


def test_make_install_replaces_the_older_package_and_make_uninstall_undoes_it(bare_hermes, repository):
    hermes = bare_hermes()
    python, config = hermes.install.python, hermes.config
    older = add_older_package(python)
    make = ("make", "-C", repository, f"PYTHON={os.path.realpath(python)}")

    assert "Would: Enable the plugin" in call(*make, "install", "ARGS=--dry-run", env=hermes.env)
    assert not python.with_name("tool-slimmer").exists() and hermes.config == config

    said = call(*make, "install", "ARGS=--yes", env=hermes.env)
    assert "a test request through Hermes went from" in said and "0 warnings" in said
    assert not older.exists()
    assert __version__ in hermes.run("--version", program="hermes-tool-slimmer").stdout
    assert tools_sent(hermes) == {*BARE_HEAD, *BRIDGE}

    call(*make, "uninstall", env=hermes.env)
    assert hermes.config == config and not list((hermes.home / "plugins").iterdir())
    assert not python.with_name("tool-slimmer").exists()


def test_pip_installs_from_a_git_url(bare_hermes, repository):
    hermes = bare_hermes()
    pip = (sys.executable, "-m", "pip", "--python", hermes.install.python)
    call(
        *pip, "install", "--no-build-isolation", "--no-compile", f"git+{repository.as_uri()}", env=hermes.env
    )
    checks = json.loads(hermes.run("setup", program="tool-slimmer").stdout)["doctor"]["checks"]
    assert {check["status"] for check in checks.values()} == {"pass"}
    assert checks["component"]["detail"]["path"].startswith(str(hermes.install.python.parents[1]))


def test_the_wheel_works_without_hermes(hermes, repository, offline, tmp_path):
    python, env = new_python(tmp_path / "venv", without=("hermes",)), hermes.env | offline
    compiled.share(python, env["TOOL_SLIMMER_CACHE"])
    call(UV, "build", "--python", python, "--out-dir", tmp_path, repository, env=env)
    call(UV, "pip", "install", "--python", python, *tmp_path.glob("*.whl"), env=env)
    program, tools = python.with_name("tool-slimmer"), repository / "examples" / "tools.yaml"
    assert (
        "cronjob"
        in json.loads(call(program, "select", "remind me at 7", "--schemas", tools, env=env))["selected"]
    )
    assert "give --schemas" in call(program, "select", "remind me at 7", env=env, status=1)
    assert "Hermes is not installed" in call(program, "setup", env=env)
    laid = hermes.home / "plugins" / "tool-slimmer" / "dashboard"
    manifest = json.loads((laid / "manifest.json").read_text())
    assert all((laid / manifest[part]).is_file() for part in ("entry", "css", "api"))


def test_hermes_installs_and_updates_it_from_git(bare_hermes, repository, tmp_path):
    hermes = bare_hermes(without=("filelock", "wasmtime"))
    origin, python = tmp_path / "origin", hermes.install.python
    git(tmp_path, "clone", repository, origin)
    said = hermes.run("plugins", "install", origin.as_uri(), "--enable").output
    assert "hermes tool-slimmer setup" in said

    uv = Path(hermes.env["HOME"]) / ".local" / "bin" / "uv"
    command = f"{uv} pip install --python {python} 'filelock>=3.12' '{WASMTIME}'"
    failed = hermes.run("tool-slimmer", "doctor", check=False)
    assert failed.returncode == 1 and command in json.loads(failed.stdout)["checks"]["component"]["message"]
    assert "cronjob" in tools_sent(hermes) and command in hermes.log
    hermes.configure({"tool_slimmer.disabled_tools": ["cronjob"]})
    turn = hermes.chat("hello", [Call("cronjob", {"action": "list"}), Call(TODO, {})], "Hello.")
    refused, ran = turn.requests[1].results
    assert "cronjob" not in turn.requests[0].tool_names
    assert "switched off" in refused.text and '"todos"' in ran.text

    borrow(python, lambda name: name.startswith(("filelock", "wasmtime")))
    package = origin / "host-python" / "tool_slimmer" / "__init__.py"
    package.write_text(package.read_text().replace(__version__, "99.0"))
    git(origin, "commit", "--all", "--message", "A later release")
    hermes.run("plugins", "update", "tool-slimmer")
    report = json.loads(hermes.run("tool-slimmer", "diagnostics").stdout)
    assert report["package"]["version"] == "99.0"
    assert report["doctor"]["checks"]["dashboard"]["status"] == "pass"
    assert report["doctor"]["checks"]["core_selector_hook"]["status"] == "pass"

    source = """
        from fastapi.testclient import TestClient
        from hermes_cli import web_server
        headers = {"X-Hermes-Session-Token": web_server._SESSION_TOKEN}
        client = TestClient(web_server.app, "http://127.0.0.1", headers=headers)
        for path in ("/dashboard-plugins/tool-slimmer/dist/index.js", "/api/plugins/tool-slimmer/status"):
            client.get(path).raise_for_status()
    """
    hermes.run("-c", f"if True:{source}", program="python")


def test_the_manifest_agrees_with_the_package():
    manifest = yaml.safe_load((REPOSITORY / "plugin.yaml").read_text())
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())
    assert manifest["version"] == __version__
    assert manifest["python_dependencies"] == project["project"]["dependencies"]
    assert WASMTIME in manifest["python_dependencies"]
    assert "dependency-groups" not in project, "Hermes would lock them together with its own"

    register(context := Mock())
    assert manifest["provides_tools"] == [each.kwargs["name"] for each in context.register_tool.mock_calls]
    assert {*manifest["provides_hooks"]} == {each.args[0] for each in context.register_hook.mock_calls}
    assert manifest["provides_middleware"] == [
        each.args[0] for each in context.register_middleware.mock_calls
    ]
