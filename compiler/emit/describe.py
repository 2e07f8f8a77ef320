"""Say in English what a rule checks, for rules that have no `instruct` of their own."""

from stipule.compiler import ir
from stipule.compiler.analysis.lower import REPLY, negation
from stipule.runtime.operations import SPANS
from stipule.runtime.program import JsonKind

_MOST_TERMS = 40
_LONGEST_PHRASE = 2_000


def describe_rule(rule: ir.Rule) -> str:
    """Give the first paragraph of the rule's doc comment, then its checks in words."""
    summary = " ".join(rule.doc.partition("\n\n")[0].split())
    written = (check for check in rule.checks if not check.implied)
    return " ".join(filter(None, [summary, *map(_Describer().check, written)]))


class _Describer:
    def __init__(self) -> None:
        self._said: dict[tuple[ir.Op, bool], str] = {}

    def check(self, check: ir.Check) -> str:
        scope = "In the reply" if check.units is REPLY else f"In each {self._op(check.units)}"
        scope = scope.replace("In each the ", "In the ")
        if check.filter:
            scope += f" where {self._op(check.filter)}"
        if check.test.type == SPANS:
            return f"{scope}, never write: {self._op(check.test)}."
        return f"{scope}, make sure that {self._op(negation(check.test))}."

    def _op(self, op: ir.Op, negated: bool = False) -> str:
        if (op, negated) not in self._said:
            self._said[op, negated] = self._phrase(op, negated)[:_LONGEST_PHRASE]
        return self._said[op, negated]

    def _phrase(self, op: ir.Op, negated: bool) -> str:
        if op.name == "NOT":
            return self._op(op.inner[0], not negated)
        inherits = negated and op.name in ("AND", "OR")
        said = [self._op(x, inherits) if isinstance(x, ir.Op) else _operand(x) for x in op.operands]
        no = "not " if negated or op.negate else ""
        if op.name == "SHARE":
            return f"the {'last' if op.operands[0] else 'first'} 1/{said[2]} of the reply"
        if op.name == "IS_JSON":
            kind = JsonKind(int(said[0])).name.lower()
            return f"it is {no}{'valid JSON' if kind == 'json' else f'a JSON {kind}'}"
        if op.name == "UNIT":
            return "the reply" if op is REPLY else said[0].replace("_", " ")
        return op.row.phrase.format(
            *said,
            no=no,
            reach=f"within {said[-1]} words" if any(op.operands[2:]) else "directly",
            has="does not have" if negated else "has",
            at_most="more than" if negated else "at most",
            conjunction="or" if negated else "and",
            disjunction="and" if negated else "or",
        )


def _operand(operand: ir.Operand) -> str:
    if isinstance(operand, ir.Terms):
        shown = [f'"{text}{"…" * stem}"' for text, stem in operand.entries[:_MOST_TERMS]]
        more = len(operand.entries) - len(shown)
        cased = " (in this letter case)" * (len(operand.exact) == len(operand.entries))
        return ", ".join(shown) + (f" or {more:,} similar terms" if more else "") + cased
    if isinstance(operand, ir.Pattern):
        checked = f" with valid check digits ({operand.checksum.name})" * bool(operand.checksum)
        return f"text that matches {operand.source}{checked}"
    if isinstance(operand, ir.Given):
        return f"the given `{operand.name}`"
    if isinstance(operand, ir.Tool):
        return f"call of the tool `{operand.name}`" if operand.name else "call of any other tool"
    if isinstance(operand, ir.Schema):
        return operand.text
    if isinstance(operand, ir.Section):
        return f'"{operand.titles[0]}:" section'
    if isinstance(operand, ir.Block):
        return f"<{operand.tag}>…</{operand.tag}> block"
    return f"{operand:.15g}" if isinstance(operand, int | float) else str(operand)
