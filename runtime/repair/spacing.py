"""The gaps between words and lines: closing one after a cut, and opening one for layout."""

import re

from stipule.runtime.characters import LINE_BREAK
from stipule.runtime.repair.edits import Change, Site

_SPACE = re.compile(r"\s*")
_LONGEST_LOOK_BACK = 2_000


def line_break_of(text: str) -> str:
    """Give a text's own kind of line break."""
    found = LINE_BREAK.search(text) if "\r" in text else None
    return found[0] if found else "\n"


def space_before(text: str, at: int) -> int:
    """Find where the white space that ends at `at` begins."""
    while at and text[at - 1].isspace():
        at -= 1
    return at


def space_after(text: str, at: int) -> int:
    """Find where the white space that begins at `at` ends."""
    return found.end() if (found := _SPACE.match(text, at)) else at


def line_start(text: str, at: int) -> int:
    """Find the start of a line, or as much of a very long one as is worth a look."""
    floor = max(at - _LONGEST_LOOK_BACK, 0)
    return max(text.rfind("\n", floor, at) + 1, floor)


def removal(text: str, start: int, end: int, *, parts_words: bool = False) -> Change:
    """Cut a span with the weaker of the two gaps around it, so that no double gap is left."""
    left, right = space_before(text, start), space_after(text, end)
    following = text[right : right + 1]
    if left == 0:
        return start, right, ""
    if not following or (right == end and following in '.,;:!?)]*_~"”' and left < start):
        return left, end, ""
    if left == start and right == end:
        return start, end, " " * (parts_words and following.isalnum())
    if left == start:
        opening = text[max(start - 4, 0) : start]
        is_first = opening[-1] in '([*_~"“>' and not opening.rstrip('*_~"')[-1:].isalnum()
        return start, right if is_first and "\n" not in text[end:right] else end, ""
    if text.count("\n", end, right) > text.count("\n", left, start):
        return left, end, ""
    return start, right, ""


def breaks_before(text: str, sites: list[Site], breaks: int) -> list[Change]:
    """Put each site on a new line, or after a blank one, unless that would split a row or bold."""
    line_break, changes = line_break_of(text), []
    for start, _ in sites:
        marked = start
        while marked and text[marked - 1] in "*_":
            marked -= 1
        start = marked if marked < start and text[marked - 1].isspace() else start
        left = space_before(text, start)
        found = LINE_BREAK.search(text, left, start)
        if left and not found:
            line = text[line_start(text, left) : left]
            if not (line.startswith("|") or line.count("**") % 2):
                changes.append((left, start, line_break * breaks))
        elif left and found and breaks > 1 and not LINE_BREAK.search(text, found.end(), start):
            changes.append((found.end(), found.end(), line_break))
    return changes
