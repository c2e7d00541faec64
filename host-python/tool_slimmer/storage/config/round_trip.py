"""Changes a YAML document in ruamel's round-trip mode. Import it late, since it imports ruamel.

The work is done on nodes. Loaded values would lose a repeated key and the spelling of `yes` or `~`,
and a change to an anchored one would show through its aliases.
"""

from __future__ import annotations

import io
import re
import sys
from collections.abc import Callable
from itertools import chain
from types import SimpleNamespace
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.emitter import RoundTripEmitter
from ruamel.yaml.error import CommentMark, YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode
from ruamel.yaml.scanner import RoundTripScanner
from ruamel.yaml.serializer import Serializer
from ruamel.yaml.tokens import CommentToken
from ruamel.yaml.util import load_yaml_guess_indent

from ...errors import InputError
from ..text import to_yaml

#: Comments, directives and `---` above the first key. ruamel would drop some of them.
_HEAD = re.compile(r"(?:(?:---)?[ \t]*(?:#.*)?\n|%.*\n)*")

#: A changed anchor changes its aliases too, and the next pass writes their old values out.
_MOST_PASSES = 5


class _Scanner(RoundTripScanner):
    """Takes an alias for a plain word, so that it stays where it is written."""

    def fetch_alias(self) -> None:
        self.fetch_plain()


class _Emitter(RoundTripEmitter):
    """Writes such a word without quotes, and one with `?` between brackets with them, as PyYAML needs."""

    def choose_scalar_style(self) -> Any:
        if not self.event.style and self.event.value.startswith("*"):
            return ""
        return super().choose_scalar_style() or ("'" if self.flow_level and "?" in self.event.value else "")


class _Serializer(Serializer):
    """Keeps every anchor, and the comments between brackets, which go below them."""

    def anchor_node(self, node: Any) -> None:
        super().anchor_node(node)
        self.anchors[node] = node.anchor
        if not getattr(node, "flow_style", None):
            return
        inside = []
        for child in chain.from_iterable(node.value) if isinstance(node, MappingNode) else node.value:
            beside, above = (child.comment or [None, None])[:2]
            inside += [*(above or []), beside]
            child.comment = None
        if node.comment and node.comment[2:]:
            inside += node.comment.pop(2) or []
        lines = (line.strip() for token in inside if token for line in token.value.splitlines())
        _add_lines(node, "".join(f"{line}\n" for line in lines if line))


def rewritten(text: str, wanted: dict[Any, Any], read: Callable[[str], Any]) -> tuple[str, str] | None:
    """`text` as ruamel lays it out, and that changed to `read` as `wanted`; `None` if it cannot be."""
    current = read(text)
    if _same(current, wanted):
        return text, text
    newline = next(iter(re.findall(r"\r\n?|\n", text)), "\n")
    text = re.sub(r"\r\n?", "\n", text)
    text += "\n" if text and not text.endswith("\n") else ""
    try:
        unchanged = _pass(text, current, current)
        for _ in range(_MOST_PASSES):
            text = _pass(text, current, wanted)
            if _same(current := read(text), wanted):
                return unchanged, text.replace("\n", newline)
    except (YAMLError, InputError):
        pass
    return None


def _same(one: Any, other: Any) -> bool:
    """Equality under which NaN is itself and true is not 1."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    return repr(one) == repr(other)


def _pass(text: str, current: dict[Any, Any], wanted: dict[Any, Any]) -> str:
    body = _HEAD.sub("", text, count=1)
    yaml, written = YAML(), io.StringIO()
    yaml.Scanner, yaml.Serializer, yaml.Emitter, yaml.width = _Scanner, _Serializer, _Emitter, sys.maxsize
    yaml.composer.warn_double_anchors = False
    lines = [line for line in re.sub(r"(?m)(^|\s)#.*", "", body).splitlines() if line.strip(" -")]
    keys, _ = _indents([line for line in lines if not line.lstrip().startswith("- ")])
    items, dash = _indents(lines)
    keys = keys or 2
    items, dash = (items, dash) if dash is not None and dash >= 0 else (keys + 2, keys)
    yaml.indent(mapping=keys, sequence=items, offset=dash)
    if root := yaml.compose(body):
        yaml.serialize(_updated(root, current, wanted), written)
    elif wanted:
        written.write(to_yaml(wanted))
    return text.removesuffix(body) + written.getvalue()


def _indents(lines: list[str]) -> Any:
    """ruamel's guess: the indentation of the first list and of its dashes, or else of the first mapping."""
    return load_yaml_guess_indent("\n".join(lines), yaml=SimpleNamespace(load=str))[1:]


def _node(value: Any) -> Any:
    return YAML().compose(to_yaml([value])).value[0]


def _updated(node: Any, old: Any, new: Any) -> Any:
    """`node`, which reads as `old`, made to read as `new`. The comments below it stay below it."""
    if _same(old, new):
        return node
    below = _take_lines(node)
    if isinstance(node, SequenceNode) and isinstance(old, list) and isinstance(new, list):
        _update_items(node, old, new)
    elif not (isinstance(node, MappingNode) and isinstance(new, dict) and _update_keys(node, old, new)):
        node, replaced = _node(new), node
        node.anchor, node.comment = replaced.anchor, replaced.comment and [replaced.comment[0], None]
    if not isinstance(node, ScalarNode) and not (old and new):
        node.flow_style = not new
    _add_lines(_last(node), below)
    return node


def _update_items(node: Any, old: list[Any], new: list[Any]) -> None:
    items, rest, node.value = node.value, list(new), []
    for item, value in zip(items, old, strict=True):
        if rest and _same(value, rest[0]):
            node.value.append(item)
            del rest[0]
        else:
            _add_lines(_last(node), _take_lines(item))
    node.value += map(_node, rest)


def _update_keys(node: Any, old: Any, new: dict[Any, Any]) -> bool:
    """False if a key that must go is not written here, as when it came through `<<`."""
    if not isinstance(old, dict):
        return False
    gone = {str(key) for key in old if key not in new}
    entries, node.value = node.value, []
    for name, value in entries:
        if str(name.value) in gone:
            _add_lines(_last(node), _take_lines(value))
        else:
            node.value.append((name, value))
    # Of repeated keys the last counts.
    places = {str(name.value): at for at, (name, _) in enumerate(node.value)}
    for key, wanted in new.items():
        if key in old and (at := places.get(str(key))) is not None:
            name, value = node.value[at]
            node.value[at] = name, _updated(value, old[key], wanted)
        elif key not in old or not _same(old[key], wanted):
            node.value.append((_node(key), _node(wanted)))
    return gone <= {str(name.value) for name, _ in entries}


def _last(node: Any) -> Any:
    """The node on the last line of `node`. ruamel hangs the comments that follow on that one."""
    while not isinstance(node, ScalarNode) and not node.flow_style and node.value:
        node = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
    return node


def _take_lines(node: Any) -> str:
    """Take off the comments and blank lines below `node`, and leave the comment beside it."""
    last = _last(node)
    if not (last.comment and last.comment[0]) or getattr(last, "style", None) in ("|", ">"):
        return ""
    beside, _, below = last.comment[0].value.partition("\n")
    last.comment[0].value = f"{beside}\n"
    if not beside:
        last.comment[0] = None
    return str(below)


def _add_lines(node: Any, lines: str) -> None:
    if lines:
        node.comment = node.comment or [None, None]
        node.comment[0] = node.comment[0] or CommentToken("\n", CommentMark(0))
        node.comment[0].value += lines
