"""The verdict on one reply. Most callers read only `valid`, so the rest is built on demand."""

import re
import struct
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, NotRequired, TypedDict, cast

from stipule.runtime.characters import LINE_BREAK, covered, covered_at
from stipule.runtime.kernel._glue import Verdict
from stipule.runtime.program import MAX_FINDINGS, Level

_ERROR = Level.ERROR.value
_RECORD = struct.Struct("4I")
_LINE_FEED = re.compile("\n")
_Fault = tuple[str, str, str, int, int, int, int, str | None]
_new = tuple.__new__


class Grading(NamedTuple):
    """How grave each rule is in a mode at one phase. `levels` has a byte for each of `codes`."""

    mode: str
    phase: int
    rules_hash: str
    codes: tuple[str, ...]
    levels: bytes
    masks: frozenset[str]  # the codes whose findings are values to hide

    @property
    def errors(self) -> set[str]:
        """The codes that make a reply invalid."""
        return {c for c, level in zip(self.codes, self.levels, strict=True) if level == _ERROR}


class FindingData(TypedDict):
    """A finding as JSON. `path` is there only for a finding in a block or a tool call."""

    code: str
    severity: Literal["error", "warning"]
    message: str
    start: int
    end: int
    line: int
    column: int
    path: NotRequired[str]


class ResultData(TypedDict):
    """The verdict on one reply, as JSON."""

    valid: bool
    mode: str
    errors: list[str]
    warnings: list[str]
    findings: list[FindingData]
    omitted: dict[str, int]
    phase: int
    rules_hash: str


class Finding(NamedTuple):
    """One fault. Offsets count code points from 0; `line` and `column` count from 1."""

    code: str
    severity: str
    message: str
    start: int
    end: int
    line: int = 0
    column: int = 0
    path: str | None = None

    def to_dict(self) -> FindingData:
        """Give the finding as plain data."""
        data = dict(zip(self._fields, self, strict=True))
        if self.path is None:
            del data["path"]
        return cast("FindingData", data)


def located(text: str, faults: Sequence[_Fault]) -> list[Finding]:
    """Give each finding its line and column, from its start."""
    if not faults:
        return []
    last = max([fault[3] for fault in faults])
    breaks = LINE_BREAK if "\r" in text else _LINE_FEED  # a literal is found faster
    starts = [0] + [found.end() for found in breaks.finditer(text, 0, last + 1)]
    findings = []
    for code, severity, message, start, end, _, _, path in faults:
        line = bisect_right(starts, start)
        column = start - starts[line - 1] + 1
        findings.append(_new(Finding, (code, severity, message, start, end, line, column, path)))
    return findings


def records_in(report: bytes) -> Iterator[tuple[int, int, int, int]]:
    """Give the level, rule, start and end of each record in a report of the kernel."""
    return _RECORD.iter_unpack(report and report.split(b"\1", 3)[-1])


class Result(Verdict):
    """Whether a reply keeps its contract, and every finding.

    `valid` says that there is no error. `errors` and `warnings` list each as `CODE: message`.
    """

    __slots__ = ()
    _grading: Grading

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._grading, self._text, self._report)

    @property
    def mode(self) -> str:
        """The mode's own name, whichever alias was used."""
        return self._grading.mode

    @property
    def phase(self) -> int:
        """The rollout phase."""
        return self._grading.phase

    @property
    def rules_hash(self) -> str:
        """A name for the rules and overrides that judged the reply."""
        return self._grading.rules_hash

    @property
    def omitted(self) -> dict[str, int]:
        """For each code that reached the cap on findings, how many more it had."""
        if len(self._report) < _RECORD.size * MAX_FINDINGS:
            return {}
        codes, records = self._grading.codes, records_in(self._report)
        return {codes[rule]: more for level, rule, more, _ in records if level == Level.OMITTED}

    @property
    def findings(self) -> list[Finding]:
        """The errors and warnings with their places, rule by rule."""
        if self._findings is None:
            self._findings = located(self._text, self._faults()) if self._report else []
        return list(self._findings)

    @property
    def covered_text(self) -> str:
        """The text for a log: what a rule would mask is covered, and every offset still holds."""
        masks, text = self._grading.masks, self._text
        if not masks.isdisjoint(self.omitted):
            return covered(text)
        findings = self.findings if masks else ()
        return covered_at(text, ((f.start, f.end) for f in findings if f.code in masks))

    def _faults(self) -> list[_Fault]:
        codes, faults = self._grading.codes, list[_Fault]()
        errors, warnings, paths = iter(self.errors), iter(self.warnings), iter(self._paths)
        for level, rule, start, end in records_in(self._report):
            if level <= _ERROR:
                severity, lines = ("error", errors) if level == _ERROR else ("warning", warnings)
                code = codes[rule]
                message = next(lines)[len(code) + 2 :]
                faults.append((code, severity, message, start, end, 0, 0, next(paths) or None))
        return faults

    def to_dict(self) -> ResultData:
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
        return hash((self._grading, *self.errors, *self.warnings))

    def __repr__(self) -> str:
        found = f"errors={self.errors!r}, warnings={self.warnings!r}"
        return f"Result(valid={self.valid}, mode={self.mode!r}, {found})"
