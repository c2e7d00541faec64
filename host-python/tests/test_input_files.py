"""Files as people save them give what a clean one gives, or an error with the line and the cause."""

import json
import os
import signal
import subprocess
import sys

import pytest
import yaml

from tool_slimmer import InputError, resolve_settings
from tool_slimmer.files import write_atomically
from tool_slimmer.storage.config import read_aliases, read_settings
from tool_slimmer.storage.config.changes import set_keys
from tool_slimmer.storage.config.editing import edit
from tool_slimmer.storage.inputs import read_prompts, read_tools

TOOLS = [
    {"name": "get_forecast", "description": "Wetter für morgen"},
    {"name": "cronjob", "description": "Plan"},
]
JSON_LINES = "".join(json.dumps(tool, ensure_ascii=False) + "\n" for tool in TOOLS)
PROMPTS = "prompts:\n  - name: one\n    text: Wetter für morgen\n    expected_any: [get_forecast]\n"
CONFIG = "# café\ntool_slimmer:\n  mode: keyword\n  top_k: 3\n  dry_run: true\n  always_include: [a, b]\n"
ALIASES = "perché: why reason\nno: [stop]\n"

SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "utf-16-unmarked": lambda text: text.encode("utf-16-le"),
    "blank-lines": lambda text: f"\n\n{text.rstrip()}".replace("\n", "  \n\n").encode(),
}


@pytest.fixture
def read(home):
    """Read `content` as a file of one `kind`."""
    readers = {
        "tools": lambda path: read_tools(path).schemas,
        "prompts": read_prompts,
        "aliases": read_aliases,
        "config": lambda _: resolve_settings(read_settings(home)),
    }

    def read(kind, content):
        path = home.root / f"{kind}.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return readers[kind](path)

    return read


@pytest.mark.parametrize("save", SAVED)
def test_encodings_and_line_endings_change_nothing(read, save):
    files = [("tools", yaml.dump(TOOLS, allow_unicode=True)), ("tools", JSON_LINES), ("prompts", PROMPTS)]
    for kind, text in (*files, ("config", CONFIG), ("aliases", ALIASES)):
        assert read(kind, SAVED[save](text)) == read(kind, text)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(TOOLS, indent="\t"),
        json.dumps({"schemas": TOOLS}),
        json.dumps({"Tools": [{key.title(): value for key, value in tool.items()} for tool in TOOLS]}),
        json.dumps({"tools": {tool["name"]: {"description": tool["description"]} for tool in TOOLS}}),
        json.dumps(TOOLS).replace("}]", "},]"),
        JSON_LINES,
        '{"jsonrpc": "2.0", "id": 0, "result": {"capabilities": {}}}\n'
        + "\n".join(
            json.dumps({"jsonrpc": "2.0", "result": {"tools": [tool], "nextCursor": "2"}}) for tool in TOOLS
        ),
        json.dumps({"tools": [{"functionDeclarations": TOOLS}]}),
        json.dumps({"function_declarations": TOOLS}),
        f"event: message\ndata: {json.dumps({'jsonrpc': '2.0', 'result': {'tools': TOOLS}})}\n\n",
        yaml.dump_all(TOOLS),
        "base: &base {description: Plan}\ntools:\n- {name: ' get_forecast', description: Wetter für morgen}\n"
        "-\n- {name: cronjob, <<: *base}\n",
    ],
)
def test_every_layout_of_tools_gives_the_same_tools(read, text):
    assert read("tools", text) == TOOLS


@pytest.mark.parametrize(
    "text",
    [
        "- {Name: one, Text: Wetter für morgen, Expected-Any: get_forecast}",
        '{"id": "one", "query": "Wetter für morgen", "expected": ["get_forecast"]}\n',
    ],
)
def test_other_spellings_of_a_prompt(read, text):
    assert read("prompts", text) == read("prompts", PROMPTS)


def test_words_that_yaml_takes_for_values_stay_words(read):
    assert [prompt.text for prompt in read("prompts", "- yes\n- text: 7:30\n")] == ["yes", "7:30"]
    assert read("aliases", "aliases:\n  no: stop, off\n") == {"no": ["stop", "off"]}


@pytest.mark.parametrize(
    "text",
    [
        "Tool-Slimmer: {Mode: KEYWORD, Top-K: '3', DRY_RUN: 'True', always_include: 'a, b'}",
        "mine: &mine {top_k: 3.0, dry_run: yes}\n"
        "tool_slimmer: {<<: *mine, mode: keyword, always_include: [a, b]}",
        f"---\n{CONFIG}  profiles:\n  aliases:\n  two_pass:\n  disabled_tools:\n...\n",
        "mode: keyword\ntop_k: 3\ndry_run: on\nalways_include: [a, b]",
    ],
)
def test_other_spellings_of_the_config(read, text):
    assert read("config", text) == read("config", CONFIG)


@pytest.mark.parametrize("text", ["", "# Nothing yet.\n", "tool_slimmer:\n", "model: x\n"])
def test_an_empty_config_has_the_defaults(read, text):
    assert read("config", text) == resolve_settings()


