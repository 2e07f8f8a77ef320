"""One scan of a text, whose spans are fetched only when they are asked for."""

from bisect import bisect_right
from typing import Self

from stipule.clinical.result import Modification
from stipule.runtime.mode import Mode
from stipule.runtime.program import Level
from stipule.runtime.repair.kinds import keep_capitals
from stipule.runtime.result import Result
from stipule.runtime.scanner import Span


class Scan:
    """Holds one of a mode's scanners for the length of a `with` block."""

    __slots__ = ("_mode", "_scanner", "text")

    def __init__(self, mode: Mode, text: str) -> None:
        self._mode, self._scanner, self.text = mode, mode.borrow(), text
        self._scanner.read(text)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._mode.give_back(self._scanner)

    def spans(self, name: str) -> list[Span]:
        """List the spans of an exposed name, from left to right."""
        return self._scanner.select(self._mode.spec.exposed[name])

    def starts(self, name: str) -> set[int]:
        """Give the places where the spans of a name start."""
        return {span.start for span in self.spans(name)}

    def texts(self, name: str) -> list[str]:
        """Give the text of each span of a name."""
        return [self.text[start:end] for start, end, _ in self.spans(name)]

    def replacements(self) -> list[Modification]:
        """Give the edits of the mode's rules. Of two that overlap, the leftmost stays."""
        rules, judge = self._mode.spec.rules, self._mode.judge(None)
        if not (report := self._scanner.judge(judge.levels, True)):
            return []
        places = Result(judge, self.text, report)._places(Level.EDIT)
        edits: list[Modification] = []
        for index, start, end in sorted(places, key=lambda place: (place[1], -place[2])):
            rule, before = rules[index], self.text[start:end]
            if rule.fix and rule.fix.text and (not edits or edits[-1].end <= start):
                after = _with_marks_of(before, keep_capitals(before, rule.fix.text))
                edits.append(Modification(rule.code, before, after, start, end))
        return edits


def _with_marks_of(before: str, after: str) -> str:
    """Move emphasis marks that open or close inside a phrase to the replacement's edges."""
    words = before.split()
    opening = "".join(word[: len(word) - len(word.lstrip("*_"))] for word in words)
    closing = "".join(word[len(word.rstrip("*_")) :] for word in words)
    return opening + after + closing


def last_from(spans: list[Span], position: int) -> Span | None:
    """Find the last span that starts at or before a position."""
    index = bisect_right(spans, (position + 1,))
    return spans[index - 1] if index else None


def within(spans: list[Span], outer: Span) -> list[Span]:
    """List the spans that start in another."""
    return spans[bisect_right(spans, (outer.start,)) : bisect_right(spans, (outer.end,))]
