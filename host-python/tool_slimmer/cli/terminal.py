"""Everything that is drawn: text, tables, progress bars and questions.

rich is slow to import and JSON needs none of it, so each function imports its part.
"""

from __future__ import annotations

import logging
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ..escaping import printable
from ..reports.common import Progress, silent

if TYPE_CHECKING:
    from rich.console import Console, RenderableType
    from rich.table import Table
    from rich.text import Text

#: A view turns a report into the parts to print, with a blank line between them.
Parts = Iterator["RenderableType"]

_MARKS = {
    "pass": ("✓", "green"),
    "info": ("•", "cyan"),
    "warn": ("!", "yellow"),
    "fail": ("✗", "red"),
}


def console(*, stderr: bool = False) -> Console:
    from rich.console import Console

    stream = sys.stderr if stderr else sys.stdout
    if hasattr(stream, "reconfigure"):
        stream.reconfigure(errors="replace")
    return Console(file=stream, markup=False, highlight=False, emoji=False)


def clean_log_record(record: logging.LogRecord) -> bool:
    """A logging filter for warnings, which go to standard error and may quote a file."""
    record.msg, record.args = printable(record.getMessage()), ()
    return True


def show(parts: Iterable[RenderableType]) -> None:
    screen = console()
    for number, part in enumerate(parts):
        if number:
            screen.print()
        screen.print(part)


def text(value: object, style: str = "") -> Text:
    """A value for people: yes or no, 12,345, lists with commas, `~` for home, commands in colour."""
    from rich.text import Text

    if isinstance(value, Text):
        return value
    if isinstance(value, bool):
        value = "yes" if value else "no"
    elif isinstance(value, int | float):
        value = f"{value:,}"
    elif isinstance(value, list):
        value = ", ".join(map(str, value))
    plain = printable("" if value is None else str(value))
    if len(home := str(Path.home())) > 1:
        plain = re.sub(rf"(?<![\w/.'\"]){re.escape(home)}(?=/)", "~", plain)
    written = Text(plain, style)
    written.highlight_regex(r"`[^`]+`", "cyan")
    return written


def mark(status: str) -> Text:
    return text(*_MARKS[status])


def counted(count: float, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """A header that starts with `>` stands over figures. Only the last column is wrapped, if that will do."""
    from rich import box
    from rich.table import Table

    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    cells = [[text(cell) for cell in row] for row in rows]
    room = shutil.get_terminal_size().columns // 2
    for place, header in enumerate(headers):
        is_short = all(row[place].cell_len <= room for row in cells)
        drawn.add_column(
            header.removeprefix(">"),
            justify="right" if header.startswith(">") else "left",
            overflow="fold",
            no_wrap=is_short and (place == 0 or header.startswith(">")),
        )
    for row in cells:
        drawn.add_row(*row)
    return drawn


def grid(rows: Iterable[Sequence[object]]) -> Table:
    """Columns without a header, of which the last is wrapped."""
    from rich.table import Table

    cells = [[text(cell) for cell in row] for row in rows]
    drawn = Table.grid(padding=(0, 1))
    for place in range(width := max(map(len, cells), default=0)):
        drawn.add_column(overflow="fold", no_wrap=place < width - 1)
    for row in cells:
        drawn.add_row(*row)
    return drawn


def facts(values: Mapping[str, object]) -> Table:
    """Labelled values. Those that are `None` are left out."""
    return grid((text(f"{label} ", "dim"), value) for label, value in values.items() if value is not None)


def remarks(status: str, messages: Sequence[object], style: str = "") -> Parts:
    """The messages, each after the mark of `status`; nothing if there are none."""
    if messages:
        yield grid((mark(status), text(message, style)) for message in messages)


def snippet(source: str) -> RenderableType:
    """Lines of YAML, or of a diff."""
    from rich.padding import Padding

    styles = {"+": "green", "-": "red", "@": "dim"}
    lines = (text(line, styles.get(line[:1], "")) for line in source.splitlines())
    return Padding(text("\n").join(lines), (0, 0, 0, 2), expand=False)


@contextmanager
def progress(task: str) -> Iterator[Progress]:
    """A bar on standard error, if that is a terminal. It pulses until it is told a total, and then goes."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich.progress import BarColumn, SpinnerColumn, TaskProgressColumn, TextColumn
    from rich.progress import Progress as Bar

    columns = (SpinnerColumn(), TextColumn("{task.description}"), BarColumn(), TaskProgressColumn())
    with Bar(*columns, console=console(stderr=True), transient=True, redirect_stdout=False) as bar:
        line = bar.add_task(task, total=None)
        yield lambda doing, done, total: bar.update(line, description=doing, completed=done, total=total)


def confirm(question: str, *, default: bool = True) -> bool:
    """Ask, if someone is there to answer; else the answer is no."""
    from rich.prompt import Confirm

    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    try:
        return Confirm.ask(text(question), console=console(stderr=True), default=default)
    except EOFError:
        return False


def complain(message: str) -> None:
    """An error, on standard error and unwrapped, so that a command in it can be copied."""
    console(stderr=True).print(text("error: ", "bold red") + text(message), soft_wrap=True)
