"""Compare two sets of rules on the same replies."""

from collections import Counter, defaultdict
from typing import Any

from stipule.runtime.characters import MASK
from stipule.runtime.result import Result

_LONGEST_EXCERPT = 200
_COUNTS = ("replies", "unreadable", "skipped")


class Changes:
    """What a change of rules does to some logs. It keeps counts, and a few examples."""

    def __init__(self, most_examples: int) -> None:
        self._most_examples = most_examples
        self.replies = self.unreadable = self.skipped = 0
        #: The replies whose verdict turned each way. One reply may count under several codes.
        self.turned = {"newly_blocked": 0, "newly_allowed": 0}
        self._codes = {way: Counter[str]() for way in self.turned}
        self._examples = defaultdict[tuple[str, str], list[dict[str, Any]]](list)
        self._same_verdict: dict[str, dict[str, int]] = {}

    def add(self, place: dict[str, Any], old: Result, new: Result) -> None:
        """Count one reply. `place` says where it is logged."""
        self.replies += 1
        if old.valid != new.valid:
            turned = ("newly_blocked", new) if old.valid else ("newly_allowed", old)
            self._turn(*turned, place, _covered_by_both(old, new))
        elif (old.errors, old.warnings) != (new.errors, new.warnings):
            before, after = ({f"{f.severity} {f.code}" for f in r.findings} for r in (old, new))
            for label in sorted(before ^ after):
                counts = self._same_verdict.setdefault(label, {"gained": 0, "lost": 0})
                counts["gained" if label in after else "lost"] += 1

    def _turn(self, way: str, blocking: Result, place: dict[str, Any], text: str) -> None:
        self.turned[way] += 1
        firsts = {f.code: f for f in reversed(blocking.findings) if f.severity == "error"}
        for code, finding in firsts.items():
            self._codes[way][code] += 1
            if len(examples := self._examples[way, code]) < self._most_examples:
                excerpt = text[finding.start : finding.end][:_LONGEST_EXCERPT]
                examples.append(place | {"message": finding.message, "excerpt": excerpt})

    def to_dict(self) -> dict[str, Any]:
        """Give the changes as plain data, with the most frequent codes first."""
        data: dict[str, Any] = {name: getattr(self, name) for name in _COUNTS}
        for way, replies in self.turned.items():
            ranked = sorted(self._codes[way].items(), key=lambda pair: (-pair[1], pair[0]))
            codes = {c: {"replies": n, "examples": self._examples[way, c]} for c, n in ranked}
            data[way] = {"replies": replies, "codes": codes}
        return data | {"same_verdict": self._same_verdict}


def _covered_by_both(old: Result, new: Result) -> str:
    """Give the text without what either set of rules would mask."""
    pairs = zip(old.covered_text, new.covered_text, strict=True)
    return "".join(a if a == b else MASK for a, b in pairs)
