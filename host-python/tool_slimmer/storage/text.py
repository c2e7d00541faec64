"""Reads text and YAML files however they were saved."""

from __future__ import annotations

import codecs
from pathlib import Path
from typing import Any

from ..errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def encoding_of(content: bytes) -> str:
    """The encoding that a byte order mark, or the zero bytes of UTF-16, show; else UTF-8."""
    marked = next((encoding for mark, encoding in _MARKS if content.startswith(mark)), None)
    return marked or {0: "utf-16-be", 1: "utf-16-le"}.get(content[:2].find(0), "utf-8")


def read_text(path: Path) -> str:
    """The text of a file."""
    try:
        content = path.read_bytes()
        return content.decode(encoding_of(content))
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror}; check the path and its permissions"
        ) from error
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InputError(
            f"{path}, line {line}: the text is not UTF-8 or UTF-16; save the file as UTF-8"
        ) from error


def parse_yaml(text: str, path: Path) -> Any:
    """The document in `text`, which came from `path`. The error quotes none of it, as it may hold keys."""
    import yaml

    try:
        return yaml.load(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else str(path)
        problem = getattr(error, "problem", None) or type(error).__name__
        raise InputError(f"{place}: not valid YAML ({problem}); correct the file there") from error
