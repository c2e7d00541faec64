"""Changes a YAML document by replacing only the text that must change.

A round-trip dumper would re-indent the rest, and write YAML 1.2, where Hermes reads a bare `off` as false.
"""

from __future__ import annotations

import re
import sys
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

#: Each step mends one key or item. A document that needs more is one that the steps cannot mend.
_MOST_STEPS = 500
_ABSENT = object()


class _Composer(yaml.SafeLoader):
    """Leaves each alias where it is written, rather than putting its anchor's node there."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if not self.check_event(yaml.AliasEvent):
            return super().compose_node(parent, index)
        alias = self.get_event()  # type: ignore[no-untyped-call]
        return ScalarNode("alias", f"*{alias.anchor}", alias.start_mark, alias.end_mark)


class _Dumper(yaml.SafeDumper):
    """Indents lists under their keys, as Hermes does, and invents no anchors."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True


def to_yaml(value: Any, *, flow: bool = False) -> str:
    """`value` as YAML, with its keys in their order and no line folded."""
    return yaml.dump(
        value, Dumper=_Dumper, default_flow_style=flow, sort_keys=False, allow_unicode=True, width=sys.maxsize
    )


def same(one: Any, other: Any) -> bool:
    """Equality under which NaN is itself and true is not 1."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    return repr(one) == repr(other)


def splice(text: str, wanted: dict[Any, Any]) -> str | None:
    """`text`, edited until it reads as `wanted`; `None` if that cannot be done."""
    for _ in range(_MOST_STEPS):
        try:
            current = yaml.load(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)) or {}
            if same(current, wanted):
                return text
            edited = _Document(text).step(current, wanted)
        except yaml.YAMLError:
            return None
        if edited == text:
            return None
        text = edited
    return None


def _inline(value: Any) -> str:
    return to_yaml([value], flow=True).strip()[1:-1]


def _is_block(node: Node) -> bool:
    return isinstance(node, MappingNode | SequenceNode) and not node.flow_style


def _end(node: Node) -> int:
    """Where a node's own text ends. A block's end mark lies beyond the comments that follow it."""
    while _is_block(node):
        node = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
    return int(node.end_mark.index)


class _Document:
    """One text. Each method returns it with one edit made."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.newline = next(iter(re.findall(r"\r\n|\n|\r", text[:10_000])), "\n")

    def step(self, current: dict[Any, Any], wanted: dict[Any, Any]) -> str:
        root: Any = yaml.compose(self.text, _Composer)
        if current:
            return self._mapping(root, current, wanted) or self._put(root, _inline(wanted))
        rest = _Document(self._put(root, "")) if root else self
        return rest._add_lines(len(rest.text), 0, wanted)

    def _mapping(self, node: MappingNode, current: dict[Any, Any], wanted: dict[Any, Any]) -> str | None:
        key = next(
            k for k in (*wanted, *current) if not same(current.get(k, _ABSENT), wanted.get(k, _ABSENT))
        )
        # Of repeated keys the last counts. One that came through `<<` has no entry, so it gets its own.
        entry = next((pair for pair in reversed(node.value) if pair[0].value == str(key)), None)
        if entry is None:
            return self._append(node, {key: wanted[key]}) if key in wanted else None
        name, value = entry
        if key not in wanted:
            return self._remove_lines(name, value) if _is_block(node) and len(node.value) > 1 else None
        old, new = current[key], wanted[key]
        edited = None
        if isinstance(value, MappingNode) and isinstance(new, dict) and old:
            edited = self._mapping(value, old, new)
        elif isinstance(value, SequenceNode) and isinstance(new, list) and old:
            edited = self._sequence(value, old, new)
        return edited or self._replace(node, name, value, new)

    def _sequence(self, node: SequenceNode, current: list[Any], wanted: list[Any]) -> str | None:
        at = next((at for at, item in enumerate(current) if not same([item], wanted[at : at + 1])), None)
        if at is None:
            return self._append(node, wanted[len(current) :])
        is_removable = _is_block(node) and len(current) > 1
        return self._remove_lines(node.value[at], node.value[at]) if is_removable else None

    def _append(self, node: Node, more: Any) -> str:
        first, last = node.value[0], node.value[-1]
        first, last = (first[0], last[1]) if isinstance(node, MappingNode) else (first, last)
        if not _is_block(node):
            return f"{self.text[: _end(last)]}, {_inline(more)[1:-1]}{self.text[_end(last) :]}"
        line = self.text[first.start_mark.index - first.start_mark.column : first.start_mark.index]
        return self._add_lines(self._next_line(_end(last)), len(line) - len(line.lstrip(" ")), more)

    def _replace(self, parent: Node, name: Node, value: Node, new: Any) -> str:
        start, end = value.start_mark.index, _end(value)
        anchor = "".join(re.findall(r"^&\S+", self.text[start:end]))
        before = self.text[:start]
        if _is_block(value) or value.start_mark.line > name.end_mark.line:
            before = self.text[: self.text.index(":", name.end_mark.index) + 1]
        end = len(self.text[:end].rstrip())
        was_flow = isinstance(value, MappingNode | SequenceNode) and value.flow_style and value.value
        as_block = _is_block(parent) and isinstance(new, dict | list) and new and not was_flow
        head = " ".join(filter(None, (before.rstrip(" "), anchor, "" if as_block else _inline(new))))
        edited = _Document(head + self.text[end:])
        if not as_block:
            return edited.text
        return edited._add_lines(edited._next_line(len(head)), name.start_mark.column + 2, new)

    def _put(self, node: Node, text: str) -> str:
        return self.text[: node.start_mark.index] + text + self.text[_end(node) :]

    def _next_line(self, end: int) -> int:
        found = re.compile(r"\r\n|\n|\r").search(self.text, max(end - 1, 0))
        return found.end() if found else len(self.text)

    def _add_lines(self, at: int, indent: int, value: Any) -> str:
        start = self.newline if at and self.text[at - 1] not in "\r\n" else ""
        lines = "".join(" " * indent + line + self.newline for line in to_yaml(value).splitlines())
        return self.text[:at] + start + lines + self.text[at:]

    def _remove_lines(self, first: Node, last: Node) -> str:
        start = first.start_mark.index - first.start_mark.column
        return self.text[:start] + self.text[self._next_line(_end(last)) :]
