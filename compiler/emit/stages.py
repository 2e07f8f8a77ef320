"""Find the patterns that are only context, and so can wait for a second scan that is seldom made.

In `number outside date`, no date matters until a number is found. Such a pattern is left out of the
first database, and the patterns that would make it matter are its triggers. In `(a or b) in c`,
either side could wait for the other, and the side with more patterns does.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from stipule.compiler import ir
from stipule.runtime.operations import SPANS

Matcher = ir.Terms | ir.Pattern
#: Matchers of which one must match, or None if that is not known.
_Guard = frozenset[Matcher] | None


class Stages(NamedTuple):
    """The patterns that wait, and the matchers whose reports call for them.

    With `needs_a_match`, no rule can fire on a reply in which the scan finds nothing.
    """

    waiting: set[Matcher]
    triggers: set[Matcher]
    needs_a_match: bool


def stages_of(mode: ir.Mode) -> Stages:
    """Sort a mode's patterns by whether any rule needs them on every reply."""
    guarded: dict[Matcher, set[Matcher]] = {}
    always: set[Matcher] = set()

    @cache
    def guard_of(op: ir.Op) -> _Guard:
        """Name the matchers without which there are no such spans, or a condition is false."""
        if op.name == "MATCH" and isinstance(matcher := op.operands[0], Matcher):
            return frozenset([matcher])
        if op.name in ("UNION", "OR"):
            left, right = map(guard_of, op.inner)
            return left and right and left | right
        narrows = op.type == SPANS or op.name in ("HAS", "AND")
        return guard_of(in_order(op)[0]) if narrows and op.inner else None

    def in_order(op: ir.Op) -> Sequence[ir.Op]:
        """List the operands, with the one that guards the others first."""
        if op.name in ("WHERE", "IN") and not op.negate:
            spans, test = map(guard_of, op.inner)
            if spans and test and _are_patterns(spans | test):
                # What holds a match is the more particular, and so the rarer of the two.
                is_cheaper = len(test) < len(spans) + (op.name == "IN")
                return op.inner[::-1] if is_cheaper else op.inner
        return op.inner

    @cache
    def visit(op: ir.Op, guard: _Guard) -> None:
        for matcher in (each for each in op.operands if isinstance(each, Matcher)):
            if guard is None:
                always.add(matcher)
            else:
                guarded.setdefault(matcher, set()).update(guard)
        # A second operand matters only where the first has spans, or is true.
        is_lazy = op.name == "AND" or (op.type == SPANS and op.name != "UNION")
        visit_in_turn(in_order(op), guard, is_lazy)

    def visit_in_turn(ops: Iterable[ir.Op], guard: _Guard, is_lazy: bool) -> None:
        for op in ops:
            visit(op, guard)
            guard = guard or (guard_of(op) if is_lazy else None)

    for check in (check for rule in mode.rules for check in rule.checks):
        visit_in_turn(check.roots[: 2 + bool(check.filter)], None, True)
        for part in check.roots[2 + bool(check.filter) :]:
            visit(part, None)
    for op in mode.exposed.values():
        visit(op, None)
    # Terms are often everyday words, which would call for the second scan too often to pay.
    waiting = {each for each in guarded.keys() - always if _are_patterns((each, *guarded[each]))}
    checks = (check for rule in mode.rules for check in rule.checks)
    return Stages(
        waiting,
        set().union(*(guarded[pattern] for pattern in waiting)),
        all(any(map(guard_of, check.roots[: 2 + bool(check.filter)])) for check in checks),
    )


def _are_patterns(matchers: Iterable[Matcher]) -> bool:
    return all(isinstance(matcher, ir.Pattern) for matcher in matchers)
