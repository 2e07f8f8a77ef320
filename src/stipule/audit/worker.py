"""Check one batch. Every engine maps this same function."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from json.encoder import encode_basestring_ascii as quoted
from typing import Any, NamedTuple

from stipule.audit.gates import Fault, ground_faults, scrub_faults
from stipule.audit.logs import Batch
from stipule.audit.replies import Fields, Reply, day_of, replies_in
from stipule.audit.tally import MOST_EXAMPLES, MOST_LOCATED, Tally
from stipule.io.records import Record
from stipule.runtime.context import References
from stipule.runtime.engine import RuleSet
from stipule.runtime.errors import InputError
from stipule.runtime.mode import Mode
from stipule.runtime.program import Level
from stipule.runtime.repair.fixing import Fixer
from stipule.runtime.spec import LAST_PHASE

_CONTEXT = 90
_LONGEST_MARK = 240
_RECORD_OPTIONS = frozenset(("blocks", "references", "phase"))


class Job(NamedTuple):
    """All that an audit depends on, beside its logs."""

    rules: RuleSet
    fields: Fields = Fields()
    mode: str | None = None
    phase: int | None = None
    references: References | None = None
    scrub: bool = False
    ground: bool = False
    model: str | bool | None = None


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
    reply: Reply
    text: str
    mode: Mode
    blocks: Any
    references: Any
    phase: Any
    faults: list[Fault] = field(default_factory=list)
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
    worker.each([case for case in by_mode if case.faults], worker.fix)
    if job.scrub or job.ground:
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
        self._mode = cache(job.rules._mode)

    def _note_unreadable(self, line: int, error: object) -> None:
        self._unreadable.append({"file": self._path, "line": line, "error": str(error)})

    def cases_in(self, records: list[Record]) -> list[_Case]:
        cases = []
        for line, record, error in records:
            try:
                if error:
                    raise InputError(error)
                for reply in replies_in(record, self._job.fields):
                    if reply.text is None:
                        self._tally.counts["total", "unchecked"] += 1
                    else:
                        cases.append(self._case(line, reply, reply.text))
            except InputError as problem:
                self._note_unreadable(line, problem)
        return cases

    def _case(self, line: int, reply: Reply, text: str) -> _Case:
        job = self._job
        if not (name := reply.mode or job.mode):
            raise InputError("the record has no mode; give --mode or --mode-field")
        blocks, references, phase = None, job.references, job.phase
        if not _RECORD_OPTIONS.isdisjoint(reply.record):
            blocks, phase = reply.option("blocks"), phase or reply.option("phase")
            references = own if (own := reply.option("references")) is not None else references
        return _Case(line, reply, text, self._mode(str(name)), blocks, references, phase)

    def each(self, cases: list[_Case], stage: Callable[[_Case], None]) -> None:
        for case in cases:
            try:
                if not case.unreadable:
                    stage(case)
            except InputError as problem:
                case.unreadable = True
                self._note_unreadable(case.line, problem)

    def check(self, case: _Case) -> None:
        reason = case.reply.finish_reason
        result = case.mode.check(case.text, case.blocks, case.references, case.phase, reason)
        case.faults, case.valid = result._faults(), result.valid

    def fix(self, case: _Case) -> None:
        mode, reason = case.mode, case.reply.finish_reason
        if not self._fixable(mode).isdisjoint([fault[0] for fault in case.faults]):
            fixer = Fixer(mode, mode.judge(case.phase), case.blocks, case.references, reason)
            fixed = fixer.fix(case.text)
            case.mended = frozenset([edit.code for edit in fixed.edits])
            case.made_valid = fixed.result.valid and not case.valid

    def run_gates(self, case: _Case) -> None:
        case.faults += (gated := self._gate_faults(case.reply, case.text))
        if any(severity == "error" for _, severity, *_ in gated):
            case.valid = case.made_valid = False

    def count(self, case: _Case) -> None:
        time, faults = case.reply.time, case.faults
        day = day_of(time) if time else ""
        if day is None:
            self._tally.counts["total", "unreadable time"] += 1
        codes = frozenset([fault[:2] for fault in faults]) if faults else _NONE
        self._days[day or "", case.valid] += 1
        self._outcomes[case.mode, codes, case.mended, case.made_valid] += 1
        if faults:
            self._write(case.line, case.reply, case.text, case.mode.name, faults)

    def _gate_faults(self, reply: Reply, text: str) -> list[Fault]:
        faults = scrub_faults(reply, text) if self._job.scrub else []
        grounding = ground_faults(reply, text, self._job.model) if self._job.ground else []
        self._tally.counts["total", "without evidence"] += grounding is None
        return faults + (grounding or [])

    def _write(self, line: int, reply: Reply, text: str, mode: str, faults: list[Fault]) -> None:
        name = "null" if reply.id is None else quoted(str(reply.id))
        head = f'{{"file": {self._file}, "line": {line}, "id": {name}, "mode": {quoted(mode)}'
        examples = self._tally.examples
        for code, severity, message, start, end in faults:
            self._findings.append(
                f'{head}, "code": "{code}", "severity": "{severity}", '
                f'"message": {quoted(message)}, "start": {start}, "end": {end}}}\n'
            )
            kept = examples.get(code) or examples.setdefault(code, [])
            if len(kept) < MOST_EXAMPLES and not (kept and kept[-1]["line"] == line):
                kept.append(
                    {
                        "file": self._path,
                        "line": line,
                        "message": message,
                        "text": _excerpt(text, start, end),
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
        judge = mode.judge(phase)
        blocking = {
            c for c, level in zip(judge.codes, judge.levels, strict=True) if level == Level.ERROR
        }
        if codes & blocking or errors.difference(judge.codes):
            yield "phase", str(phase)
