"""Turn the standard layout into edits."""

from difflib import SequenceMatcher
from itertools import accumulate

from stipule.grammar.formatter import format_source
from stipule.lsp.workspace import File


def layout_edits(file: File) -> list[tuple[int, int, str]]:
    """Replace only the lines that differ, so that the cursor stays. A faulty file is left alone."""
    if file.parsed.errors:
        return []
    old, new = _lines(file.source.text), _lines(format_source(file.source, file.parsed.tree))
    starts = [0, *accumulate(map(len, old))]
    line_end = "\r\n" if file.raw.partition("\n")[0].endswith("\r") else "\n"
    return [
        (starts[first], starts[last], "".join(new[begin:end]).replace("\n", line_end))
        for tag, first, last, begin, end in SequenceMatcher(None, old, new).get_opcodes()
        if tag != "equal"
    ]


def _lines(text: str) -> list[str]:
    *whole, rest = text.split("\n")
    return [f"{line}\n" for line in whole] + [rest] * bool(rest)
