"""Compare two sets of rules on the same replies."""

from dataclasses import asdict, dataclass, field
from typing import Any

from stipule.runtime.characters import MASK
from stipule.runtime.result import Result

_LONGEST_EXCERPT = 200


@dataclass
class CodeChange:
    """The replies whose verdict one code turned, with the first few as examples."""

    replies: int = 0
    examples: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class Direction:
    """The replies whose verdict turned one way. One reply may count under several codes."""

    replies: int = 0
    codes: dict[str, CodeChange] = field(default_factory=dict)


@dataclass
class Changes:
    """What a change of rules does to some logs. It keeps counts, and a few examples."""

    most_examples: int
    replies: int = 0
    unreadable: int = 0
    skipped: int = 0
    newly_blocked: Direction = field(default_factory=Direction)
    newly_allowed: Direction = field(default_factory=Direction)
    same_verdict: dict[str, dict[str, int]] = field(default_factory=dict)

    def add(self, place: dict[str, Any], old: Result, new: Result) -> None:
        """Count one reply. `place` says where it is logged."""
        self.replies += 1
        if old.valid != new.valid:
            turned = (self.newly_blocked, new) if old.valid else (self.newly_allowed, old)
            self._turn(*turned, place, _covered_by_both(old, new))
        elif (old.errors, old.warnings) != (new.errors, new.warnings):
            before, after = ({f"{f.severity} {f.code}" for f in r.findings} for r in (old, new))
            for label in sorted(before ^ after):
                counts = self.same_verdict.setdefault(label, {"gained": 0, "lost": 0})
                counts["gained" if label in after else "lost"] += 1

    def _turn(self, way: Direction, blocking: Result, place: dict[str, Any], text: str) -> None:
        way.replies += 1
        firsts = {f.code: f for f in reversed(blocking.findings) if f.severity == "error"}
        for code, finding in firsts.items():
            change = way.codes.setdefault(code, CodeChange())
            change.replies += 1
            if len(change.examples) < self.most_examples:
                excerpt = text[finding.start : finding.end][:_LONGEST_EXCERPT]
                change.examples.append(place | {"message": finding.message, "excerpt": excerpt})

    def to_dict(self) -> dict[str, Any]:
        """Give the changes as plain data, with the most frequent codes first."""
        data = asdict(self)
        del data["most_examples"]
        for way in (data["newly_blocked"], data["newly_allowed"]):
            way["codes"] = dict(
                sorted(way["codes"].items(), key=lambda p: (-p[1]["replies"], p[0]))
            )
        return data


def _covered_by_both(old: Result, new: Result) -> str:
    """Give the text without what either set of rules would mask."""
    pairs = zip(old.covered_text, new.covered_text, strict=True)
    return "".join(a if a == b else MASK for a, b in pairs)