@pytest.mark.parametrize(
    ("kind", "content", "message"),
    [
        ("tools", '{"jsonrpc": "2.0", "error": {"code": 1, "message": "Sign in first"}}', "Sign in first"),
        ("tools", "", "no tools are there"),
        ("tools", "tools:\n- name: a\n- description: b\n", "line 3: tool number 2 has no name"),
        ("tools", JSON_LINES + '{"description": "b"}\n', "line 3: tool number 3 has no name"),
        ("tools", JSON_LINES + '{"name": "cut', "line 3: not valid JSON"),
        ("tools", '{"name": "a"}\n{"name": "b",}\n', "line 2: .*remove the comma"),
        ("tools", f"// Mine.\n{JSON_LINES}", "line 1: .*remove the comment"),
        ("tools", f"```json\n{JSON_LINES}```\n", "line 1: .*Markdown"),
        ("tools", "- name: a\n  description: für\n".encode("cp1252"), "line 2: .*save the file as UTF-8"),
        ("prompts", "- text: a\n- name: b\n", "line 2: prompt number 2 has no text"),
        ("aliases", "a:\N{NO-BREAK SPACE}b\nc: d\n", "line 2: .*no-break"),
        ("prompts", "remind me at 7\nwill it rain\n", "line 1: no prompts are there"),
        ("tools", "- name: a\n  description: 2020-13-45\n", "line 2: .*impossible date"),
        pytest.param("tools", f"{JSON_LINES}[{'9' * 5_000}]", "line 3: .*too long", id="long-number"),
        ("aliases", "- a\n", "line 1: write each alias"),
        ("config", "tool_slimmer:\n\ttop_k: 3\n", "line 2: .*not tabs"),
    ],
)
def test_a_faulty_file_is_named_with_the_line_and_the_cause(read, kind, content, message):
    with pytest.raises(InputError, match=rf"{kind}\.yaml.*{message}"):
        read(kind, content)


@pytest.mark.parametrize("kind", ["tools", "config"])
def test_anchors_that_multiply_are_refused_before_they_are_written_out(read, kind):
    levels = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(12))
    with pytest.raises(InputError, match="once its anchors are written out"):
        read(kind, f"a0: &a0 [x]\n{levels}")


def test_a_missing_or_faulty_file_leaves_the_index_as_it_was(run, home, tmp_path):
    tools = tmp_path / "tools.jsonl"
    tools.write_text(JSON_LINES, encoding="utf-8")
    run("index", "rebuild", "--schemas", tools)
    index = home.index.read_bytes()
    tools.write_text("tools: []")
    for path in (tools, tmp_path / "missing.yaml", tmp_path):
        assert str(path) in run("index", "rebuild", "--schemas", path, status=1).err
    assert home.index.read_bytes() == index
    assert read_tools(home.index).schemas == TOOLS


@pytest.mark.parametrize("moment", ["fsync 1", "replace 1", "fsync 2", "replace 2"])
def test_a_kill_while_the_backup_or_the_config_is_written_loses_nothing(home, moment):
    home.config.write_text(CONFIG, encoding="utf-8")
    source = """if True:
        import os, signal, sys
        from tool_slimmer.storage.config import changes, editing as config_edit
        from tool_slimmer.storage import home

        name, calls = sys.argv[1], iter(range(int(sys.argv[2]) - 1, -1, -1))
        real = getattr(os, name)
        setattr(os, name, lambda *args: real(*args) if next(calls) else os.kill(os.getpid(), signal.SIGKILL))
        config_edit.edit(home.Home.find(), changes.switch_plugin("any", True))
    """
    assert subprocess.run([sys.executable, "-c", source, *moment.split()]).returncode == -signal.SIGKILL
    assert home.config.read_text(encoding="utf-8") == CONFIG
    (own := home.root / ".config.yaml.original").write_text(CONFIG, encoding="utf-8")
    assert len(list(home.root.rglob(".config*yaml.*"))) == 2
    edit(home, set_keys({"top_k": 4}))
    assert list(home.root.rglob(".config*yaml.*")) == [own]
    assert home.config.read_text(encoding="utf-8") == CONFIG.replace("3", "4")


def test_any_write_removes_abandoned_drafts_but_not_one_in_use(tmp_path):
    old, new = (tmp_path / f".index.{name}.slimmer-draft" for name in ("old", "new"))
    old.touch()
    new.touch()
    os.utime(old, (0, 0))
    write_atomically(tmp_path / "other", b"")
    assert (old.exists(), new.exists()) == (False, True)


def test_yaml_that_only_the_pure_parser_takes_has_the_same_values(read):
    tool = "- {name: a, enum: [no, n, 1e3, 010%s]}"
    assert read("tools", tool % "")[0]["enum"] == [False, "n", "1e3", 8]
    assert read("tools", tool % ", http://host")[0]["enum"] == [False, "n", "1e3", 8, "http://host"]


def test_yaml_that_is_nested_without_end_is_an_error_and_no_crash(read):
    with pytest.raises(InputError, match="not valid YAML"):
        read("tools", "- " * 100_000 + "a")
