"""Prove that a check cannot fire. Where there is no proof, it may."""

import math
from collections.abc import Hashable
from itertools import product
from typing import NamedTuple

from stipule.compiler import ir
from stipule.compiler.patterns.regex import Chain, Chars, Choice, Regex, Repeat, shortest
from stipule.runtime.operations import SPANS
from stipule.runtime.program import Assertion

_MOST_CASES = 256
_COMPARISONS = ("LESS", "AT_MOST", "EQUAL")


class _Bound(NamedTuple):
    """A quantity lies from `low` to `high`. A condition is a quantity that is 0 or 1."""

    quantity: Hashable
    low: float
    high: float


# Each case is one way for a condition to hold: all of its bounds at once.
_Cases = list[list[_Bound]]


def can_match(regex: Regex) -> bool:
    """Tell whether a pattern's anchors leave room for a match."""
    if isinstance(regex, Choice):
        return any(map(can_match, regex.items))
    if isinstance(regex, Repeat):
        return not regex.least or can_match(regex.item)
    if not isinstance(regex, Chain):
        return True
    for at, item in enumerate(regex.items):
        before, after = regex.items[:at], regex.items[at + 1 :]
        if item is Assertion.TEXT_START and any(map(shortest, before)):
            return False
        if item is Assertion.TEXT_END and any(map(shortest, after)):
            return False
        ends_line = item is Assertion.LINE_END or item is Assertion.LAST_LINE_END
        beside = after[:1] if ends_line else before[-1:] if item is Assertion.LINE_START else ()
        if any(map(_is_no_line_break, beside)):
            return False
    return all(map(can_match, regex.items))


def _is_no_line_break(regex: Regex) -> bool:
    if isinstance(regex, Repeat):
        return regex.least > 0 and _is_no_line_break(regex.item)
    return isinstance(regex, Chars) and not any(a <= ord("\n") <= b for a, b in regex.ranges)


def _consistent(case: list[_Bound]) -> bool:
    ranges: dict[Hashable, tuple[float, float]] = {}
    for quantity, low, high in case:
        least, most = ranges.get(quantity, (low, high))
        ranges[quantity] = (max(least, low), min(most, high))
    return all(low <= high for low, high in ranges.values())


def _both(left: _Cases, right: _Cases) -> _Cases:
    if len(left) * len(right) > _MOST_CASES:
        return [[]]
    return [a + b for a, b in product(left, right) if _consistent(a + b)]


class Prover:
    """Reasons about the checks of one compilation."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._identities: dict[ir.Op, int] = {}
        self._empty: dict[ir.Op, bool] = {}

    def identity(self, op: ir.Op) -> int:
        """Give one number to all operations that are spelled alike."""
        if op not in self._identities:
            operands = (self.identity(x) if isinstance(x, ir.Op) else x for x in op.operands)
            key = (op.name, op.negate, *operands)
            self._identities[op] = self._numbers.setdefault(key, len(self._numbers))
        return self._identities[op]

    def can_fire(self, check: ir.Check) -> bool:
        """Tell whether some reply might give a finding."""
        test = ir.Op("HAS", check.test) if check.test.type == SPANS else check.test
        chosen = self._cases(check.filter, True) if check.filter else [[]]
        return not self._is_empty(check.units) and bool(_both(chosen, self._cases(test, True)))

    def _is_empty(self, op: ir.Op) -> bool:
        if op not in self._empty:
            self._empty[op] = self._prove_empty(op)
        return self._empty[op]

    def _prove_empty(self, op: ir.Op) -> bool:
        if not op.inner:
            return isinstance(first := op.operands[0], ir.Pattern) and not can_match(first.regex)
        if op.name == "UNION":
            return all(map(self._is_empty, op.inner))
        if self._is_empty(op.inner[0]):
            return True
        if op.name == "WHERE":
            return not self._cases(op.inner[1], True)
        if not op.row.relates:
            return False
        left, right = op.inner
        if op.name == "IN" and op.negate and self.identity(left) == self.identity(right):
            return True
        reversed_ = ir.Op(op.name, *left.operands[:1], *op.operands[1:], negate=not op.negate)
        undone = left.name == op.name and self.identity(left) == self.identity(reversed_)
        return undone or (not op.negate and self._is_empty(right))

    def _cases(self, op: ir.Op, holds: bool) -> _Cases:
        if op.name == "NOT":
            return self._cases(op.inner[0], not holds)
        if op.name in ("AND", "OR"):
            left, right = (self._cases(inner, holds) for inner in op.inner)
            return _both(left, right) if (op.name == "AND") == holds else left + right
        if op.name == "HAS":
            some = (1, math.inf) if holds else (0, 0)
            return self._within(ir.Op("COUNT", op.inner[0]), *some)
        if op.name in _COMPARISONS and (cases := self._comparison(op, holds)) is not None:
            return cases
        return [[_Bound(self.identity(op), holds, holds)]]

    def _comparison(self, op: ir.Op, holds: bool) -> _Cases | None:
        for flipped, (amount, limit) in enumerate((op.inner, op.inner[::-1])):
            # A value may be missing, and then a comparison and its opposite are both false.
            if limit.name != "CONSTANT" or (amount.name == "VALUE" and not holds):
                continue
            if not isinstance(at := limit.operands[0], float) or not math.isfinite(at):
                continue
            below = (-math.inf, math.nextafter(at, -math.inf))
            above = (math.nextafter(at, math.inf), math.inf)
            sides = (above, (at, at), below) if flipped else (below, (at, at), above)
            truths = (op.name != "EQUAL", op.name != "LESS", False)
            ranges = (side for side, truth in zip(sides, truths, strict=True) if truth == holds)
            return [case for side in ranges for case in self._within(amount, *side)]
        return None

    def _within(self, amount: ir.Op, low: float, high: float) -> _Cases:
        if amount.name == "CONSTANT" and isinstance(value := amount.operands[0], float):
            return [[]] if low <= value <= high else []
        if amount.row.least is not None:
            low = math.ceil(max(low, amount.row.least))
            high = high if math.isinf(high) else math.floor(high)
        if amount.name == "COUNT" and self._is_empty(amount.inner[0]):
            high = min(high, 0)
        return [[_Bound(self.identity(amount), low, high)]] if low <= high else []
