"""Work out what the report says of each mode and each code."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from stipule.audit.examples import Example, most_varied
from stipule.audit.tally import Tally
from stipule.audit.trend import Count, Trend, trend_of
from stipule.runtime.mode import Mode


class ModeFigures(NamedTuple):
    """`errors` counts replies for each code, the highest first."""

    name: str
    replies: int
    failed: int
    errors: dict[str, int]
    trend: Trend


class CodeFigures(NamedTuple):
    """Each count is of replies. One that has the code as an error is not among the `warnings`."""

    code: str
    anchor: str
    errors: int
    warnings: int
    mended: int
    modes: dict[str, int]
    docs: dict[str, list[str]]  # each doc comment, with the modes whose rule has it
    trend: Trend
    examples: list[Example]


class Figures(NamedTuple):
    """Modes and codes come in the order of their failing replies.

    `trend` compares like with like, and `raw_trend` takes all replies as one group.
    """

    summary: dict[str, Any]
    modes: list[ModeFigures]
    codes: list[CodeFigures]
    trend: Trend
    raw_trend: Trend
    phases: list[str]


def figures_of(summary: dict[str, Any], tally: Tally, modes: Sequence[Mode]) -> Figures:
    """Gather the figures. `modes` have the doc comments."""
    days, invalid = tally.rows("day"), tally.rows("invalid day")
    counts: dict[str, list[Count]] = {name: [] for name in summary["modes"]}
    for (day, mode, phase), size in sorted(days.items()):
        if day:
            counts[mode].append(Count(day, (mode, phase), size, invalid.get((day, mode, phase), 0)))
    by_mode = [
        ModeFigures(name, n["records"], n["invalid"], errors, trend_of(counts[name]))
        for name, n in summary["modes"].items()
        for errors in [summary["error_codes_by_mode"][name]]
    ]
    every = [count for own in counts.values() for count in own]
    return Figures(
        summary,
        sorted(by_mode, key=lambda mode: (-mode.failed, mode.replies)),
        sorted(_codes(summary, tally, modes, counts), key=lambda c: (-c.errors, -c.warnings)),
        trend_of(every),
        trend_of(count._replace(group=None) for count in every),
        sorted({phase for _, _, phase in days}),
    )


def _codes(
    summary: dict[str, Any], tally: Tally, modes: Sequence[Mode], counts: dict[str, list[Count]]
) -> Iterable[CodeFigures]:
    found_in = defaultdict[str, dict[str, int]](dict)
    for (code, mode), count in tally.rows("code").items():
        found_in[code][mode] = count
    failures = defaultdict[str, Counter[object]](Counter)
    for (day, mode, phase, code), count in tally.rows("error day").items():
        failures[code][day, (mode, phase)] = count
    examples = defaultdict[str, list[Example]](list)
    for (code, *_), kept in sorted(tally.examples.items()):
        examples[code] += kept.values()
    for number, (code, count) in enumerate(sorted(summary["codes"].items()), 1):
        errors, own = summary["error_codes"].get(code, 0), found_in[code]
        days = (
            each._replace(failed=failures[code][each.day, each.group])
            for mode in own
            for each in counts[mode]
        )
        yield CodeFigures(
            code,
            f"code-{number}",
            errors,
            count - errors,
            summary["fix"]["codes"].get(code, 0),
            own,
            _docs(code, [m for m in modes if m.name in own], modes),
            trend_of(days if errors else ()),
            most_varied(examples[code]),
        )


def _docs(code: str, own: Sequence[Mode], others: Sequence[Mode]) -> dict[str, list[str]]:
    """Look in the modes that had the code. A gate's rule is in none of those."""
    for modes in (own, others):
        rules = [(mode, rule) for mode in modes for rule in mode.spec.rules if rule.code == code]
        if rules:
            break
    docs = defaultdict[str, list[str]](list)
    for mode, rule in rules:
        if rule.doc:
            docs[rule.doc].append(mode.title)
    return docs
