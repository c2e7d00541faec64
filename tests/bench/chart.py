"""Draws the results as one SVG: recall by set on the left, the bill and the time to select on the right."""

from __future__ import annotations

from collections.abc import Iterator
from html import escape

from .bill import CACHES
from .peers import PEERS
from .sets import Json

WIDTH = 900
_INK, _FAINT = "#1f2328", "#59636e"
_PEER, _OTHER, _OURS, _BEST = "#b6bec8", "#7d8793", "#3b8ede", "#14467f"
_BAR, _GAP = 11, 13

#: A series' label and colour.
Series = tuple[str, str]


def draw(results: Json) -> str:
    recall = {
        f"{name}\n{result['tools']:,} tools": _recalls(result["recall"])
        for name, result in results["recall"].items()
    }
    bill = {
        result["set"] if result["kind"] == "all" else f"· {result['kind']}": [
            result["shares"][cache] for cache in CACHES
        ]
        for result in results["bill"]
        if result["model"] == "at once"
    }
    speed: dict[str, list[float]] = {}
    for row in (row for row in results["speed"] if row["against"] in PEERS and row["what"] == "select, ms"):
        speed.setdefault(f"{row['tools']:,} tools", [row["ours"] * 1000]).insert(-1, row["theirs"] * 1000)

    systems = [("best peer", _PEER), ("hybrid (default)", _OURS), ("semantic", _BEST)]
    ways = [(f"{cache} cache", colour) for cache, colour in zip(CACHES, (_OURS, _BEST, _OTHER), strict=True)]
    engines = [("ratel-ai", _PEER), ("bm25s", _OTHER), ("Tool Slimmer", _OURS)]
    lower = 32 + _height(bill) + 56
    height = max(32 + _height(recall), lower + _height(speed)) + 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        f' viewBox="0 0 {WIDTH} {height}" font-family="Helvetica, Arial, sans-serif" role="img">',
        "<title>Tool Slimmer and its peers: recall, simulated bill and time to select</title>",
        f'<rect width="{WIDTH}" height="{height}" rx="8" fill="#fff"/>',
        *_panel(24, 32, "Needed tools found", "Recall@8; higher is better", systems, recall, ".2f"),
        *_panel(480, 32, "Simulated bill", "Hermes alone is 1; lower is better", ways, bill, ".2f"),
        *_panel(480, lower, "Time to select", "Median microseconds; lower is better", engines, speed, ".0f"),
        "</svg>",
    ]
    return "\n".join(parts) + "\n"


def _recalls(recall: Json) -> list[float]:
    return [max(recall[peer]["all"] for peer in PEERS), recall["hybrid"]["all"], recall["semantic"]["all"]]


def _height(groups: dict[str, list[float]]) -> int:
    return 58 + sum(len(values) * _BAR + _GAP for values in groups.values())


def _panel(
    x: int, y: int, title: str, note: str, series: list[Series], groups: dict[str, list[float]], form: str
) -> Iterator[str]:
    yield _text(x, y, title, 15, _INK, ' font-weight="bold"')
    yield _text(x, y + 18, note, 12, _FAINT)
    left = x
    for label, colour in series:
        yield f'<rect x="{left}" y="{y + 31}" width="10" height="10" fill="{colour}"/>'
        yield _text(left + 14, y + 40, label, 12, _INK)
        left += 34 + 6 * len(label)

    start = x + 14 + 6 * max(len(line) for label in groups for line in label.splitlines())
    scale = (x + 370 - start) / max(1, *(value for values in groups.values() for value in values))
    y += 58
    for label, values in groups.items():
        lines = label.splitlines()
        for at, line in enumerate(lines):
            baseline = y + len(values) * _BAR // 2 + 10 - 7 * len(lines) + 13 * at
            yield _text(x, baseline, line, 11 if at else 12, _FAINT if at else _INK)
        for (_, colour), value in zip(series, values, strict=True):
            length = round(value * scale)
            yield f'<rect x="{start}" y="{y}" width="{length}" height="{_BAR - 1}" fill="{colour}"/>'
            yield _text(start + length + 4, y + 9, format(value, form), 10, _FAINT)
            y += _BAR
        y += _GAP


def _text(x: int, y: int, text: str, size: int, colour: str, more: str = "") -> str:
    return (
        f'<text x="{x}" y="{y}" font-size="{size}" fill="{colour}"{more}>{escape(text, quote=False)}</text>'
    )
