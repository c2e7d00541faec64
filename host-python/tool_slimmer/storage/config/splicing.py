"""Changes a YAML text in the places that differ, and leaves every other character as it is.

Import it late, since it imports ruamel.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from pprint import saferepr  # To compare by: key order does not count, NaN is itself and true is not 1.
from typing import Any

from ruamel.yaml import events

from ...errors import InputError
from ..text import parse_yaml, to_yaml, yaml_reader

#: A change to an anchored value shows through its aliases, which the next pass then writes out.
_PASSES = 4

_REST_OF_LINE = re.compile(r"[^\r\n]*(\r\n?|\n|)")
_COLON = re.compile(r"(?:[ \t]*:)?")
_COMMA = re.compile(r"(?:\s|#[^\r\n]*[\r\n])*(,(?: *(?![ \t#]))?)")

#: Where a piece of the text starts and ends, and what takes its place.
Splice = tuple[int, int, str]


@dataclass
class _Node:
    event: Any
    start: int
    end: int
    #: A list's items, or a mapping's keys and values in turn.
    children: list[_Node] = field(default_factory=list)

    @property
    def is_block(self) -> bool:
        return bool(self.children) and not self.event.flow_style

    def leaves(self) -> Iterator[_Node]:
        for child in self.children:
            yield from child.leaves()
        if not self.children:
            yield self


def rewritten(text: str, current: Any, wanted: Any, path: Path) -> str:
    """`text`, which reads as `current`, changed to read as `wanted`."""
    with suppress(InputError):
        for _ in range(_PASSES):
            if saferepr(current) == saferepr(wanted):
                return text
            text = _Document(text).changed(current, wanted)
            current = parse_yaml(text, path) or {}
    raise InputError(f"{path} cannot be changed without disturbing its other keys; edit it by hand")


class _Document:
    def __init__(self, text: str) -> None:
        self._newline = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
        self._text = text + self._newline if text and text[-1] not in "\r\n" else text
        # New lines are indented as the first nested mapping and the first list are.
        above = r"(?m)^( *)[\w-]+:[ \t]*(?:#.*)?\r?\n(?:[ \t]*(?:#.*)?\r?\n)*\1"
        keys, dash = (re.search(above + below, text) for below in (r"( +)\w", r"( *)- "))
        self._step, self._dash = (len(found[2]) if found else 2 for found in (keys, dash))

    def changed(self, old: Any, new: Any) -> str:
        text, roots = self._text, self._roots()
        if root := next((each for each in roots if each.children), None):
            splices = list(self._update(root, None, old, new, False))
        else:
            splices = [(each.start, each.end, "") for each in roots]
            splices.append((len(text), len(text), self._block(new, 0)))
        # From the end, so that of two insertions in one place the earlier ends up first.
        for start, end, piece in sorted(splices, key=lambda splice: splice[:2])[::-1]:
            text = text[:start] + piece + text[end:]
        return text

    def _roots(self) -> list[_Node]:
        opened = [_Node(None, 0, 0)]
        for event in yaml_reader(self._text).parse(self._text):
            parent = opened[-1]
            if isinstance(event, events.CollectionEndEvent):
                parent.end = parent.children[-1].end if parent.is_block else event.end_mark.index
                opened.pop()
            elif isinstance(event, events.NodeEvent):
                node = _Node(event, event.start_mark.index, event.end_mark.index)
                is_value = isinstance(parent.event, events.MappingStartEvent) and len(parent.children) % 2
                if is_value and node.start == node.end:  # The parser puts a blank value after the next token.
                    node.start = node.end = self._after_colon(parent.children[-1])
                parent.children.append(node)
                if isinstance(event, events.CollectionStartEvent):
                    opened.append(node)
        return opened[0].children

    def _update(self, node: _Node, key: _Node | None, old: Any, new: Any, in_flow: bool) -> Iterator[Splice]:
        if saferepr(old) == saferepr(new):
            return
        if not (node.children and type(old) is type(new) and (new or not node.is_block)):
            yield from self._replace(node, key, new, in_flow)
            return
        added: Any
        if isinstance(new, dict):
            entries = list(zip(node.children[::2], node.children[1::2], strict=True))
            names = [_name(each) for each, _ in entries]
            # Of a repeated key the last counts. One that a merge brings is overridden by a new entry.
            own = dict(zip(names, entries, strict=True))
            for name in own.keys() & new.keys():
                yield from self._update(
                    own[name][1], own[name][0], old.get(name), new[name], not node.is_block
                )
            gone = [name in old and name not in new for name in names]
            added = {k: v for k, v in new.items() if k not in own and saferepr([v]) != _shown(old, k)}
        else:
            entries, added, gone = [(item, item) for item in node.children], list(new), []
            for item in old:
                gone.append(saferepr([item]) != saferepr(added[:1]))
                added = added if gone[-1] else added[1:]
        yield from (self._in_block if node.is_block else self._in_flow)(node, entries, gone, added)

    def _in_block(
        self, node: _Node, entries: list[tuple[_Node, _Node]], gone: list[bool], added: Any
    ) -> Iterator[Splice]:
        for (first, last), is_gone in zip(entries, gone, strict=True):
            if is_gone:
                yield self._without(first, last)
        if added:
            start = node.children[0].start
            if isinstance(added, list):
                start = self._text.rfind("-", 0, start)
            end = self._line_end(node.end)
            yield end, end, self._block(added, start - self._line_start(start))

    def _in_flow(
        self, node: _Node, entries: list[tuple[_Node, _Node]], gone: list[bool], added: Any
    ) -> Iterator[Splice]:
        kept = [last for (_, last), is_gone in zip(entries, gone, strict=True) if not is_gone]
        commas = [_COMMA.match(self._text, last.end) for _, last in entries]
        for (first, last), is_gone, comma in zip(entries, gone, commas, strict=True):
            if is_gone:
                yield first.start, last.end, ""
                end = self._line_end(last.end)
                yield end, end, self._comments(first.start, last.end, first, last)
            if comma and (is_gone or (last is kept[-1] and not commas[-1])):
                yield *comma.span(1), ""
        if added:
            place = kept[-1].end if kept else entries[0][0].start
            is_json = getattr(entries[0][0].event, "style", None) == '"'
            yield place, place, (", " if kept else "") + _inline(added, is_json)[1:-1]

    def _replace(self, node: _Node, key: _Node | None, new: Any, in_flow: bool) -> Iterator[Splice]:
        is_anchored = node.event.anchor and not isinstance(node.event, events.AliasEvent)
        head = f" &{node.event.anchor}" if is_anchored else ""
        end, below = self._line_end(node.end), ""
        if key and not in_flow and new and isinstance(new, dict | list):
            indent = self._step if isinstance(new, dict) else self._dash
            below = self._block(new, key.start - self._line_start(key.start) + indent)
        else:
            head += f" {_inline(new)}"
        start = self._after_colon(key) if key else node.start
        if node.is_block:
            properties = re.compile(r"([ \t]+[&!]\S+)*").match(self._text, start)
            yield start, properties.end() if properties else start, head
            yield self._without(node.children[0], node)
        else:
            # A comment between the colon and the value stays. A text block ends with its line.
            start = node.start if "#" in self._text[start : node.start] else start
            yield start, start + len(self._text[start : node.end].rstrip()), head
            below = self._comments(node.start, node.end, node) + below
        yield end, end, below

    def _without(self, first: _Node, last: _Node) -> Splice:
        """Take out the lines from `first` to `last`, but for their comments."""
        start, end = self._line_start(first.start), self._line_end(last.end)
        return start, end, self._comments(start, end, first, last)

    def _comments(self, start: int, end: int, *nodes: _Node) -> str:
        """Those among `nodes` from `start` to `end`, each on a line of its own."""
        rest = list(self._text[start:end])
        for leaf in (leaf for node in nodes for leaf in node.leaves()):
            rest[leaf.start - start : leaf.end - start] = "x" * (leaf.end - leaf.start)
        comments = re.findall(r"(?m)^( *)[^#\n]*(#[^\r\n]*)", "".join(rest))
        return "".join(indent + comment + self._newline for indent, comment in comments)

    def _block(self, value: Any, column: int) -> str:
        margin = " " * column
        if isinstance(value, list):
            return "".join(f"{margin}- {_inline(item)}{self._newline}" for item in value)
        lines = ""
        for key, item in value.items():
            if item and isinstance(item, dict | list):
                indent = self._step if isinstance(item, dict) else self._dash
                lines += f"{margin}{_inline(key)}:{self._newline}{self._block(item, column + indent)}"
            else:
                lines += f"{margin}{_inline(key)}: {_inline(item)}{self._newline}"
        return lines

    def _after_colon(self, key: _Node) -> int:
        return found.end() if (found := _COLON.match(self._text, key.end)) else key.end

    def _line_start(self, place: int) -> int:
        return max(self._text.rfind(end, 0, place) for end in "\r\n") + 1

    def _line_end(self, place: int) -> int:
        """The start of the line after the character before `place`."""
        return found.end() if (found := _REST_OF_LINE.match(self._text, place - 1)) else place


def _shown(mapping: dict[Any, Any], key: object) -> str:
    return saferepr([mapping[key]] if key in mapping else [])


def _name(key: _Node) -> object:
    """A key as it is read, which for `on` or `404` is no text."""
    written = getattr(key.event, "value", None)
    if written and not key.event.style and re.fullmatch(r"\d+|[A-Za-z]{2,5}", written):
        return parse_yaml(f"[{written}]", Path())[0]
    return written


def _inline(value: Any, is_json: bool = False) -> str:
    """`value` on one line, so that YAML 1.1 reads it rightly even between brackets."""
    if isinstance(value, dict):
        pairs = (f"{_inline(key, is_json)}: {_inline(item, is_json)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(_inline(item, is_json) for item in value)}]"
    plain = to_yaml([value]).strip()[2:]
    if isinstance(value, str) and (is_json or plain != value or re.search(r"[?:,\[\]{}]", value)):
        return json.dumps(value, ensure_ascii=not value.isprintable())
    return plain
