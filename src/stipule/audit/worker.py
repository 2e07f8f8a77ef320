"""Check one batch. Every engine maps this same function."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from json.encoder import encode_basestring_ascii as quoted
from operator import itemgetter
from typing import Any, NamedTuple

import msgspec

from stipule.audit.logs import Batch
from stipule.audit.replies import Fields, LoggedReply, day_of, replies_in
from stipule.audit.tally import MOST_EXAMPLES, MOST_LOCATED, Tally
from stipule.enforcement.gates import Gate
from stipule.io.records import Record
from stipule.runtime.context import NO_CONTEXT, Context
from stipule.runtime.engine import Engine
from stipule.runtime.errors import InputError
from stipule.runtime.mode import Mode
from stipule.runtime.program import Level
from stipule.runtime.repair.fixing import fix
from stipule.runtime.result import Result, records_in
from stipule.runtime.spec import LAST_PHASE

_CONTEXT = 90
_LONGEST_MARK = 240
_WARNING, _ERROR = Level.WARNING.value, Level.ERROR.value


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


class _Kind(msgspec.Struct, eq=False, gc=False):
    """A code at a severity, and the two as JSON. There is one object for each, to hash quickly."""

    code: str
    severity: str
    json: str


@cache
def _kind(code: str, severity: str) -> _Kind:
    return _Kind(code, severity, f'"code": {quoted(code)}, "severity": "{severity}"')


# A finding's kind, message, start and end.
_Fault = tuple[_Kind, str, int, int]
# All that the counts need of a reply, which most share with many others: its mode, the kinds of its
# findings, the codes that fixes mend, and whether they make it valid.
_Outcome = tuple[Mode, frozenset[_Kind], frozenset[str], bool]
_NONE: frozenset[Any] = frozenset()
_KIND = itemgetter(0)


class _Case(msgspec.Struct, gc=False):
    """One reply on its way through the stages."""

    line: int
    reply: LoggedReply
    mode: Mode
    text: str
    context: Context
    report: bytes = b""
    findings: Sequence[_Fault] = ()
    kinds: frozenset[_Kind] = _NONE
    valid: bool = True
    mended: frozenset[str] = _NONE
    made_valid: bool = False
    unreadable: bool = False

    def result(self) -> Result:
        return Result(self.mode.grading(self.context.phase), self.text, self.report)


def check_batch(job: Job, batch: Batch) -> Checked:
    """Check every reply of a batch."""
    worker = _Worker(job, batch.path)
    cases = worker.cases_in(list(batch.records()))
    # A stage at a time, and a mode at a time, keeps the processor's caches warm.
    by_mode = sorted(cases, key=lambda case: case.mode.name)
    worker.each(by_mode, worker.check)
    faulty = [case for case in by_mode if case.report]
    worker.each(faulty, worker.describe)
    worker.each(faulty, worker.fix)
    if job.gates:
        worker.each(cases, worker.run_gates)
    worker.count([case for case in cases if not case.unreadable])
    return worker.checked()


class _Worker:
    def __init__(self, job: Job, path: str) -> None:
        self._job, self._path, self._file = job, path, quoted(path)
        self._tally = Tally()
        self._findings: list[str] = []
        self._unreadable: list[dict[str, Any]] = []
        self._fixable = cache(_fixable_kinds)
        self._kinds = cache(_kinds_by_level)
        self._exemplified: set[_Kind] = set()
        self._settings: dict[object, tuple[Mode, Context]] = {}

    def _note_unreadable(self, line: int, error: object) -> None:
        self._unreadable.append({"file": self._path, "line": line, "error": str(error)})

    def cases_in(self, records: list[Record]) -> list[_Case]:
        job, cases = self._job, []
        for line, record, error in records:
            try:
                if error:
                    raise InputError(error)
                for reply in replies_in(record, job.fields):
                    if reply.is_idle(job.mode):
                        self._tally.counts["total", "unchecked"] += 1
                    else:
                        cases.append(self._case(line, reply))
            except InputError as problem:
                self._note_unreadable(line, problem)
        return cases

    def _case(self, line: int, reply: LoggedReply) -> _Case:
        """Read a reply. Most differ only in their text, and need not be validated one by one."""
        if known := self._settings.get(setting := reply.setting()):
            return _Case(line, reply, known[0], reply.text or "", known[1])
        mode, text, context = reply.read(self._job.engine, self._job.mode, self._job.usual)
        if setting and not mode.spec.givens:  # those may come from the record's system prompt
            self._settings[setting] = mode, context
        return _Case(line, reply, mode, text, context)

    def each(self, cases: list[_Case], stage: Callable[[_Case], None]) -> None:
        for case in cases:
            try:
                if not case.unreadable:
                    stage(case)
            except InputError as problem:
                case.unreadable = True
                self._note_unreadable(case.line, problem)

    def check(self, case: _Case) -> None:
        with case.mode.scan(case.text, case.context) as scan:
            case.report = scan.report(case.mode.grading(case.context.phase).levels)

    def describe(self, case: _Case) -> None:
        """Read the findings. `Result.findings` takes four times as long, to add their lines."""
        result, kinds = case.result(), self._kinds(case.mode)
        said = {_ERROR: iter(result.errors), _WARNING: iter(result.warnings)}
        case.findings = [
            (kinds[level][rule], next(said[level]).partition(": ")[2], start, end)
            for level, rule, start, end in records_in(case.report)
            if level <= _ERROR
        ]
        case.kinds, case.valid = frozenset(map(_KIND, case.findings)), result.valid

    def fix(self, case: _Case) -> None:
        if not case.kinds.isdisjoint(self._fixable(case.mode)):
            fixed = fix(case.mode, case.text, case.context)
            case.mended = frozenset([edit.code for edit in fixed.edits])
            if case.context.tool_calls:
                left = {finding.code for finding in fixed.result.findings}
                case.mended |= {f.code for f in case.result().findings if f.path} - left
            case.made_valid = fixed.result.valid and not case.valid

    def run_gates(self, case: _Case) -> None:
        if case.reply.text is None or case.mode.is_input:
            return
        context = case.reply.for_gates(case.context)
        for gate in self._job.gates:
            review = gate.review(case.text, context)
            found = [
                (_kind(gate.code_prefix + f.code, f.severity), *f[2:5]) for f in review.findings
            ]
            case.findings = [*case.findings, *found]
            case.kinds |= set(map(_KIND, found))
            self._tally.counts["total", "without evidence"] += review.decision == "skip"
            if review.errors:
                case.valid = case.made_valid = False

    def count(self, cases: list[_Case]) -> None:
        counts = self._tally.counts
        judged = [c for c in cases if c.reply.text is not None or c.findings or c.mode.reads_calls]
        counts["total", "unchecked"] += len(cases) - len(judged)
        outcomes = Counter([(c.mode, c.kinds, c.mended, c.made_valid) for c in judged])
        for outcome, count in outcomes.items():
            counts.update(dict.fromkeys(_keys(outcome), count))
        days = Counter([(day_of(c.reply.time) if c.reply.time else "", c.valid) for c in judged])
        for (day, valid), count in days.items():
            counts["total", "unreadable time"] += count * (day is None)
            counts["day", day or ""] += count
            counts["invalid day", day or ""] += count * (not valid)
        for case in judged:
            if case.findings:
                self._write(case)

    def _write(self, case: _Case) -> None:
        line, reply, mode = case.line, case.reply, case.mode.name
        name = "null" if reply.id is None else quoted(str(reply.id))
        head = f'{{"file": {self._file}, "line": {line}, "id": {name}, "mode": {quoted(mode)}'
        self._findings += [
            f'{head}, {kind.json}, "message": {quoted(message)}, "start": {start}, "end": {end}}}\n'
            for kind, message, start, end in case.findings
        ]
        if not case.kinds <= self._exemplified:
            self._keep_examples(case)

    def _keep_examples(self, case: _Case) -> None:
        text = case.result().covered_text
        for kind, message, start, end in case.findings:
            kept = self._tally.examples.setdefault(kind.code, [])
            if len(kept) < MOST_EXAMPLES and not (kept and kept[-1]["line"] == case.line):
                place = {"file": self._path, "line": case.line}
                kept.append({**place, "message": message, "text": _excerpt(text, start, end)})
            if len(kept) == MOST_EXAMPLES:
                self._exemplified.add(kind)

    def checked(self) -> Checked:
        self._tally.counts["total", "unreadable"] += len(self._unreadable)
        self._unreadable.sort(key=lambda record: record["line"])
        self._tally.located = self._unreadable[:MOST_LOCATED]
        unreadable = "".join(f"{json.dumps(record)}\n" for record in self._unreadable)
        return Checked(self._tally, "".join(self._findings).encode(), unreadable.encode())


def _kinds_by_level(mode: Mode) -> dict[int, list[_Kind]]:
    levels = {_WARNING: "warning", _ERROR: "error"}
    return {n: [_kind(rule.code, name) for rule in mode.spec.rules] for n, name in levels.items()}


def _fixable_kinds(mode: Mode) -> set[_Kind]:
    codes = [rule.code for rule in mode.spec.rules if rule.fix]
    return {_kind(code, severity) for code in codes for severity in ("warning", "error")}


def _excerpt(text: str, start: int, end: int) -> list[str]:
    """Give the text before, in and after a span."""
    first, cut = max(0, start - _CONTEXT), min(end, start + _LONGEST_MARK)
    after = text[end : end + _CONTEXT] + "…" * (end + _CONTEXT < len(text)) if cut == end else "…"
    return ["…" * bool(first) + text[first:start], text[start:cut], after]


def _keys(outcome: _Outcome) -> Iterable[tuple[str, str]]:
    mode, found, mended, made_valid = outcome
    codes = {kind.code for kind in found}
    errors = {kind.code for kind in found if kind.severity == "error"}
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
