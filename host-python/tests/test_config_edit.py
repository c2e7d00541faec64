"""Edits of config.yaml change what was asked, and nothing else."""

import codecs
import errno
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml

from tool_slimmer import InputError, SettingsError, resolve_settings
from tool_slimmer.storage.config import editing as config_edit
from tool_slimmer.storage.config import read_config, read_settings
from tool_slimmer.storage.config.changes import prefer_tool, set_keys, switch_plugin
from tool_slimmer.storage.config.editing import UnknownBackupError, backups, edit, rollback
from tool_slimmer.storage.home import Home

PINS = ["terminal", "read_file", "write_file", "patch", "search_files"]
CONFIG = """\
# Mine.
model: &model
  default: "x"   # odd spacing
  api_key: sk-secret
fallback: *model
tools: {tool_search: {enabled: "off"}}
plugins:
  enabled:
  - other  # first
  - old

  # The end of plugins.
tool_slimmer:
  top-k: 3  # few
  note: |
    café
"""


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path, tmp_path / "config.yaml")
    home.config.write_text(CONFIG, encoding="utf-8")
    return home


def test_only_the_changed_lines_differ(home):
    done = edit(home, set_keys({"top_k": 5, "learning.words": True}))
    edit(home, switch_plugin("tool-slimmer", True))
    edit(home, switch_plugin("old", False))

    expected = CONFIG.replace("top-k: 3", "top-k: 5").replace("- old", "- tool-slimmer")
    assert home.config.read_text(encoding="utf-8") == expected + "  learning:\n    words: true\n"
    assert done.backup.read_text(encoding="utf-8") == CONFIG
    assert done.backup.stat().st_mode & 0o777 == 0o600
    assert "-  top-k: 3  # few\n+  top-k: 5  # few\n" in done.diff


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# only a comment",
        "---\n",
        "{}\n",
        "null\n",
        "a: 1",
        "a: 1\n...\n",
        "plugins:\nb: 2\n",
        "plugins: ~ # none\n",
        "plugins: {}\n",
        "plugins:\n  enabled: []\n  disabled: [mine, z]\n",
        "plugins:\n  enabled: x\n  disabled:\n    - mine\nb: .nan\n",
        "plugins:\n  enabled: [x]  # why\n  disabled:\n    # For now.\n    - mine  # slow\n",
        "unused: &u {a: 1}\nplugins: &p\n  enabled: [x]\n",
        "# above\n---\nurls: [http://host/a]\nb: yes\n",
        '{"plugins": {"enabled": ["x"]}, "b": 1}',
        "base: &b\n  enabled: [x]\nplugins: *b\n",
        "base: &b\n  enabled: [x]\nplugins:\n  <<: *b\n",
        "plugins:\n  enabled: &e\n    - x\nother: *e\n",
        "plugins:\n  enabled: [\n    x,  # why\n  ]\n  disabled: [ # a\n    mine,  # b\n    z  # c\n  ]\n",
        "# Mine.\nplugins:\n  enabled: [y]\nplugins:\n  enabled: [x]\n",
        "a: &a {x: 1, y: 1}\nb: &b {x: 2}\nc:\n  <<: *a\n  <<: *b\n",
        "a: 1\t# tab\nb:\tc\td\t\nplugins:\n  enabled:\t[x,\ty]\n",
        '{\n\t"plugins": {\n\t\t"enabled": ["x"]\n\t}\n}',
        "plugins:\n  note: |\n    # text",
        "a: 1\rplugins:\r  enabled:\r  - x\r",
    ],
)
def test_any_layout_ends_with_the_wanted_values_and_its_comments(home, text):
    home.config.write_text(text)
    edit(home, switch_plugin("mine", True))

    edited = home.config.read_text()
    before, after = yaml.load(text, yaml.CSafeLoader) or {}, yaml.load(edited, yaml.CSafeLoader)
    plugins, had = after.pop("plugins"), before.pop("plugins", None) or {}
    assert plugins["enabled"] == [*had.get("enabled", []), "mine"]
    assert "mine" not in plugins.get("disabled", [])
    assert repr(after) == repr(before)
    assert (edited.count("#"), edited.count("&")) == (text.count("#"), text.count("&"))


MESSY = """\
%YAML 1.1
---
a:   {x: 1,   y: [p, "q#", r,], z: }   # one
on: null
404: Off
b:\t# two
    k: 1
    k: 2   # three
    blank:
    list:
    - i  # four
    # five
    - {j: 1}
    -   m: 1
        n: |
          # text

    - - deep
    flow: [
      s,  # six
      t   # seven
    ]
c: &c
  d: >-
    folded
  e: &e [1, 2]
f: *c
g:
  # eight
  long
  words
"""


