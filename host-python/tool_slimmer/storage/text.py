"""Reads text and YAML files however they were saved."""

from __future__ import annotations

import codecs
import re
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)

#: As large as a catalog may be.
_LARGEST = 64 << 20

#: What hand-editing and pasting leave in a file, and the cure.
_SLIPS = {
    r"(?m)^\s*```": "remove the ``` lines of Markdown",
    r"(?m)(^|\s)(//|/\*)": "remove the comment",
    "\N{NO-BREAK SPACE}": "replace the no-break spaces on or above that line with plain ones",
    r",\s*[}\]]": "remove the comma before the closing bracket",
    r"(?m)^ *\t *[^\s\"{}\[\]]|:\t": "indent with spaces, not tabs",
}


def encoding_of(content: bytes) -> str:
    """The encoding that a byte order mark, or the zero bytes of UTF-16, show; else UTF-8."""
    marked = next((encoding for mark, encoding in _MARKS if content.startswith(mark)), None)
    return marked or {0: "utf-16-be", 1: "utf-16-le"}.get(content[:2].find(0), "utf-8")


def read_bytes(path: Path) -> bytes:
    """The content of a file."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror}; check the path and its permissions"
        ) from error


def decode(content: bytes, path: Path) -> str:
    """The text in `content`, which came from `path`, without a byte order mark."""
    try:
        return content.decode(encoding_of(content)).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InputError(
            f"{path}, line {line}: the text is not UTF-8 or UTF-16; save the file as UTF-8"
        ) from error


def read_text(path: Path) -> str:
    """The text of a file."""
    return decode(read_bytes(path), path)


def parse_yaml(text: str, path: Path, *, as_text: bool = False) -> Any:
    """The one document in `text`, which came from `path`. With `as_text`, every scalar is a string."""
    documents = [document for document in parse_yaml_stream(text, path, as_text=as_text) if document]
    if len(documents) > 1:
        raise InputError(f"{path} holds {len(documents)} YAML documents; remove the `---` between them")
    return documents[0] if documents else None


def parse_yaml_stream(text: str, path: Path, *, as_text: bool = False) -> list[Any]:
    """The documents in `text`. The error quotes none of it, as it may hold keys."""
    import yaml

    try:
        documents = list(yaml.load_all(text, Loader=_loader("BaseLoader" if as_text else "SafeLoader")))
        size = _expanded_size(documents, {}) if "&" in text else 0
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line if mark else text.encode().count(b"\n", 0, getattr(error, "position", 0))
        problem = getattr(error, "problem", None) or getattr(error, "reason", type(error).__name__)
        place = f"{path}, line {line + 1}" if isinstance(error, yaml.YAMLError) else str(path)
        raise InputError(f"{place}: not valid YAML ({problem}); {fix_for(text, line)}") from error
    if size > _LARGEST:
        raise InputError(f"{path} is far too large once its anchors are written out; nest them less deeply")
    return documents


@cache
def _loader(kind: str) -> Any:
    """PyYAML's loader of that `kind`, made to say where a date or a number is that cannot be one."""
    import yaml

    base: Any = getattr(yaml, f"C{kind}", getattr(yaml, kind))

    def construct_object(self: Any, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return base.construct_object(self, node, deep)
        except ValueError as error:
            problem = "an impossible date or number, which needs quotes"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark) from error

    return type(kind, (base,), {"construct_object": construct_object})


def _expanded_size(value: object, known: dict[int, int]) -> int:
    """Roughly the bytes of `value` as JSON, where each use of an anchor is a copy."""
    if not isinstance(value, dict | list | tuple):
        return len(value) + 3 if isinstance(value, str) else 4
    if id(value) not in known:
        known[id(value)] = 0  # For a value that holds itself.
        items = (*value, *value.values()) if isinstance(value, dict) else value
        known[id(value)] = 2 + sum(_expanded_size(item, known) for item in items)
    return known[id(value)]


def fix_for(text: str, line: int) -> str:
    """What to do about a syntax error on `line`, counted from 0. Its cause may be on the line before."""
    near = "\n".join(text.split("\n")[max(line - 1, 0) : line + 1])
    return next((fix for sign, fix in _SLIPS.items() if re.search(sign, near)), "correct the file there")
