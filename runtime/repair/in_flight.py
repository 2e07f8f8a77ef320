"""A stream that makes a mode's fixes on the way.

Each look has two steps. It fixes the text so far, and keeps the start of it that no further text
can edit otherwise. That start is then held to the rules as any stream is, so safety never rests on
the first step: at worst an edit comes late, or is one that `fix` on the whole would not have made.
"""

import re

from msgspec.structs import replace

from stipule.runtime.context import Context
from stipule.runtime.mode import Mode
from stipule.runtime.program import Level
from stipule.runtime.repair.edits import Edit, Site, apply_edits
from stipule.runtime.repair.fixing import fix
from stipule.runtime.result import records_in
from stipule.runtime.stream import Stream

_REST_OF_A_WORD = re.compile(r"[!-~]*\s*")
_EMPHASIS = re.compile(r"\*+|~~+|(?<![^\W_])_+|_+(?![^\W_])")
_MARKER = re.compile(r"[\s>]*[*+-]\s")
_NO_WORD = re.compile(r"(?:<[^<>]*>|(?<![^\n])[ >]*\d+)\Z")
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n(?=\W*\w)")
_LONGEST_TAG = 300


class MendingStream(Stream):
    """What it releases is the start of what `fix` makes of the whole reply."""

    def __init__(self, mode: Mode, context: Context) -> None:
        super().__init__(mode, context)
        self._kinds = {rule.code: rule.fix_kind for rule in mode.spec.rules}
        # A last paragraph is added at the close. Citations are numbered only from a table.
        idle = ("", "append", *["number"] * (context.references is None))
        rows = [
            (level, bool(level) and rule.fix_kind not in idle, rule.fix_kind)
            for rule, level in zip(mode.spec.rules, self._grading.levels, strict=True)
        ]
        self._undecided = bytes(Level.IN_FLIGHT * edits for _, edits, _ in rows)
        self._holding = bytes(Level.ERROR if edits else level for level, edits, _ in rows)
        without_appends = bytes(level * (kind != "append") for level, _, kind in rows)
        self._fixing = self._grading._replace(levels=without_appends)
        self._shown = ""  # the mended text, as far as it was released
        self._start, self._taken = (
            "",
            0,
        )  # its last start, and how much of the reply that stands for
        self._sites: list[Site] | None = []
        self._edits: list[Edit] = []

    def _look(self) -> str:
        text = self._text()
        with self._mode.scan(text, self._context, arriving=True) as scan:
            hold, _ = scan.settle(self._undecided)
            records = records_in(scan.report(self._fixing.levels, True))
        sites = [
            (a, b) for level, rule, a, b in records if level == Level.EDIT and self._undecided[rule]
        ]
        is_fresh = sites != self._sites
        if is_fresh:
            self._edits = fix(self._mode, text, self._context, self._fixing).edits
        taken = self._final_before(text, hold, sites)
        made = [edit for edit in self._edits if edit.end <= taken]
        start = apply_edits(text, made, 0, taken)
        if not start.startswith(self._shown):
            self._sites = None
            return ""
        with self._mode.scan(start, self._context, arriving=True) as scan:
            safe, is_stuck = scan.settle(self._holding)
            if is_stuck and (is_fresh or not sites):
                self._blocked = scan.settle(self._grading.levels)[1]
            released = self._release(start, scan, safe)
        self._start, self._taken, self._shown = start, taken, start[: self._released]
        # Edits that are out need not be worked out again.
        waiting = len(start) - self._released
        ends = [end for _, end in sites] + [edit.end for edit in self._edits]
        are_out = max(ends, default=0) <= taken - waiting
        self._sites = sites if are_out and not (is_stuck and sites) else None
        return released

    def _final_before(self, text: str, hold: int, sites: list[Site]) -> int:
        """Find how much of the reply has all its edits, in the form that they will keep."""
        edits, end = self._edits, hold
        for start, stop in sites:
            if start < end and not any(e.start <= stop and start <= e.end for e in edits):
                end = start
        closed = _closed_before(text, hold)
        for edit in edits:
            kind = self._kinds[edit.code]
            stands_alone = kind in ("mask", "replace") and _stands_alone(text, edit, hold)
            if kind == "number" or not (stands_alone or edit.end <= closed):
                end = min(end, edit.start)
        end = _word_end_before(text, end)
        for edit in reversed(edits):
            if edit.start < end < edit.end:
                end = _word_end_before(text, edit.start)
        return end

    def _whole(self, context: Context) -> tuple[str, Context]:
        text = self._text()
        for candidate in (text, self._start + text[self._taken :]):
            if (fixed := fix(self._mode, candidate, context)).text.startswith(self._shown):
                return fixed.text, replace(context, tool_calls=fixed.tool_calls)
        return candidate, replace(context, tool_calls=fixed.tool_calls)


def _word_end_before(text: str, at: int) -> int:
    """Go back over the gaps, marks, tags and list numbers that a later edit may take along."""
    while at:
        if (
            found := _NO_WORD.search(text, max(at - _LONGEST_TAG, 0), at)
            if text[at - 1] in ">0123456789"
            else None
        ):
            at = found.start()
        elif text[at - 1].isalnum():
            break
        else:
            at -= 1
    return at


def _may_be_in_json(text: str, at: int) -> bool:
    is_open = any(text.count(a, 0, at) > text.count(b, 0, at) for a, b in ("{}", "[]"))
    return is_open or (text.lstrip("\ufeff \t\r\n").startswith('"') and text.count('"', 0, at) < 2)


def _closed_before(text: str, hold: int) -> int:
    """Find the end of the last paragraph that another has followed."""
    last = max((found.end() for found in _BLANK_LINE.finditer(text, 0, hold)), default=0)
    return 0 if _may_be_in_json(text, last) else last


def _stands_alone(text: str, edit: Edit, hold: int) -> bool:
    """Tell whether an edit's words are in no JSON, and hold no mark that awaits its partner."""
    rest = _REST_OF_A_WORD.match(text, edit.end)
    end, start = rest.end() if rest else hold, text.rfind("\n", 0, edit.start) + 1
    if end >= hold or "\n" in edit.before or _may_be_in_json(text, edit.start):
        return False
    if not _EMPHASIS.search(text, max(edit.start - 1, 0), edit.end + 1):
        return True
    marker = _MARKER.match(text, start)
    marks = _EMPHASIS.findall(text, marker.end() if marker else start, end)
    return all(marks.count(mark) % 2 == 0 for mark in set(marks))
