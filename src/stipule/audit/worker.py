"""Check one batch. Every engine maps this same function."""

import json
from collections.abc import Callable, Iterable
from functools import cache
from json.encoder import encode_basestring_ascii as quoted
from operator import attrgetter
from typing import Any, NamedTuple

from msgspec.structs import replace

from stipule.audit.cases import Case, Kind, kind_of, kinds_in, remark_of
from stipule.audit.counting import counts_of
from stipule.audit.examples import shortened
from stipule.audit.logs import Batch
from stipule.audit.masking import MaskedReply, masked_by_any, quotes
from stipule.audit.replies import Fields, LoggedReply, replies_in
from stipule.audit.sampling import examples_in
from stipule.audit.tally import MOST_LOCATED, Tally
from stipule.enforcement.gates import Gate
from stipule.io.records import Record
from stipule.runtime.context import NO_CONTEXT, Context
from stipule.runtime.engine import Engine
from stipule.runtime.errors import InputError
from stipule.runtime.kernel._glue import spell_findings
from stipule.runtime.mode import Mode
from stipule.runtime.repair.fixing import fix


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


def check_batch(job: Job, batch: Batch) -> Checked:
    """Check every reply of a batch."""
    worker = _Worker(job, batch)
    cases = worker.cases_in(list(batch.records()))
    # A stage at a time, and a mode at a time, keeps the processor's caches warm.
    by_mode = sorted(cases, key=attrgetter("mode.name"))
    worker.each(by_mode, worker.check)
    faulty = [case for case in by_mode if case.report]
    worker.each(faulty, worker.describe)
    worker.each(faulty, worker.fix)
    if job.gates:
        worker.each(cases, worker.run_gates)
    worker.count([case for case in cases if not case.unreadable])
    return worker.checked()


