"""Turn the findings of the rules on promises into edits."""

from stipule.runtime.mode import Mode
from stipule.runtime.program import Level
from stipule.runtime.repair.covering import keep_capitals
from stipule.runtime.repair.edits import Edit
from stipule.runtime.result import records_in
from stipule.runtime.scan import Scan


def replacements(mode: Mode, scan: Scan) -> list[Edit]:
    """Give the edits of the mode's rules. Of two that overlap, the leftmost stays."""
    edits: list[Edit] = []
    if not (report := scan.report(mode.grading().levels, True)):
        return edits
    for level, index, start, end in sorted(records_in(report), key=lambda r: (r[2], -r[3])):
        rule, before = mode.spec.rules[index], scan.text[start:end]
        is_free = not edits or edits[-1].end <= start
        if level == Level.EDIT and rule.fix and rule.fix.text and is_free:
            after = _with_marks_of(before, keep_capitals(before, rule.fix.text))
            edits.append(Edit(start, end, rule.code, before, after))
    return edits


def _with_marks_of(before: str, after: str) -> str:
    """Move emphasis marks that open or close inside a phrase to the replacement's edges."""
    words = before.split()
    opening = "".join(word[: len(word) - len(word.lstrip("*_"))] for word in words)
    closing = "".join(word[len(word.rstrip("*_")) :] for word in words)
    return opening + after + closing
