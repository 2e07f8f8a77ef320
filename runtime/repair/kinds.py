"""The edit that each kind of fix makes at one place. One that is not sure makes none."""

import re
from collections.abc import Callable

from stipule.runtime.characters import LINE_BREAK
from stipule.runtime.scan import Scan

MASK = "█"

# Where to cut, and what to put there.
Change = tuple[int, int, str]

_SPACE = re.compile(r"\s*")
_EMPHASIS = re.compile(r"\*+|(?<=\s)_+|_+(?=\s)")
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
_LOWER_CASE_WORD = re.compile(r"[a-z]+\b")
_WORD_START = re.compile(r"(?<!\S)\w")


def line_break_of(text: str) -> str:
    """Give a text's own kind of line break."""
    found = LINE_BREAK.search(text) if "\r" in text else None
    return found[0] if found else "\n"


def keep_capitals(before: str, after: str) -> str:
    """Give a replacement the capitals of what it replaces: none, one, one a word, or all."""
    letters = [character for character in before if character.isalpha()]
    if not letters or not letters[0].isupper():
        return after
    if len(letters) > 1 and before.isupper():
        return after.upper()
    titled = len(before.split()) > 1 and before.istitle()
    return _WORD_START.sub(lambda start: start[0].upper(), after, count=0 if titled else 1)


def space_before(text: str, at: int) -> int:
    """Find where the white space that ends at `at` begins."""
    while at and text[at - 1].isspace():
        at -= 1
    return at


def _open_marks(matched: str) -> tuple[str, str]:
    """Find the emphasis that a match opens or closes only, as in `risk **free`."""
    unpaired: list[re.Match[str]] = []
    for mark in _EMPHASIS.finditer(matched):
        if unpaired and unpaired[-1][0] == mark[0]:
            unpaired.pop()
        elif mark.start() > 0 and mark.end() < len(matched):
            unpaired.append(mark)
    opened = "".join(m[0] for m in unpaired if not matched[m.start() - 1].isalnum())
    return opened, "".join(m[0] for m in unpaired if matched[m.start() - 1].isalnum())


def removal(text: str, start: int, end: int, *, parts_words: bool = False) -> Change:
    """Cut a span with the weaker of the two gaps around it, so that no double gap is left."""
    left = space_before(text, start)
    right = found.end() if (found := _SPACE.match(text, end)) else end
    following = text[right : right + 1]
    if left == 0:
        return start, right, ""
    if not following or (right == end and following in ".,;:!?)]*_" and left < start):
        return left, end, ""
    if left == start and right == end:
        return start, end, " " * (parts_words and following.isalnum())
    if left == start:
        return (
            start,
            right
            if text[start - 1] in "([*_" and not text[start - 2 : start].strip("*_")[:1].isalnum()
            else end,
            "",
        )
    if text.count("\n", end, right) > text.count("\n", left, start):
        return left, end, ""
    return start, right, ""


def _remove(scan: Scan, sites: list[tuple[int, int]], _: str | None) -> list[Change]:
    text, changes = scan.text, []
    blocks = {block.start for block in scan.unit("block")}
    unclosed = {span.start for span in scan.unit("unclosed")}
    for start, end in sites:
        matched = text[start:end]
        if start not in blocks:
            changes += _remove_words(text, *_with_emphasis(text, start, end))
            continue
        # With a second opening tag inside, the first was never closed, and prose may follow it.
        opening = matched.partition(">")[0].split()[0].lower()
        if start not in unclosed and f"{opening}>" not in matched[1:].lower():
            changes.append(removal(text, *_with_emphasis(text, start, end), parts_words=True))
    return changes


def _with_emphasis(text: str, start: int, end: int) -> tuple[int, int]:
    """Widen a span over the marks that hold nothing else."""
    marks = found[0] if (found := _EMPHASIS.match(text, end)) else ""
    return (
        (start - len(marks), end + len(marks)) if text.endswith(marks, 0, start) else (start, end)
    )


def _remove_words(text: str, start: int, end: int) -> list[Change]:
    """Cut words, and leave neither a stranded mark nor a sentence without its capital."""
    matched, left, following = text[start:end], space_before(text, start), text[end : end + 1]
    if any(_open_marks(matched)):
        return []
    opens = not left or text[left - 1] in ".!?" or "\n" in text[left:start]
    after_comma = text[left - 1 : left] == ","
    if following and following in ".!?,;:" and (opens or after_comma):
        if after_comma and following != ",":
            return [(left - 1, end, "")]
        end += 1
    start, end, joiner = removal(text, start, end)
    word = _LOWER_CASE_WORD.match(text, end)
    if word and opens and matched.lstrip("*_")[:1].isupper():
        return [(start, end + 1, joiner + word[0][0].upper())]
    return [(start, end, joiner)]


def _replace(scan: Scan, sites: list[tuple[int, int]], new: str | None) -> list[Change]:
    replacement, changes = (new or "").replace("\n", line_break_of(scan.text)), []
    for start, end in sites:
        matched = scan.text[start:end]
        if not _TAG.search(matched, 1):
            opened, closed = _open_marks(matched)
            changes.append((start, end, opened + keep_capitals(matched, replacement) + closed))
    return changes


def _mask(_: Scan, sites: list[tuple[int, int]], mask: str | None) -> list[Change]:
    return [(start, end, MASK * (end - start) if mask is None else mask) for start, end in sites]


def _break_before(scan: Scan, sites: list[tuple[int, int]], breaks: int) -> list[Change]:
    text, line_break, changes = scan.text, line_break_of(scan.text), []
    for start, _ in sites:
        marked = start
        while marked and text[marked - 1] in "*_":
            marked -= 1
        start = marked if marked < start and text[marked - 1].isspace() else start
        left = space_before(text, start)
        found = LINE_BREAK.search(text, left, start)
        if left and not found:
            changes.append((left, start, line_break * breaks))
        elif left and found and breaks > 1 and not LINE_BREAK.search(text, found.end(), start):
            changes.append((found.end(), found.end(), line_break))
    return changes


FIXES: dict[str, Callable[[Scan, list[tuple[int, int]], str | None], list[Change]]] = {
    "remove": _remove,
    "replace": _replace,
    "mask": _mask,
    "new_line": lambda scan, sites, _: _break_before(scan, sites, 1),
    "new_paragraph": lambda scan, sites, _: _break_before(scan, sites, 2),
}
