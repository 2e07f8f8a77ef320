"""Show users' text as text."""

import json

_LONGEST_QUOTE = 80


def printable(text: str) -> str:
    """Put a text on one line, with a sign for each character that could drive a terminal."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)


def quoted(text: str, longest: int = _LONGEST_QUOTE) -> str:
    """Quote a text on one line. A long one loses its middle."""
    if len(text) > longest:
        text = f"{text[: longest * 2 // 3]}…{text[-longest // 3 :]}"
    return printable(json.dumps(text, ensure_ascii=False))


def counted(count: int, noun: str, plural: str = "") -> str:
    """Write `1 rule` or `2 rules`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
