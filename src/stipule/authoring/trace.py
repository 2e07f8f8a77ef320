"""Show why one rule fired on a reply, or did not: its units, matches and counts."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from stipule.authoring.catalog import entries_for
from stipule.compiler import ir
from stipule.compiler.analysis.resolve import resolve
from stipule.compiler.emit.mode import emit
from stipule.compiler.pipeline import sources_in
from stipule.grammar.syntax import Node
from stipule.runtime.context import NO_CONTEXT, Context
from stipule.runtime.engine import Engine
from stipule.runtime.errors import InputError
from stipule.runtime.mode import Mode
from stipule.runtime.operations import CONDITION, SPANS
from stipule.runtime.program import Level
from stipule.runtime.result import Finding, Result
from stipule.runtime.scan import Scan, Span

_MOST_SPANS = 20


@dataclass(frozen=True)
class Step:
    """A part of an expression, on one unit. For spans, `value` counts them."""

    expression: str
    depth: int
    value: bool | float | None
    spans: list[tuple[int, int]] | None


@dataclass(frozen=True)
class UnitTrace:
    """One unit. Its `outcome` is `skipped` (by `where`), `passes` or `fires`."""

    index: int
    start: int
    end: int
    outcome: str
    steps: list[Step]


@dataclass(frozen=True)
class CheckTrace:
    """One `require` or `forbid`, on each of its units."""

    each: str
    check: str
    units: list[UnitTrace]


@dataclass(frozen=True)
class Trace:
    """One rule on one reply. `verdict` says what became of it.

    Offsets count in `text`: the reply, and then its tool calls.
    """

    code: str
    mode: str
    fired: bool
    verdict: str
    findings: list[Finding]
    checks: list[CheckTrace]
    text: str

    def to_dict(self) -> dict[str, Any]:
        """Give the trace as plain data."""
        return asdict(self) | {"findings": [finding.to_dict() for finding in self.findings]}


class _Part(NamedTuple):
    """An operation to show. With `around`, spans that only reach into the unit count too."""

    op: ir.Op
    text: str
    depth: int
    around: bool


def _parts(root: ir.Op | None, written: dict[ir.Op, Node]) -> Iterator[_Part]:
    stack, seen = [(root, 0, False)] if root else [], set()
    while stack:
        op, depth, around = stack.pop()
        if op in seen or op.name == "CONSTANT" or op.operands == ("reply",):
            continue
        seen.add(op)
        if node := written.get(op):
            yield _Part(op, node.place.one_line, depth, around)
        # A value after spans speaks of each of those, and not of the rule's unit.
        shown = op.inner[: 1 if op.row.operands == "SV" else 2]
        for at, inner in reversed(list(enumerate(shown))):
            setting = op.name == "IS_IN" or (at > 0 and op.type == SPANS and op.name != "UNION")
            stack.append((inner, depth + bool(node), around or setting))


class Tracer:
    """Traces one rule of one mode. It compiles the mode again, with every part exposed."""

    def __init__(self, engine: Engine, mode: Mode, code: str) -> None:
        self._mode, named = mode, (mode.name, mode.is_input)
        found = entries_for(engine, code, mode.name)
        code = found[0].rule.code
        if all(mode.title not in entry.modes for entry in found):
            role = "assistant" if mode.is_input else "user"
            raise InputError(f"{code} is no rule of {mode.title}; trace it with --role {role}")
        resolved = resolve(*sources_in(engine.bundle))
        source = next(each for each in resolved.modes if (each.name, each.is_input) == named)
        self._index = [rule.code for rule in source.rules].index(code)
        self._rule, self._written = source.rules[self._index], resolved.written
        self._alone = {rule.code for rule in source.rules if rule.alone}
        roots = [op for c in self._rule.checks for op in (c.units, c.filter, c.test) if op]
        ops = roots + [part.op for root in roots for part in _parts(root, self._written)]
        probes = {str(number): op for number, op in enumerate(ops)}
        self._probed = Mode(
            emit(replace(source, exposed=probes)), engine.rules_hash, 1, engine.overrides
        )
        self._nodes = {op: self._probed.spec.exposed[name] for name, op in probes.items()}

    def trace(self, text: str, context: Context = NO_CONTEXT) -> Trace:
        """Trace a reply."""
        result = self._mode.check(text, context)
        with self._probed.scan(text, context) as scan:
            # Without calls, a block passed apart keeps the place that its findings have.
            select = scan.select_in_input if context.tool_calls else scan.select
            checks = [self._check(check, scan, select) for check in self._rule.checks]
            text = scan.whole_input() if context.tool_calls else text
        findings = [finding for finding in result.findings if finding.code == self._rule.code]
        level = self._mode.grading(context.phase).levels[self._index]
        verdict = self._verdict(result, findings, checks, level)
        return Trace(
            self._rule.code, self._mode.name, bool(findings), verdict, findings, checks, text
        )

    def _verdict(
        self, result: Result, findings: list[Finding], checks: list[CheckTrace], level: int
    ) -> str:
        rule, outcomes = self._rule, {unit.outcome for check in checks for unit in check.units}
        if findings and result.phase < rule.phase and level == Level.WARNING:
            return f"fires as a warning; it is an error from phase {rule.phase}"
        if findings:
            return f"fires as {'an error' if level == Level.ERROR else 'a warning'}"
        if level == Level.OFF:
            return "is switched off" + ", or it would fire" * ("fires" in outcomes)
        if "fires" not in outcomes:
            why = "every check holds" if "passes" in outcomes else "it has nothing to look at"
            return f"does not fire: {why}"
        if level == Level.EDIT:
            return "is a repair: it reports nothing, and `fix` edits where it fires"
        for finding in result.findings:
            if finding.code in self._alone and finding.severity == "error":
                return f"would fire, but {finding.code} is reported `alone`"
        codes = [code for code, _ in rule.unless]
        if not codes:
            return "would fire, but a turn that only calls tools has no reply to fall short"
        fired = [code for code in codes if code in {finding.code for finding in result.findings}]
        return f"would fire, but stays quiet `unless {', '.join(fired or codes)}`"

    def _check(
        self, check: ir.Check, scan: Scan, select: Callable[[int], list[Span]]
    ) -> CheckTrace:
        units = select(self._nodes[check.units])

        def steps(part: _Part) -> list[Step]:
            node = self._nodes[part.op]
            if part.op.type == SPANS:
                spans = select(node)
                return [_span_step(part, spans, unit) for unit in units]
            values = scan.measure(self._nodes[check.units], node)
            return [Step(part.text, part.depth, _value(part.op, v), None) for v in values]

        def truths(op: ir.Op) -> list[bool]:
            return [bool(step.value) for step in steps(_Part(op, "", 0, False))]

        chosen = truths(check.filter) if check.filter else [True] * len(units)
        broken = truths(check.test)
        choosing, testing = (
            list(map(steps, _parts(op, self._written))) for op in (check.filter, check.test)
        )
        traces = []
        for at, unit in enumerate(units):
            outcome = "skipped" if not chosen[at] else "fires" if broken[at] else "passes"
            shown = [column[at] for column in choosing + testing * chosen[at]]
            traces.append(UnitTrace(at + 1, unit.start, unit.end, outcome, shown))
        return CheckTrace(check.each_text, check.text, traces)


def _value(op: ir.Op, measured: float) -> bool | float | None:
    if op.type == CONDITION:
        return bool(measured)
    return measured if abs(measured) < float("inf") else None


def _span_step(part: _Part, spans: list[Span], unit: Span) -> Step:
    first = bisect_left(spans, unit.start, key=lambda span: span.start)
    if part.around:
        first = min(first, bisect_right(spans, unit.start, key=lambda span: span.end))
    last = bisect_left(spans, unit.end, key=lambda span: span.start)
    # A block that was passed apart is an empty span at the very end.
    while last < len(spans) and spans[last].start == spans[last].end == unit.end:
        last += 1
    shown = [(span.start, span.end) for span in spans[first : min(last, first + _MOST_SPANS)]]
    return Step(part.text, part.depth, last - first, shown)
