"""Count a batch's cases. Most share their outcome with many others, which is then counted once."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from stipule.audit.cases import Case, Kind
from stipule.audit.replies import day_of
from stipule.runtime.mode import Mode
from stipule.runtime.spec import LAST_PHASE

Key = tuple[str, ...]
# A mode, a phase, the kinds of the findings, the codes that fixes mend, and whether that is enough.
_Outcome = tuple[Mode, int | None, frozenset[Kind], frozenset[str], bool]


def counts_of(cases: Sequence[Case]) -> Counter[Key]:
    """Give the counts of a `Tally`. An undated reply has the day ""."""
    days: dict[_Outcome, list[str | None]] = {}
    for case in cases:
        outcome = case.mode, case.context.phase, case.kinds, case.mended, case.made_valid
        day = day_of(time) if (time := case.reply.time) else ""
        try:
            days[outcome].append(day)
        except KeyError:
            days[outcome] = [day]
    counts: dict[Key, int] = {}
    dated: dict[Key, list[str | None]] = {}
    for outcome, own in days.items():
        overall, by_day = _keys(outcome)
        for key in overall:
            counts[key] = counts.get(key, 0) + len(own)
        for key in by_day:
            dated.setdefault(key, []).extend(own)
    total = Counter(counts)
    for (kind, *names), own in dated.items():
        for day, count in Counter(own).items():
            total[kind, day or "", *names] += count
            if day is None and kind == "day":
                total["total", "unreadable time"] += count
    return total


@lru_cache(maxsize=4096)
def _keys(outcome: _Outcome) -> tuple[list[Key], list[Key]]:
    """List the counts that an outcome adds to: overall, and for its day."""
    mode, phase, found = outcome[:3]
    errors = {kind.code for kind in found if kind.severity == "error"}
    # A later phase is stricter, so a trend compares replies of the same mode and phase.
    group = mode.name, str(mode.grading(phase).phase)
    by_day: list[Key] = [("day", *group), *(("error day", *group, code) for code in errors)]
    if errors:
        by_day.append(("invalid day", *group))
    return list(_overall_keys(outcome, errors)), by_day


def _overall_keys(outcome: _Outcome, errors: set[str]) -> Iterator[Key]:
    mode, _, found, mended, made_valid = outcome
    codes = {kind.code for kind in found}
    yield "mode", mode.name
    yield from (("code", code, mode.name) for code in codes)
    yield from (("error code", code, mode.name) for code in errors)
    yield from (("mended code", code) for code in mended & codes)
    if errors:
        yield "invalid mode", mode.name
    if made_valid:
        yield "total", "made valid"
    for phase in range(1, LAST_PHASE + 1):
        grading = mode.grading(phase)
        if codes & grading.errors or errors.difference(grading.codes):
            yield "phase", str(phase)