@pytest.mark.parametrize("seed", range(150))
def test_any_change_to_a_messy_file_reads_back_and_keeps_the_comments(home, seed):
    rng, wanted = random.Random(seed), {}
    values = ["w", "off", "a: b", 3, None, [], {}, ["u", "v"], {"u": {"v": [1]}}]

    def change(config):
        for _ in range(rng.randint(1, 3)):
            place = config[rng.choice("abc")]
            while place and isinstance(place, dict | list):
                key = rng.choice(list(place) if isinstance(place, dict) else range(len(place)))
                if place[key] and isinstance(place[key], dict | list) and rng.random() < 0.6:
                    place = place[key]
                    continue
                value, action = yaml.safe_load(yaml.dump(rng.choice(values))), rng.randrange(3)
                if action == 0:
                    del place[key]
                elif action == 1:
                    place[key] = value
                elif isinstance(place, dict):
                    place["new"] = value
                else:
                    place.append(value)
                break
        config[rng.choice(["g", "h", 404])] = rng.choice(values)
        wanted.update(config)

    home.config.write_text(MESSY)
    edit(home, change)
    edited = home.config.read_text()
    assert yaml.load(edited, yaml.CSafeLoader) == wanted
    assert all(
        f"# {word}" in edited for word in ["one", "two", "three", "four", "five", "six", "seven", "eight"]
    )


def test_a_repeated_key_and_odd_spacing_stay_as_they_are(home):
    text = "a:\n      b:   null\n      b:   null\nplugins:\n  enabled: [ x ,\n    y ]\n"
    home.config.write_text(text)
    edit(home, switch_plugin("mine", True))
    assert home.config.read_text() == text.replace("y ]", "y, mine ]")


@pytest.mark.parametrize("code", [errno.EBUSY, errno.EACCES])
def test_a_file_that_cannot_be_replaced_is_written_in_place(home, monkeypatch, code):
    def replace(draft, target, usual=Path.replace):
        if target == home.config:
            raise OSError(code, "mounted")
        return usual(draft, target)

    monkeypatch.setattr(Path, "replace", replace)
    inode = home.config.stat().st_ino
    done = edit(home, switch_plugin("old", False))
    assert home.config.read_text(encoding="utf-8") == CONFIG.replace("  - old\n", "")
    assert home.config.stat().st_ino == inode and done.backup.read_text(encoding="utf-8") == CONFIG
    assert not list(home.root.glob(".*"))


def test_comments_stay_with_their_keys(home):
    text = "tool_slimmer:\n  # Few.\n  top_k: 3\n  # Trial.\n  dry_run: true\n{}\n# Next.\nb: 1\n"
    home.config.write_text(text.format(""))
    edit(home, set_keys({"top_k": 4, "dry_run": False, "mode": "keyword"}))
    expected = text.format("  mode: keyword\n").replace("3", "4").replace("true", "false")
    assert home.config.read_text() == expected


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be"), (b"", "utf-16-le")],
)
def test_encoding_line_endings_mode_and_link_are_kept(home, mark, encoding):
    real = home.root / "dotfiles.yaml"
    real.write_bytes(mark + CONFIG.replace("\n", "\r\n").encode(encoding))
    real.chmod(0o640)
    home.config.unlink()
    home.config.symlink_to(real)

    edit(home, set_keys({"dry_run": True}))

    assert home.config.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert real.read_bytes() == mark + f"{CONFIG}  dry_run: true\n".replace("\n", "\r\n").encode(encoding)


@pytest.mark.parametrize("content", [b"a: [1\nb: 2\n", b"- a list\n", b"a: caf\xe9\n", b"tool_slimmer: 3\n"])
def test_an_unreadable_file_is_left_alone(home, content):
    home.config.write_bytes(content)
    with pytest.raises(InputError, match=r"config"):
        edit(home, set_keys({"top_k": 2}))
    assert home.config.read_bytes() == content and not backups(home)


def test_nothing_is_written_for_a_dry_run_no_change_a_bad_setting_or_a_read_only_file(home):
    assert "+  dry_run: true" in edit(home, set_keys({"dry_run": True}), dry_run=True).diff
    assert not home.folder.exists()
    assert not edit(home, set_keys({"top_k": 3})).changed
    with pytest.raises(SettingsError, match="whole number"):
        edit(home, set_keys({"top_k": -1}))
    with pytest.raises(SettingsError, match="did you mean dry_run"):
        edit(home, set_keys({"dryrun": True}))
    home.config.chmod(0o400)
    with pytest.raises(InputError, match="read-only"):
        edit(home, set_keys({"top_k": 4}))
    assert home.config.read_text(encoding="utf-8") == CONFIG and not backups(home)


@pytest.mark.parametrize("text", ["a:\n- x\n", "a: [x]\n"])
def test_new_values_mean_the_same_to_hermes(home, text):
    values = ["x", "off", "no", "1.0", "12:30", "010", "~", "", "*x", "why?", "a, b", "a\nb", 1e-5, None]
    home.config.write_text(text)
    edit(home, lambda config: config.update(a=values, on="y"))
    edited = home.config.read_text()
    assert yaml.safe_load(edited) == {"a": values, "on": "y"}
    assert "%YAML" not in edited and '"y"' in edited


