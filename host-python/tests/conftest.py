"""Fixtures for the tests of the command line."""

import json
from dataclasses import dataclass

import pytest

from tool_slimmer.cli import main
from tool_slimmer.storage.home import Home


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def words(self):
        """The output without its padding and wrapping."""
        return " ".join(self.out.split())


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty Hermes home, which the commands will find."""
    root = tmp_path / "hermes"
    root.mkdir()
    monkeypatch.setenv("HERMES_HOME", str(root))
    monkeypatch.setenv("HERMES_INTERACTIVE", "1")
    monkeypatch.setenv("COLUMNS", "300")
    for name in ("HERMES_CONFIG", "TOOL_SLIMMER_ALIASES", "TOOL_SLIMMER_ALIASES_DISABLED", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)
    return Home.find()


@pytest.fixture
def run(home, capsys):
    """Run `tool-slimmer` in this process, as in a pipe, and check its exit status."""

    def run(*arguments, status=0):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as ended:
            code = ended.code
        ran = Ran(code, *capsys.readouterr())
        assert ran.status == status, ran
        return ran

    return run
