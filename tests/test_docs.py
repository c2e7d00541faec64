"""The manual's commands run, its settings are valid, and its links lead somewhere."""

import json
import os
import re
import shlex
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path

import pytest
import yaml

from tool_slimmer import resolve_settings
from tool_slimmer.cli.parser import add_arguments

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "host-js/README.md", *sorted(ROOT.glob("docs/*.md"))]
TOOLS = yaml.safe_load((ROOT / "examples/tools.yaml").read_bytes())["tools"]

#: These need a Hermes that has had conversations, change it, or never end. Other tests run them.
ONLY_PARSED = {"setup", "replay", "proxy", "run"}


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.M | re.S)
    return [block for page in PAGES for block in pattern.findall(text_of(page))]


def commands(*program):
    lines = (shlex.split(line, comments=True) for block in blocks("sh") for line in block.splitlines())
    lines = (words[1:] if words[:2] == ["hermes", "tool-slimmer"] else words for words in lines)
    return [words[len(program) :] for words in lines if tuple(words[: len(program)]) == program]


def test_the_commands_run(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "tool_slimmer", *arguments]
        env = {**os.environ, "HERMES_HOME": str(tmp_path)}
        done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
        assert done.returncode == 0 and done.stdout, f"{shlex.join(arguments)}: {done.stdout}{done.stderr}"

    run("index", "rebuild", "--schemas", "examples/tools.yaml")
    add_arguments(parser := ArgumentParser(prog="tool-slimmer"))
    listed = commands("tool-slimmer")
    assert len(listed) > 10
    for arguments in listed:
        if arguments[0] in ONLY_PARSED:
            parser.parse_args(arguments)
        else:
            run(*arguments)


def test_the_make_targets_exist():
    named = {target for page in PAGES for target in re.findall(r"(?:^|`)make ([a-z-]+)", text_of(page), re.M)}
    makefiles = "".join(map(text_of, [ROOT / "Makefile", *ROOT.glob("*/*.mk")]))
    defined = " ".join(re.findall(r"^([a-z -]+):", makefiles, re.M)).split()
    assert {"demo", "test", "install"} <= named <= set(defined)


def test_the_config_examples_are_valid():
    documents = map(yaml.safe_load, [*blocks("yaml"), text_of(ROOT / "examples/config.yaml")])
    sections = [document["tool_slimmer"] for document in documents if "tool_slimmer" in document]
    assert len(sections) > 5
    for section in sections:
        assert resolve_settings(section).warnings == [], section


def test_every_setting_is_described():
    manual = text_of(ROOT / "docs/configuration.md") + text_of(ROOT / "docs/delivery.md")
    for key, value in resolve_settings().settings.items():
        for inner in value if isinstance(value, dict) and value else [key]:
            assert re.search(rf"`({key}\.)?{inner}`", manual), f"{key}: {inner}"


def test_the_stated_defaults_are_the_real_ones():
    rows = re.findall(r"^\| `([a-z_.]+)` \| `([^`]+)` \|", text_of(ROOT / "docs/configuration.md"), re.M)
    assert len(rows) > 25
    for key, stated in rows:
        value = resolve_settings().settings
        for part in key.split("."):
            value = value[part]
        assert yaml.safe_load(stated) == value, key


def test_the_python_examples_run(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    reply = {"choices": [{"message": {"role": "assistant", "content": "Done."}}]}
    request = {"messages": [{"role": "user", "content": "hello"}], "tools": TOOLS}
    given = {
        "tools": TOOLS,
        "request": request,
        "send": lambda _: reply,
        "run": lambda *call: json.dumps(call),
    }
    examples = blocks("python")
    assert examples
    for example in examples:
        exec(example, {**given, "name": "terminal", "arguments": {}})


def anchors(page):
    headings = re.findall(r"^#+ (.+)", re.sub(r"^```.*?^```", "", text_of(page), flags=re.M | re.S), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: str(page.relative_to(ROOT))
)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_pages_that_the_code_names_exist():
    sources = ["guest/src", "host-js/src", "host-js/dashboard", "host-python/tool_slimmer", "wit", "examples"]
    command = ["git", "grep", "-Iho", r"docs/[a-z]*\.md", "--", *sources]
    named = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout.split()
    assert [path for path in named if not (ROOT / path).exists()] == []


def test_the_demo_attaches_what_a_reader_would_expect():
    done = subprocess.run(
        [sys.executable, ROOT / "examples/demo.py"], capture_output=True, text=True, check=True
    )
    firsts = re.findall(r"attached: (\w+)", done.stdout)
    assert [name.split("__")[1] if "__" in name else name for name in firsts] == [
        "nothing",
        "calendar",
        "slack",
        "nothing",
        "weather",
    ]
    assert "cronjob" not in done.stdout and done.stdout.count("Requests list these") == 1
    assert re.search(r"is \d+% lower than that of an agent that lists every tool", done.stdout)