@pytest.mark.parametrize(("keys", "dash"), [(2, 0), (2, 2), (4, 0), (4, 4)])
def test_indentation_spelling_and_long_lines_are_kept(home, keys, dash):
    key, item = " " * keys, " " * (keys + dash)
    text = f"a: [yes, 010, 'q']\nb: {'word ' * 50}end\nplugins:\n{key}enabled:  # Mine:\n{item}- x\n"
    home.config.write_text(f"{text}\n# Next.\nc: Off\n")
    edit(home, switch_plugin("mine", True))
    assert home.config.read_text() == f"{text}{item}- mine\n\n# Next.\nc: Off\n"


@pytest.mark.parametrize(
    "text",
    [
        "a: [off, Yes, y, n, 1e3, 1.5e3, 1.5e+3, 010, 0o7, 12:30, 2020-01-01]",
        "a: 1\na: 2",
        "a: &a {x: 1, y: 1}\nb: &b {x: 2}\nc: {<<: *a, z: 1, z: 2}\nd: {<<: [*a, *b]}",
        "a: {url: http://host/?b=off, c: off}",
        "a:\t1\t# tabs",
        "a: b\tc\nd: [e,\tf]\ng: 'h\t'\ni: |\n  j:\tk\t\n",
        "a: &a {x: 1, y: 1}\nb: &b {x: 2}\nc:\n  <<: *a\n  <<: [*b]\n  y: 3",
    ],
)
def test_a_config_means_what_it_means_to_pyyaml(home, text):
    home.config.write_text(text)
    assert read_config(home.config) == yaml.load(text, yaml.CSafeLoader)


@pytest.mark.parametrize("value", ["*secret", "!secret x", "!secret!x y", "[secret"])
def test_an_error_quotes_no_value(home, value):
    home.config.write_text(f"a: 1\npassword: {value}")
    with pytest.raises(InputError, match="line 2") as caught:
        read_config(home.config)
    assert "secret" not in str(caught.value).removeprefix(str(home.config))


def test_other_lines_stay_out_of_the_diff(home):
    home.config.write_text("plugins:\n  enabled:\n  - x\nargs:\n      - sk-secret\n")
    assert "sk-secret" not in edit(home, switch_plugin("mine", True)).diff


def test_a_diff_shows_no_key(home):
    home.config.write_text('{"api_key": "sk-secret", "plugins": {"enabled": ["x"]}}')
    diff = edit(home, switch_plugin("mine", True)).diff
    assert "mine" in diff and "sk-secret" not in diff


def test_pinning_keeps_the_default_pins_and_excluding_joins_the_list_there(home):
    edit(home, set_keys({"profiles.Telegram.disabled_tools": ["memory"]}))
    edit(home, prefer_tool("cronjob", "always_exclude", "telegram"))
    edit(home, prefer_tool("memory", "always_include", "telegram"))

    telegram = resolve_settings(read_settings(home), "telegram").settings
    assert (telegram["always_include"], telegram["disabled_tools"]) == ([*PINS, "memory"], ["cronjob"])
    assert resolve_settings(read_settings(home), "cli").settings["always_include"] == PINS
    edit(home, set_keys({"always_exclude": ["todo"]}))
    with pytest.raises(InputError, match="excluded beyond this profile"):
        edit(home, prefer_tool("todo", "always_include", "telegram"))


def test_edits_at_once_all_count_and_backups_stay_few(home):
    names = [f"plugin-{number}" for number in range(config_edit.KEPT_BACKUPS + 5)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: edit(home, switch_plugin(name, True)), names))
    assert set(yaml.safe_load(home.config.read_bytes())["plugins"]["enabled"]) == {"other", "old", *names}
    assert len(backups(home)) == config_edit.KEPT_BACKUPS


def test_rollback_takes_only_our_backups_and_can_be_undone(home):
    backup = edit(home, set_keys({"top_k": 5})).backup
    stranger = home.root / backup.name
    stranger.write_text("a: 1")
    (link := home.backups / "config-20200101-000000.yaml").symlink_to(stranger)
    for path in (stranger, link, home.backups / ".." / ".." / backup.name):
        with pytest.raises(InputError, match="not a backup"):
            rollback(home, path)
    with pytest.raises(InputError, match="not a backup"):
        rollback(Home(home.root, stranger), backup)
    with pytest.raises(UnknownBackupError):
        rollback(home, "config-20200101-000001.yaml")

    home.config.write_text("broken: [")
    assert rollback(home, backup.name).backup.read_text() == "broken: ["
    assert home.config.read_text(encoding="utf-8") == CONFIG
