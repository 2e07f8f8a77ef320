"""Check one batch. Every engine maps this same function."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from json.encoder import encode_basestring_ascii as quoted
from typing import Any, NamedTuple

from stipule.audit.logs import Batch
from stipule.audit.replies import Fields, LoggedReply, day_of, replies_in
from stipule.audit.tally import MOST_EXAMPLES, MOST_LOCATED, Tally
from stipule.enforcement.gates import Gate
from stipule.io.records import Record
from stipule.runtime.context import NO_CONTEXT, Context
from stipule.runtime.engine import Engine
from stipule.runtime.errors import InputError
from stipule.runtime.mode import Mode
from stipule.runtime.repair.fixing import fix
from stipule.runtime.result import Finding, Result
from stipule.runtime.spec import LAST_PHASE

_CONTEXT = 90
_LONGEST_MARK = 240


class Job(NamedTuple):
    """All that an audit depends on, beside its logs. `usual` fills in for a silent record."""

    engine: Engine
    fields: Fields = Fields()
    mode: str | None = None
    usual: Context = NO_CONTEXT
    gates: tuple[Gate, ...] = ()


class Checked(NamedTuple):
    """What came of one batch. The findings and the unreadable records are JSON Lines."""

    tally: Tally
    findings: bytes
    unreadable: bytes


# All that the counts need of a reply, which most share with many others: its mode, its codes with
# their severities, the codes that fixes mend, and whether they make it valid.
_Outcome = tuple[Mode, frozenset[tuple[str, str]], frozenset[str], bool]
_NONE: frozenset[Any] = frozenset()


@dataclass(slots=True)
class _Case:
    """One reply on its way through the stages."""

    line: int
    reply: LoggedReply
    mode: Mode
    text: str
    context: Context
    result: Result | None = None
    findings: list[Finding] = field(default_factory=list)
    valid: bool = True
    mended: frozenset[str] = _NONE
    made_valid: bool = False
    unreadable: bool = False


def check_batch(job: Job, batch: Batch) -> Checked:
    """Check every reply of a batch."""
    worker = _Worker(job, batch.path)
    cases = worker.cases_in(list(batch.records()))
    # A stage at a time, and a mode at a time, keeps the processor's caches warm.
    by_mode = sorted(cases, key=lambda case: case.mode.name)
    worker.each(by_mode, worker.check)
    worker.each([case for case in by_mode if case.findings], worker.fix)
    if job.gates:
        worker.each(cases, worker.run_gates)
    worker.each(cases, worker.count)
    return worker.checked()


class _Worker:
    def __init__(self, job: Job, path: str) -> None:
        self._job, self._path, self._file = job, path, quoted(path)
        self._tally = Tally()
        self._outcomes: defaultdict[_Outcome, int] = defaultdict(int)
        self._days: defaultdict[tuple[str, bool], int] = defaultdict(int)
        self._findings: list[str] = []
        self._unreadable: list[dict[str, Any]] = []
        self._fixable = cache(_fixable_codes)

    def _note_unreadable(self, line: int, error: object) -> None:
        self._unreadable.append({"file": self._path, "line": line, "error": str(error)})

    def cases_in(self, records: list[Record]) -> list[_Case]:
        job, cases = self._job, []
        for line, record, error in records:
            try:
                if error:
                    raise InputError(error)
                for reply in replies_in(record, self._job.fields):
                    if reply.is_idle(job.mode):
                        self._tally.counts["total", "unchecked"] += 1
                    else:
                        cases.append(
                            _Case(line, reply, *reply.read(job.engine, job.mode, job.usual))
                        )
            except InputError as problem:
                self._note_unreadable(line, problem)
        return cases

    def each(self, cases: list[_Case], stage: Callable[[_Case], None]) -> None:
        for case in cases:
            try:
                if not case.unreadable:
                    stage(case)
            except InputError as problem:
                case.unreadable = True
                self._note_unreadable(case.line, problem)

    def check(self, case: _Case) -> None:
        case.result = result = case.mode.check(case.text, case.context)
        case.findings, case.valid = result.findings, result.valid

    def fix(self, case: _Case) -> None:
        if not self._fixable(case.mode).isdisjoint([finding[0] for finding in case.findings]):
            fixed = fix(case.mode, case.text, case.context)
            case.mended = frozenset([edit.code for edit in fixed.edits])
            if case.context.tool_calls:
                left = {finding.code for finding in fixed.result.findings}
                case.mended |= {f.code for f in case.findings if f.path and f.code not in left}
            case.made_valid = fixed.result.valid and not case.valid

    def run_gates(self, case: _Case) -> None:
        if case.reply.text is None or case.mode.is_input:
            return
        context = case.reply.for_gates(case.context)
        for gate in self._job.gates:
            review = gate.review(case.text, context)
            case.findings += [f._replace(code=gate.code_prefix + f.code) for f in review.findings]
            self._tally.counts["total", "without evidence"] += review.decision == "skip"
            if review.errors:
                case.valid = case.made_valid = False

    def count(self, case: _Case) -> None:
        time, findings = case.reply.time, case.findings
        if case.reply.text is None and not (findings or case.mode.reads_calls):
            self._tally.counts["total", "unchecked"] += 1
            return
        day = day_of(time) if time else ""
        if day is None:
            self._tally.counts["total", "unreadable time"] += 1
        codes = frozenset([finding[:2] for finding in findings]) if findings else _NONE
        self._days[day or "", case.valid] += 1
        self._outcomes[case.mode, codes, case.mended, case.made_valid] += 1
        if findings and case.result is not None:
            self._write(case.line, case.reply, case.result, findings)

    def _write(
        self, line: int, reply: LoggedReply, result: Result, findings: list[Finding]
    ) -> None:
        mode = result.mode
        name = "null" if reply.id is None else quoted(str(reply.id))
        head = f'{{"file": {self._file}, "line": {line}, "id": {name}, "mode": {quoted(mode)}'
        examples = self._tally.examples
        for code, severity, message, start, end, _, _, _ in findings:
            self._findings.append(
                f'{head}, "code": {quoted(code)}, "severity": "{severity}", '
                f'"message": {quoted(message)}, "start": {start}, "end": {end}}}\n'
            )
            kept = examples.get(code) or examples.setdefault(code, [])
            if len(kept) < MOST_EXAMPLES and not (kept and kept[-1]["line"] == line):
                kept.append(
                    {
                        "file": self._path,
                        "line": line,
                        "message": message,
                        "text": _excerpt(result.covered_text, start, end),
                    }
                )

    def checked(self) -> Checked:
        counts = self._tally.counts
        for outcome, count in self._outcomes.items():
            for key in _keys(outcome):
                counts[key] += count
        for (day, valid), count in self._days.items():
            counts["day", day] += count
            counts["invalid day", day] += count * (not valid)
        counts["total", "unreadable"] += len(self._unreadable)
        self._unreadable.sort(key=lambda record: record["line"])
        self._tally.located = self._unreadable[:MOST_LOCATED]
        unreadable = "".join(f"{json.dumps(record)}\n" for record in self._unreadable)
        return Checked(self._tally, "".join(self._findings).encode(), unreadable.encode())


def _fixable_codes(mode: Mode) -> set[str]:
    return {rule.code for rule in mode.spec.rules if rule.fix}


def _excerpt(text: str, start: int, end: int) -> list[str]:
    """Give the text before, in and after a span."""
    first, cut = max(0, start - _CONTEXT), min(end, start + _LONGEST_MARK)
    after = text[end : end + _CONTEXT] + "…" * (end + _CONTEXT < len(text)) if cut == end else "…"
    return ["…" * bool(first) + text[first:start], text[start:cut], after]


def _keys(outcome: _Outcome) -> Iterable[tuple[str, str]]:
    mode, found, mended, made_valid = outcome
    codes = {code for code, _ in found}
    errors = {code for code, severity in found if severity == "error"}
    yield "mode", mode.name
    yield from (("code", code) for code in codes)
    yield from (("error code", code) for code in errors)
    yield from (("mended code", code) for code in mended & codes)
    if errors:
        yield "invalid mode", mode.name
    if made_valid:
        yield "total", "made valid"
    for phase in range(1, LAST_PHASE + 1):
        grading = mode.grading(phase)
        if codes & grading.errors or errors.difference(grading.codes):
            yield "phase", str(phase)
