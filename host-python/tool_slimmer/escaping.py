"""Keeps names and messages, which other people wrote, from acting on a terminal or in Markdown."""

from __future__ import annotations

import re

#: All control characters but tab and newline, those that reverse the direction of text, and lone surrogates.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

#: What starts markup or a link in GitHub's Markdown. Underscores inside a word, as in `read_file`, do not.
_MARKUP = re.compile(r"(?P<in_word>(?<=[^\W_])_+(?=[^\W_]))|[\\`*_\[\]<>&|~$:@]|(?<=www)\.", re.IGNORECASE)


def printable(text: str) -> str:
    """`text` without the characters that steer a terminal."""
    return _CONTROLS.sub("", text)


def markdown_text(text: str) -> str:
    """`text` as Markdown that shows it literally, for a table's cell or the rest of a line."""
    line = printable(" ".join(text.split()))
    return _MARKUP.sub(lambda found: found["in_word"] or f"\\{found[0]}", line)
