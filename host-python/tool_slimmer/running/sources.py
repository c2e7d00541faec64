"""What a command will find when it starts: its arguments, its environment and its files of settings."""

from __future__ import annotations

import io
import json
import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any

from dotenv import dotenv_values

from ..errors import InputError
from ..storage.home import expanded
from ..values import Json

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_VARIABLE = re.compile(r"\$\{(\w+):-([^}]*)\}")
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.S)


def parse_json(text: str) -> Any:
    """Agents allow comments in theirs."""
    return json.loads(_STRING_OR_COMMENT.sub(lambda found: found[1] or "", text).strip() or "{}")


def read(path: Path) -> Json:
    """A file of TOML, JSON or variables, which need not exist."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        if path.name.startswith(".env"):
            return dict(dotenv_values(stream=io.StringIO(text)))
        return dict(tomllib.loads(text) if path.suffix == ".toml" else parse_json(text))
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return {}
    except (OSError, ValueError, TypeError):
        # The cause may quote a key.
        raise InputError(f"{path} cannot be read") from None


def at(document: Any, *keys: str) -> Any:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


@dataclass
class Sources:
    """A relative path among `files` is looked for in the working folder, beside a script, and above both."""

    command: Sequence[str]
    environment: Mapping[str, str]
    files: Sequence[str]

    def values(self, source: str) -> list[str]:
        """What is set for `env:NAME`, `file:DOTTED.KEY` or `argument:PATTERN`. Other text is a value."""
        kind, _, name = source.partition(":")
        found: list[Any] = [source]
        if kind == "env":
            found = [self.environment.get(name)]
        elif kind == "file":
            found = [at(document, *name.split(".")) for document in self._documents]
        elif kind == "argument":
            found = [argument for argument in self.command[1:] if fnmatchcase(argument, name)]
        return [str(value) for value in found if value and value not in ("false", "0")]

    def first(self, sources: Sequence[str]) -> str:
        return next((value for source in sources for value in self.values(source)), "")

    def path(self, written: str) -> Path:
        """`written` may hold `~` and `${NAME:-DEFAULT}`."""
        return expanded(_VARIABLE.sub(lambda found: self.environment.get(found[1]) or found[2], written))

    @cached_property
    def _documents(self) -> list[Json]:
        scripts = [Path(word).absolute() for word in self.command if os.path.isfile(word)]
        folders = [folder for start in (Path.cwd() / "_", *scripts) for folder in start.parents]
        paths = (
            folder / self.path(file)
            for file in self.files
            for folder in (folders if file.startswith(".") else folders[:1])
        )
        return [read(path) for path in dict.fromkeys(paths)]