class _Worker:
    def __init__(self, job: Job, batch: Batch) -> None:
        self._job, self._batch, self._file = job, batch, quoted(batch.path)
        self._tally = Tally()
        self._findings = b""
        self._unreadable: list[dict[str, Any]] = []
        self._fixable = cache(_fixable_kinds)
        self._masking = cache(_masking_kinds)
        self._kinds = cache(kinds_in)
        self._settings: dict[object, tuple[Mode, Context]] = {}

    def _note_unreadable(self, line: int, error: object) -> None:
        self._unreadable.append({"file": self._batch.path, "line": line, "error": str(error)})

    def cases_in(self, records: list[Record]) -> list[Case]:
        job, cases = self._job, []
        for line, record, error in records:
            try:
                if error:
                    raise InputError(error)
                for reply in replies_in(record, job.fields):
                    if reply.text is None and reply.is_idle(job.mode):
                        self._tally.counts["total", "unchecked"] += 1
                    else:
                        cases.append(self._case(line, reply))
            except InputError as problem:
                self._note_unreadable(line, problem)
        return cases

    def _case(self, line: int, reply: LoggedReply) -> Case:
        """Read a reply. Most differ only in their text, and need not be validated one by one."""
        if known := self._settings.get(setting := reply.setting()):
            mode, context = known
            if (blocks := reply.record.get("blocks")) is not None:
                context = replace(context, blocks=blocks)
            return Case(line, reply, mode, reply.text or "", context)
        mode, text, context = reply.read(self._job.engine, self._job.mode, self._job.usual)
        if setting and not mode.spec.givens:  # those may come from the record's system prompt
            self._settings[setting] = mode, replace(context, blocks=None)
        return Case(line, reply, mode, text, context)

    def each(self, cases: list[Case], stage: Callable[[Case], None]) -> None:
        for case in cases:
            try:
                if not case.unreadable:
                    stage(case)
            except InputError as problem:
                case.unreadable = True
                self._note_unreadable(case.line, problem)

    def check(self, case: Case) -> None:
        mode, context = case.mode, case.context
        with mode.scan(case.text, context) as scan:
            case.report = scan.report(mode.grading(context.phase).levels, True)

    def describe(self, case: Case) -> None:
        """Write the findings at once, unless a mask or a gate may yet change them."""
        case.valid = case.result().valid
        if not self._job.gates and (spelled := spell_findings(case.report, self._head(case))):
            case.kinds = self._kinds(case.mode, spelled[1])
            if case.kinds.isdisjoint(self._masking(case.mode)):
                case.lines = spelled[0]
                return
        case.read_findings()
        case.kinds = frozenset([remark.kind for remark, _, _ in case.findings])

    def fix(self, case: Case) -> None:
        if not case.kinds.isdisjoint(self._fixable(case.mode)):
            fixed = fix(case.mode, case.text, case.context, report=case.report)
            case.mended = frozenset([edit.code for edit in fixed.edits])
            if case.context.tool_calls:
                left = {finding.code for finding in fixed.result.findings}
                case.mended |= {f.code for f in case.result().findings if f.path} - left
            case.made_valid = fixed.result.valid and not case.valid

    def run_gates(self, case: Case) -> None:
        if case.reply.text is None or case.mode.is_input:
            return
        context = case.reply.for_gates(case.context)
        for gate in self._job.gates:
            review = gate.review(case.text, context)
            found = [
                (remark_of(gate.code_prefix + f.code, f.severity, f.message), f.start, f.end)
                for f in review.findings
            ]
            case.findings = [*case.findings, *found]
            case.kinds |= {remark.kind for remark, _, _ in found}
            self._tally.counts["total", "without evidence"] += review.decision == "skip"
            if review.errors:
                case.valid = case.made_valid = False

    def count(self, cases: list[Case]) -> None:
        judged = [c for c in cases if c.reply.text is not None or c.kinds or c.mode.reads_calls]
        self._tally.counts["total", "unchecked"] += len(cases) - len(judged)
        self._tally.counts.update(counts_of(judged))
        faulty = [case for case in judged if case.kinds]
        self._tally.examples = examples_in(self._batch, faulty)
        self._findings = b"".join([case.lines or self._lines(case) for case in faulty])

    def _head(self, case: Case) -> str:
        name = "null" if case.reply.id is None else quoted(str(case.reply.id))
        mode = quoted(case.mode.name)
        return f'{{"file": {self._file}, "line": {case.line}, "id": {name}, "mode": {mode}'

    def _lines(self, case: Case) -> bytes:
        if not case.kinds.isdisjoint(self._masking(case.mode)):
            _mask_messages(case, has_gates=bool(self._job.gates))
        head = self._head(case)
        lines = [f'{head}, {r.json}, "start": {at}, "end": {to}}}\n' for r, at, to in case.findings]
        return "".join(lines).encode()

    def checked(self) -> Checked:
        self._tally.counts["total", "unreadable"] += len(self._unreadable)
        self._unreadable.sort(key=lambda record: record["line"])
        modes, usual = self._job.engine.with_inputs, self._job.usual
        self._tally.located = [
            record | {"error": shortened(masked_by_any(modes, record["error"], usual))}
            for record in self._unreadable[:MOST_LOCATED]
        ]
        unreadable = "".join(f"{json.dumps(record)}\n" for record in self._unreadable)
        return Checked(self._tally, self._findings, unreadable.encode())


def _fixable_kinds(mode: Mode) -> set[Kind]:
    return _kinds_of(rule.code for rule in mode.spec.rules if rule.fix)


def _masking_kinds(mode: Mode) -> set[Kind]:
    return _kinds_of(mode.grading().masks)


def _kinds_of(codes: Iterable[str]) -> set[Kind]:
    return {kind_of(code, severity) for code in codes for severity in ("warning", "error")}


def _mask_messages(case: Case, has_gates: bool) -> None:
    """Cover the messages of a reply that has a value to mask, if any of them may quote it."""
    may_quote = has_gates or case.context.blocks or case.context.tool_calls
    if may_quote or any(quotes(r.message, case.text[start:end]) for r, start, end in case.findings):
        masked = MaskedReply(case.mode, case.text, case.context).words
        case.findings = [
            (remark_of(r.kind.code, r.kind.severity, masked(r.message, (start, end))), start, end)
            for r, start, end in case.findings
        ]
