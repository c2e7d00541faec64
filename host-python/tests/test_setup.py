"""`setup` and `uninstall` in a Hermes home, and the search for Hermes's Python."""

import sys
from functools import partial
from pathlib import Path

import pytest
import yaml

from tool_slimmer import InputError
from tool_slimmer.cli import terminal
from tool_slimmer.install import tab, uninstall
from tool_slimmer.install.launcher import Hermes, find_hermes
from tool_slimmer.reports import doctor

CONFIG = "# Mine.\nplugins:\n  enabled:\n    - other  # needed\n    - mcp-manager\n"


@pytest.fixture(autouse=True)
def quick_doctor(monkeypatch):
    """tests/e2e/test_install.py has setup send its request through Hermes."""
    monkeypatch.setattr(doctor, "doctor", partial(doctor.doctor, prove=False))


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """What `--purge` clears, in place of the cache that the other tests share."""
    monkeypatch.setattr(uninstall, "cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


def files_in(root):
    return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def statuses(ran):
    return [step["status"] for step in ran.json["steps"]]


@pytest.fixture
def with_older_plugins(home):
    home.config.write_text(CONFIG)
    for folder, name in (("tool-slimmer", "tool-slimmer"), ("any-name", "mcp-manager"), ("other", "other")):
        (home.plugins / folder).mkdir(parents=True)
        (home.plugins / folder / "plugin.yaml").write_text(f"name: {name}\n")
    return files_in(home.plugins)


def test_a_dry_run_touches_nothing(run, home, with_older_plugins):
    before = files_in(home.root)
    assert statuses(run("setup", "--dry-run", "--yes")) == ["planned"] * 4
    assert files_in(home.root) == before


def test_setup_can_run_twice_and_uninstall_undoes_it(run, home, with_older_plugins, cache):
    first = run("setup", "--yes")
    assert statuses(first) == ["done"] * 4
    assert {check["status"] for check in first.json["doctor"]["checks"].values()} == {"pass"}
    assert home.config.read_text() == CONFIG.replace("mcp-manager", "tool-slimmer")
    assert (home.plugins / "tool-slimmer/dashboard/manifest.json").exists()
    assert not (home.plugins / "any-name").exists()
    settled = files_in(home.root)
    assert "Already set up" in run("setup", "--table").out
    assert files_in(home.root) == settled

    run("uninstall", "--yes", "--purge")
    assert (home.config.read_text(), files_in(home.plugins)) == (CONFIG, with_older_plugins)
    assert not home.folder.exists()
    assert "Nothing to undo" in run("uninstall", "--table").out


def test_older_plugins_go_only_with_consent(run, home, with_older_plugins, monkeypatch):
    unasked = run("setup")
    assert statuses(unasked) == ["declined", "declined", "done", "left"]
    assert unasked.json["doctor"]["checks"]["older_plugins"]["status"] == "warn"
    assert files_in(home.plugins) == with_older_plugins
    monkeypatch.setattr(terminal, "confirm", lambda question: "any-name" in question)
    assert statuses(run("setup")) == ["done", "declined", "left"]


def test_purge_never_deletes_an_older_plugin_that_was_not_put_back(run, home, with_older_plugins, cache):
    run("setup", "--yes")
    (home.plugins / "any-name").mkdir()
    assert "is taken" in run("uninstall", "--yes", "--purge", status=1).out
    assert list(home.backups.glob("any-name-*/plugin.yaml"))


def test_an_older_plugin_of_our_name_is_enabled_again_and_stays_so(run, home, with_older_plugins):
    home.config.write_text("plugins:\n  enabled: [tool-slimmer]\n")
    run("setup", "--yes")
    for _ in range(2):
        assert "uninstall --package" in run("uninstall", "--yes").json["steps"][-1]["step"]
        assert yaml.safe_load(home.config.read_text())["plugins"]["enabled"] == ["tool-slimmer"]
    assert files_in(home.plugins) == with_older_plugins


def test_purge_clears_the_cache_but_not_the_users_files_in_it(run, cache):
    for name in ("compiled/a.cwasm", "vectors/b.db", "mine/notes.txt"):
        (cache / name).parent.mkdir(parents=True)
        (cache / name).write_text("")
    run("uninstall", "--yes")
    run("uninstall", "--yes", "--purge", "--dry-run")
    assert len(files_in(cache)) == 3
    run("uninstall", "--yes", "--purge")
    assert list(files_in(cache)) == ["mine/notes.txt"]


def test_an_outdated_tab_is_noticed_and_replaced(run, home):
    run("setup")
    laid = home.plugins / "tool-slimmer" / "dashboard"
    (laid / "manifest.json").write_text("{}")
    (laid / "leftover.js").write_text("")
    assert not tab.is_current(home)
    assert statuses(run("setup")) == ["done"]
    assert tab.is_current(home) and not (laid / "leftover.js").exists()


def test_a_clone_without_links_gets_the_tab_beside_it(run, home):
    (home.plugins / "tool-slimmer/host-python/tool_slimmer").mkdir(parents=True)
    (home.plugins / "tool-slimmer/dashboard").write_text("host-python/tool_slimmer/dashboard/plugin")
    run("setup")
    assert (home.plugins / "tool-slimmer-tab/dashboard/manifest.json").exists()


def test_the_active_profile_is_set_up_and_the_others_are_named(run, home, monkeypatch):
    for name in ("work", "play"):
        (home.root / "profiles" / name).mkdir(parents=True)
    (home.root / "active_profile").write_text("work\n")
    assert run("setup").json["other_profiles"] == ["default", "play"]
    assert run("--profile", "play", "setup").json["other_profiles"] == ["default"]
    written = yaml.safe_load((home.root / "profiles/work/config.yaml").read_text())
    assert written == {"plugins": {"enabled": ["tool-slimmer"]}} and not home.config.exists()


@pytest.mark.parametrize(
    ("script", "profile"),
    [
        ("#!{python}\nimport sys", ""),
        ("#!/bin/sh\n'''exec' '{python}' \"$0\" \"$@\"\n' '''", ""),
        ('#!/usr/bin/env bash\nunset PYTHONPATH\nexec "{hermes}" "$@"', ""),
        ('#!/bin/sh\nexec {hermes} -p work "$@"', "work"),
    ],
)
def test_hermes_is_followed_through_links_and_wrappers(tmp_path, monkeypatch, script, profile):
    wrapper = tmp_path / "wrapper"
    wrapper.write_text(script.format(python=sys.executable, hermes=Path(sys.executable).with_name("hermes")))
    wrapper.chmod(0o755)
    (tmp_path / "hermes").symlink_to(wrapper)
    monkeypatch.setenv("HERMES_BIN", str(tmp_path / "hermes"))
    found = find_hermes()
    assert found == Hermes(found.python, profile) and Path(found.python).parent == Path(sys.executable).parent


def test_a_wrong_hermes_bin_is_not_passed_over(tmp_path, monkeypatch):
    monkeypatch.setenv("HERMES_BIN", str(tmp_path / "nothing"))
    with pytest.raises(InputError, match="HERMES_BIN is"):
        find_hermes()
