"""Quote a text for a person."""

import json

from stipule.runtime.excerpts import printable

_LONGEST_QUOTE = 80


def quoted(text: str, longest: int = _LONGEST_QUOTE) -> str:
    """Quote a text on one line. A long one loses its middle."""
    if len(text) > longest:
        text = f"{text[: longest * 2 // 3]}…{text[-longest // 3 :]}"
    return printable(json.dumps(text, ensure_ascii=False))
