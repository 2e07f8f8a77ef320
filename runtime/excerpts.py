"""Show a stretch of users' text as text, with carets under it."""

import re
import unicodedata
from collections.abc import Callable

_WIDTH = 100
_LEAD = 30
_LINE_END = re.compile(r"[\r\n]")


def printable(text: str) -> str:
    """Put a text on one line, with a sign for each character that could drive a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)


def _columns(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.category(c) == "Mn" for c in text)


def excerpt(
    text: str, start: int, end: int, line: int, column: int, paint: Callable[[str], str] = str
) -> list[str]:
    """Give the line on which `text[start:end]` begins, and a line of carets below it."""
    line_start = start - column + 1
    line_end = found.start() if (found := _LINE_END.search(text, start)) else len(text)
    first = line_start if line_end - line_start <= _WIDTH else max(line_start, start - _LEAD)
    last = min(line_end, first + _WIDTH)
    before = "…" * (first > line_start) + printable(text[first:start])
    marked = printable(text[start : min(end, last)])
    after = printable(text[end:last]) + "…" * (last < line_end)
    carets = paint("^" * max(1, _columns(marked)))
    return [
        f" {line} | {before}{paint(marked)}{after}".rstrip(),
        f" {' ' * len(str(line))} | {' ' * _columns(before)}{carets}",
    ]
