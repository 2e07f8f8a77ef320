"""Edits as values, and the one function that applies them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypedDict, cast

Site = tuple[int, int]
#: Where to cut, and what to put there.
Change = tuple[int, int, str]


class EditData(TypedDict):
    """An edit as JSON."""

    start: int
    end: int
    code: str
    before: str
    after: str


class Edit(NamedTuple):
    """`text[start:end]`, which was `before`, becomes `after`. `code` names the rule."""

    start: int
    end: int
    code: str
    before: str
    after: str

    def to_dict(self) -> EditData:
        """Give the edit as plain data."""
        return cast("EditData", self._asdict())


def apply_edits(text: str, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
    """Apply edits that are in order and don't overlap, to a text or a stretch of it."""
    pieces: list[str] = []
    for edit in edits:
        pieces += (text[start : edit.start], edit.after)
        start = edit.end
    pieces.append(text[start:end])
    return "".join(pieces)


def changed(text: str, changes: Iterable[Change], start: int = 0, end: int | None = None) -> str:
    """Apply changes that belong to no rule yet."""
    return apply_edits(text, (Edit(at, to, "", "", new) for at, to, new in changes), start, end)


def compose(original: str, earlier: Sequence[Edit], current: str, later: list[Edit]) -> list[Edit]:
    """Restate two rounds of edits as one on the original text. Edits that touch become one."""
    if not earlier:
        return later
    # Each stretch of the current text, with how much longer it is than what it stands for.
    stretches: list[tuple[int, int, int, str, Edit | None]] = []
    shift = 0
    for edit in earlier:
        growth = len(edit.after) - len(edit.before)
        stretches.append((edit.start + shift, edit.end + shift + growth, growth, edit.code, None))
        shift += growth
    stretches += [(edit.start, edit.end, 0, edit.code, edit) for edit in later]
    stretches.sort(key=lambda stretch: stretch[:2])

    composed, shift, index = [], 0, 0
    while index < len(stretches):
        start, end, _, code, _ = stretches[index]
        first, inner = start - shift, []
        while index < len(stretches) and stretches[index][0] <= end:
            _, reach, growth, _, made = stretches[index]
            end, shift, index = max(end, reach), shift + growth, index + 1
            inner += [made] if made else []
        after = apply_edits(current, inner, start, end)
        composed.append(Edit(first, end - shift, code, original[first : end - shift], after))
    return composed
