"""The verdict on one reply. Most callers read only `valid`, so the rest is built on demand."""

import re
import struct
from bisect import bisect_right
from typing import Any, NamedTuple

from stipule.runtime.characters import LINE_BREAK
from stipule.runtime.program import Level

_NOTHING_FIRED = (b"", b"", b"", b"")
MAX_FINDINGS = 100

_ERROR = Level.ERROR.value
_RECORD = struct.Struct("4I")
_LINE_FEED = re.compile("\n")


class Judge(NamedTuple):
    """What judged a reply: a mode at one phase. `levels` has a byte for each of `codes`."""

    mode: str
    phase: int
    rules_hash: str
    codes: tuple[str, ...]
    levels: bytes


class Finding(NamedTuple):
    """One fault. Offsets count code points from 0; `line` and `column` count from 1."""

    code: str
    severity: str
    message: str
    start: int
    end: int
    line: int
    column: int
    path: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Give the finding as plain data. `path` is there only for a finding in a block."""
        data = dict(zip(self._fields, self, strict=True))
        if self.path is None:
            del data["path"]
        return data


def _lines(section: bytes) -> list[str]:
    return section[:-1].decode("utf-8", "replace").split("\0") if section else []


class Result:
    """Whether a reply keeps its contract, and every finding."""

    __slots__ = ("_findings", "_judge", "_report", "_text")

    def __init__(self, judge: Judge, text: str, report: bytes) -> None:
        self._judge = judge
        self._text = text
        self._report = report.split(b"\1", 3) if report else _NOTHING_FIRED
        self._findings: list[Finding] | None = None

    @property
    def valid(self) -> bool:
        """Whether there is no error."""
        return not self._report[0]

    @property
    def errors(self) -> list[str]:
        """The errors, each as `CODE: message`."""
        section = self._report[0]
        return section[:-1].decode("utf-8", "replace").split("\0") if section else []

    @property
    def warnings(self) -> list[str]:
        """The warnings, each as `CODE: message`."""
        section = self._report[1]
        return section[:-1].decode("utf-8", "replace").split("\0") if section else []

    @property
    def mode(self) -> str:
        """The mode's own name, whichever alias was used."""
        return self._judge.mode

    @property
    def phase(self) -> int:
        """The rollout phase."""
        return self._judge.phase

    @property
    def rules_hash(self) -> str:
        """A name for the rules and overrides that judged the reply."""
        return self._judge.rules_hash

    @property
    def omitted(self) -> dict[str, int]:
        """For each code that reached the cap on findings, how many more it had."""
        if len(self._report[3]) < _RECORD.size * MAX_FINDINGS:
            return {}
        return {self._judge.codes[rule]: more for rule, more, _ in self._places(Level.OMITTED)}

    @property
    def findings(self) -> list[Finding]:
        """The errors and warnings with their places, rule by rule."""
        if self._findings is None:
            self._findings = self._read_findings()
        return list(self._findings)

    def _records(self) -> list[tuple[int, int, int, int]]:
        return list(_RECORD.iter_unpack(self._report[3]))

    def _places(self, level: Level) -> list[tuple[int, int, int]]:
        """List the rule, start and end of each record of one level."""
        return [(rule, start, end) for kind, rule, start, end in self._records() if kind == level]

    def _faults(self) -> list[tuple[str, str, str, int, int]]:
        """List the code, severity, message, start and end of each finding."""
        if not self._report[3]:
            return []
        codes, faults = self._judge.codes, []
        errors, warnings = iter(self.errors), iter(self.warnings)
        for level, rule, start, end in _RECORD.iter_unpack(self._report[3]):
            if level <= _ERROR:
                severity, lines = ("error", errors) if level == _ERROR else ("warning", warnings)
                faults.append((codes[rule], severity, next(lines).partition(": ")[2], start, end))
        return faults

    def _read_findings(self) -> list[Finding]:
        if not (faults := self._faults()):
            return []
        findings, last = [], max([fault[3] for fault in faults])
        breaks = LINE_BREAK if "\r" in self._text else _LINE_FEED  # a literal is found faster
        starts = [0] + [found.end() for found in breaks.finditer(self._text, 0, last + 1)]
        for fault, path in zip(faults, _lines(self._report[2]), strict=True):
            line = bisect_right(starts, fault[3])
            findings.append(
                Finding._make((*fault, line, fault[3] - starts[line - 1] + 1, path or None))
            )
        return findings

    def to_dict(self) -> dict[str, Any]:
        """Give the result as plain data, ready for JSON."""
        return {
            "valid": self.valid,
            "mode": self.mode,
            "errors": self.errors,
            "warnings": self.warnings,
            "findings": [finding.to_dict() for finding in self.findings],
            "omitted": self.omitted,
            "phase": self.phase,
            "rules_hash": self.rules_hash,
        }

    def __bool__(self) -> bool:
        """Be true for a valid reply, so that `if result:` cannot let a broken one through."""
        return self.valid

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((self._judge, self._report[0], self._report[1]))

    def __repr__(self) -> str:
        found = f"errors={self.errors!r}, warnings={self.warnings!r}"
        return f"Result(valid={self.valid}, mode={self.mode!r}, {found})"
