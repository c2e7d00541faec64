"""Reads text and YAML files however they were saved. ruamel is imported only once it is needed."""

import io
import json
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import InputError

#: As large as a catalog may be.
_LARGEST = 64 << 20
#: What hand-editing and pasting leave in a file, and the cure.
_SLIPS = {
    r"(?m)^\s*```": "remove the ``` lines of Markdown",
    r"(?m)(^|\s)(//|/\*)": "remove the comment",
    "\N{NO-BREAK SPACE}": "replace the no-break spaces on or above that line with plain ones",
    r",\s*[}\]]": "remove the comma before the closing bracket",
    r"(?m)^ *\t *[^\s\"{}\[\]]": "indent with spaces, not tabs",
}
#: Any tab, or in the group those that indent a line. Only they are an error, but ruamel refuses others too.
_TABS = re.compile(r"(?m)^( *\t[ \t]*(?=[^\s#]))|\t")
_MERGE = "tag:yaml.org,2002:merge"
#: Text to PyYAML, and so to Hermes before 0.22, but booleans and numbers to ruamel: `y`, `n`, `1e3`, `1.5e3`.
_WORDS = re.compile(r"[yYnN]|[-+]?[\d_]+(?:[eE][-+]?|\.[\d_]*[eE])\d+")
#: The part of a parser's complaint that comes from the file.
_QUOTED = re.compile(r"""(?:(?<=alias)|(?<=tag)|(?<=handle)|(?<=character)|,? but \w+) ['"].*['"]""")


def read_bytes(path: Path) -> bytes:
    """The content of a file."""
    try:
        return path.read_bytes()
    except OSError as error:
        fix = "check the path and its permissions"
        raise InputError(f"{path} cannot be read: {error.strerror}; {fix}") from error


def decode(content: bytes, path: Path) -> str:
    """The text in `content`, which came from `path`, without a byte order mark."""
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line, fix = error.object[: error.start].count(b"\n") + 1, "save the file as UTF-8"
        raise InputError(f"{path}, line {line}: the text is not UTF-8 or UTF-16; {fix}") from error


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
    from ruamel.yaml.error import YAMLError

    documents = None
    # The compiled parser refuses some valid text, such as `[http://host]`, so the pure one has the last word.
    with suppress(YAMLError, ValueError, RecursionError):
        documents = list(yaml_reader(text, as_text=as_text, compiled=True).load_all(text))
    try:
        if documents is None:
            documents = list((yaml := yaml_reader(text, as_text=as_text)).load_all(text))
        size = _expanded_size(documents, {}) if "&" in text else 0
    except (YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", type(error).__name__)
        if isinstance(error, ValueError) and (unfinished := list(yaml.constructor.recursive_objects)):
            mark, problem = unfinished[-1].start_mark, "an impossible date or number, which needs quotes"
        line = mark.line if mark else text.count("\n", 0, getattr(error, "position", 0))
        cause = f"not valid YAML ({_QUOTED.sub('', str(problem))})"
        raise InputError(f"{path}, line {line + 1}: {cause}; {fix_for(text, line)}") from error
    if size > _LARGEST:
        raise InputError(f"{path} is far too large once its anchors are written out; nest them less deeply")
    return documents


def yaml_reader(text: str, *, as_text: bool = False, compiled: bool = False) -> Any:
    """A safe YAML 1.1 loader for `text`. If `compiled`, it parses in C wherever ruamel comes with that."""
    from ruamel.yaml import YAML
    from ruamel.yaml.nodes import SequenceNode
    from ruamel.yaml.parser import Parser
    from ruamel.yaml.reader import Reader
    from ruamel.yaml.resolver import VersionedResolver
    from ruamel.yaml.scanner import Scanner

    class Resolver(VersionedResolver):
        processing_version = (1, 1)  # `YAML.version` would hold only until the first `---`.

        def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
            is_word = value and _WORDS.fullmatch(value)
            return self.DEFAULT_SCALAR_TAG if is_word else super().resolve(kind, value, implicit)

    def flatten(node: Any) -> None:
        """Several `<<` in a mapping are one list, in which the first has the last word."""
        if len(merges := [pair for pair in node.value if pair[0].tag == _MERGE]) > 1:
            lists = (each.value if isinstance(each, SequenceNode) else [each] for _, each in merges[::-1])
            joined = SequenceNode("tag:yaml.org,2002:seq", [item for each in lists for item in each])
            node.value = [(merges[0][0], joined), *(pair for pair in node.value if pair not in merges)]
        type(yaml.constructor).flatten_mapping(yaml.constructor, node)

    yaml: Any = YAML(typ="base" if as_text else "safe", pure=not compiled)
    if (parser := yaml.Parser) is not Parser:
        # Only its parser: the whole compiled loader crashes the process on text that is nested too deeply.
        yaml.Parser = lambda loader: parser(text)
    else:
        # The scanner peeks to find its way, and takes the values from the real text.
        spaced = _TABS.sub(lambda found: found[1] or " ", text) + "\0"
        yaml.Reader = type("Reader", (Reader,), {"peek": lambda self, index=0: spaced[self.pointer + index]})
        yaml.Scanner = type("Scanner", (Scanner,), {"scanner_processing_version": (1, 2)})  # Admits `[a?b]`.
    yaml.Resolver = Resolver
    yaml.constructor.check_mapping_key = lambda *_: True  # Of repeated keys the last counts.
    yaml.constructor.flatten_mapping = flatten
    yaml.composer.warn_double_anchors = False  # The warning would print lines of the file.
    return yaml


def to_yaml(value: Any) -> str:
    """`value` as YAML 1.1, so with `off` in quotes. Keys keep their order, and no line is folded."""
    from ruamel.yaml import YAML

    yaml, written = YAML(typ="safe", pure=True), io.StringIO()
    yaml.version, yaml.default_flow_style, yaml.width = (1, 1), False, sys.maxsize
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.ignore_aliases = lambda _: True
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(value, written)
    return re.sub(r"\A%YAML 1\.1\n---\s", "", written.getvalue())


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
