"""Prints results as Markdown tables, so that they can be pasted into the docs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence


def show(title: str, head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [list(head), *([_text(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    lines = (" | ".join(map(str.ljust, row, widths)) for row in cells)
    print(f"\n## {title}\n", *(f"| {line} |" for line in lines), sep="\n", flush=True)


def verdict(target: str, met: bool) -> str:
    return f"{target} {'met' if met else 'MISSED'}"


def _text(cell: object) -> str:
    return f"{cell:.3f}" if isinstance(cell, float) else "" if cell is None else str(cell)
