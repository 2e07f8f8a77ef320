"""The report's examples: cut from a reply, sampled from all of the logs, and chosen to differ."""

import re
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

MOST_SHOWN = 3
#: For each mode, code and severity.
MOST_KEPT = 12

_CONTEXT = 90
_LONGEST_MARK = 240
_LONGEST_LABEL = 400
_WORD = re.compile(r"[^\W\d_]+")
# Two examples that share more of their words than this would show the reader the same thing.
_MOST_LIKENESS = 0.8


class Example(NamedTuple):
    """One finding, with its masked excerpt. `day` and `id` are empty where the log has none."""

    file: str
    line: int
    id: str
    day: str
    mode: str
    severity: str
    message: str
    path: str
    before: str
    marked: str
    after: str

    @property
    def excerpt(self) -> str:
        """The text that is shown."""
        return self.before + self.marked + self.after


def excerpt(text: str, start: int, end: int) -> tuple[str, str, str]:
    """Give the text before, in and after a span. The two sides hold whole words where they can."""
    before, after = text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT]
    if start > _CONTEXT:
        before = "…" + (before.partition(" ")[2] or before)
    if end - start > _LONGEST_MARK:
        marked = text[start : start + _LONGEST_MARK]
        return before.lstrip(), marked.rpartition(" ")[0] or marked, "…"
    if end + _CONTEXT < len(text):
        after = (after.rpartition(" ")[0] or after) + "…"
    return before.lstrip(), text[start:end], after.rstrip()


def shortened(label: str) -> str:
    """Cut a message or an id that a log has made too long to read."""
    return label if len(label) <= _LONGEST_LABEL else f"{label[:_LONGEST_LABEL]}…"


def gist(text: str) -> int:
    """Hash a text's words, without its numbers, marks and case. It is the same in every process."""
    return zlib.crc32(" ".join(_WORD.findall(text.lower())).encode())


def sampled(kept: dict[int, Example], later: dict[int, Example]) -> dict[int, Example]:
    """Keep the lowest gists: an even sample of the distinct excerpts, each at its first place."""
    merged = later | kept
    return {key: merged[key] for key in sorted(merged)[:MOST_KEPT]}


def _words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text.lower()))


def _shared(one: str, other: str) -> float:
    first, second = _words(one), _words(other)
    return len(first & second) / len(first | second) if first or second else 1.0


def _likeness(example: Example, chosen: Sequence[Example]) -> float:
    return max(
        _shared(example.marked, other.marked)
        + _shared(example.excerpt, other.excerpt)
        + (example.mode == other.mode)
        + (example.severity == other.severity)
        + (example.day == other.day) / 4
        for other in chosen
    )


def _repeats(example: Example, other: Example) -> bool:
    if _words(example.excerpt) == _words(other.excerpt):
        return True
    likeness = min(_shared(example.excerpt, other.excerpt), _shared(example.marked, other.marked))
    return likeness > _MOST_LIKENESS


def most_varied(examples: Iterable[Example]) -> list[Example]:
    """Start with the earliest error, and add whichever is least like those before it."""
    left = sorted(examples, key=lambda each: (each.severity != "error", each.file, each.line))
    chosen = left[:1]
    while chosen and len(chosen) < MOST_SHOWN:
        if not (left := [each for each in left if not _repeats(each, chosen[-1])]):
            break
        chosen.append(min(left, key=lambda each: _likeness(each, chosen)))
    return chosen
