"""Tell whether a share of failing replies has changed, by more than chance explains.

Each day is tried as the start of a change. The best one counts if its likelihood ratio stands out
from chance, and from the swings between one day and the next. Replies are compared only with those
of their own group, so that more traffic in a strict mode does not pass for a decline.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

#: On each side of a change.
FEWEST_REPLIES = 30
# Four standard deviations, squared: many days, modes and rules are tried in one report.
_CLEAR = 16.0
_FEWEST_DAYS_FOR_SWINGS = 6

Verdict = Literal["worse", "better", "steady", "no dates", "too few"]


class Count(NamedTuple):
    """The replies of one group on one day, and how many of them failed."""

    day: str
    group: Hashable
    replies: int
    failed: int


class Stretch(NamedTuple):
    """Some days in a row. `expected` would have failed, had each group kept its overall share."""

    first: str
    last: str
    replies: int
    failed: int
    expected: float

    @property
    def share(self) -> float:
        """The share that failed."""
        return self.failed / self.replies

    @property
    def excess(self) -> float:
        """The share that failed, less the expected one."""
        return (self.failed - self.expected) / self.replies


class Trend(NamedTuple):
    """A verdict. With "worse" and "better" come the two stretches that were compared."""

    verdict: Verdict
    change: tuple[Stretch, Stretch] | None = None


def trend_of(counts: Iterable[Count]) -> Trend:
    """Find the clearest change, unless a later one has undone most of it."""
    days = _days(list(counts))
    if not days:
        return Trend("no dates")
    if not _splits(days):
        return Trend("too few")
    found, size = None, 0.0
    while change := _clearest_change(days):
        before, after = change
        step = after.excess - before.excess
        if not found or step / size < -0.5:
            found, size = change, step
        days = [day for day in days if day.first >= after.first]
    return Trend("worse" if size > 0 else "better", found) if found else Trend("steady")


def _days(counts: Sequence[Count]) -> list[Stretch]:
    replies, failed = Counter[Hashable](), Counter[Hashable]()
    for count in counts:
        replies[count.group] += count.replies
        failed[count.group] += count.failed
    days: dict[str, Stretch] = {}
    for day, group, size, failures in counts:
        own = Stretch(day, day, size, failures, size * failed[group] / replies[group])
        days[day] = _joined(days[day], own) if day in days else own
    return sorted(days.values())


def _joined(a: Stretch, b: Stretch) -> Stretch:
    return Stretch(
        a.first, b.last, a.replies + b.replies, a.failed + b.failed, a.expected + b.expected
    )


def _splits(days: Sequence[Stretch]) -> list[tuple[Stretch, Stretch]]:
    """List each way to cut the days in two, with enough replies on both sides."""
    heads, tails = [days[0]], [days[-1]]
    for early, late in zip(days[1:-1], days[-2:0:-1], strict=True):
        heads.append(_joined(heads[-1], early))
        tails.append(_joined(late, tails[-1]))
    pairs = zip(heads, reversed(tails), strict=True) if len(days) > 1 else ()
    return [(a, b) for a, b in pairs if min(a.replies, b.replies) >= FEWEST_REPLIES]


def _clearest_change(days: Sequence[Stretch]) -> tuple[Stretch, Stretch] | None:
    best = max(_splits(days), key=lambda split: _evidence(*split), default=None)
    return best if best and _evidence(*best) >= _CLEAR * _swings(days, *best) else None


def _evidence(before: Stretch, after: Stretch) -> float:
    """Give the G statistic of two shares, against one level for both."""
    both = _joined(before, after)
    return sum(_deviance(side, _fitted(side, both)) for side in (before, after))


def _fitted(part: Stretch, whole: Stretch) -> float:
    """Give the failures that a part would have at the level of the whole."""
    if whole.failed <= whole.expected:
        return part.expected * whole.failed / whole.expected if whole.failed else 0.0
    # Scaling the passes down, and not the failures up, keeps the count within the replies.
    scale = (whole.replies - whole.failed) / (whole.replies - whole.expected)
    return part.replies - (part.replies - part.expected) * scale


def _deviance(side: Stretch, fitted: float) -> float:
    cells = (side.failed, fitted), (side.replies - side.failed, side.replies - fitted)
    return 2 * sum(seen * math.log(seen / due) for seen, due in cells if seen and due > 0)


def _swings(days: Sequence[Stretch], before: Stretch, after: Stretch) -> float:
    """Tell how many times more the days vary than chance would. A steady slope adds little."""
    if len(days) < _FEWEST_DAYS_FOR_SWINGS:
        return 1.0
    steps = []
    for side in (before, after):
        scores = [_score(day, side) for day in days if side.first <= day.first <= side.last]
        steps += [(late - early) ** 2 / 2 for early, late in pairwise(scores)]
    return max(1.0, sum(steps) / len(steps))


def _score(day: Stretch, side: Stretch) -> float:
    fitted = _fitted(day, side)
    variance = fitted * (1 - fitted / day.replies)
    return (day.failed - fitted) / math.sqrt(variance) if variance > 1e-9 else 0.0
