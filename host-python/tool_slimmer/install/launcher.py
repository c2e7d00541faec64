"""Follows the `hermes` command, through links and wrapper scripts, to the Python that runs it."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..storage.home import Home

_LONGEST_CHAIN = 5


@dataclass(frozen=True)
class Hermes:
    python: str
    #: The profile that a wrapper made by `hermes profile alias` names.
    profile: str = ""


@dataclass(frozen=True)
class ManagedHermes:
    """One that builds its environments itself, and so would lose a package that was added by hand."""

    launcher: str


def find_hermes() -> Hermes | ManagedHermes:
    """That of `$HERMES_BIN`, else of the `hermes` on PATH, else of where Hermes's installer puts it."""
    if chosen := os.environ.get("HERMES_BIN"):
        launchers = [shutil.which(os.path.expanduser(chosen))]
    else:
        base = Home.find().profile("default") / "hermes-agent"
        folders = (base / "venv/bin", base / ".venv/bin", base / "venv/Scripts", Path.home() / ".local/bin")
        launchers = [shutil.which("hermes"), *(shutil.which("hermes", path=folder) for folder in folders)]
    for launcher in filter(None, launchers):
        for hermes in _behind(launcher, "", _LONGEST_CHAIN):
            if _has_hermes(hermes.python):
                return hermes
        if _installs_dependencies(launcher):
            return ManagedHermes(launcher)
    problem = f"HERMES_BIN is {chosen}, which does not lead to" if chosen else "there is no sign of"
    raise InputError(f"{problem} a Python with Hermes; run: make install HERMES_BIN=/path/to/venv/bin/hermes")


def _behind(program: str, profile: str, steps: int) -> Iterator[Hermes]:
    # A venv's python is a link too, but following that one would leave the venv.
    if Path(program).name.startswith("python"):
        yield Hermes(os.path.abspath(program), profile)
        return
    path = Path(program).resolve()
    for words in _commands(path) if steps else ():
        flags = [at for at, word in enumerate(words[:-1]) if word in ("-p", "--profile")]
        if target := shutil.which(os.path.expanduser(os.path.expandvars(words[0]))):
            yield from _behind(target, profile or (words[flags[0] + 1] if flags else ""), steps - 1)
    if beside := shutil.which("python", path=path.parent):
        yield Hermes(beside, profile)


def _commands(script: Path) -> Iterator[list[str]]:
    """What a script hands over to: the program of each `exec`, then the Python of its first line."""
    with suppress(OSError, ValueError), script.open("rb") as file:
        source = file.read(8_192).decode()
        if source.startswith("#!"):
            # pip and uv write `'''exec' python` where a path is too long, or has a space.
            lines = re.findall(r"(?m)^\s*(?:'''exec'|exec)[ \t]+(\S.*)", source)
            lines += re.findall(r"\A#![ \t]*(?:\S*/env[ \t]+)?(\S*python.*)", source)
            yield from map(shlex.split, lines)


def _installs_dependencies(launcher: str) -> bool:
    with suppress(OSError):
        asking = [launcher, "plugins", "install", "--help"]
        return b"--yes-deps" in subprocess.run(asking, input=b"", capture_output=True, check=False).stdout
    return False


def _has_hermes(python: str) -> bool:
    check = [python, "-I", "-c", "import importlib.util as u; exit(not u.find_spec('hermes_cli'))"]
    with suppress(OSError):
        return subprocess.run(check, capture_output=True, check=False).returncode == 0
    return False
