"""The share of failing replies over time, as columns and as a table.

The chart is HTML rather than SVG, so that its labels keep their size on a narrow screen.
"""

from collections.abc import Callable
from datetime import date
from typing import NamedTuple

from stipule.audit.report.figures import Figures
from stipule.audit.report.markup import Content, Html, section, table, tag
from stipule.audit.report.wording import day_name, days_name, month_name, percent, replies
from stipule.audit.trend import FEWEST_REPLIES, Trend
from stipule.io.counts import counted

_MOST_COLUMNS = 45
_LONGEST_GAP = 3  # so that one stray date does not squeeze all the others
_TOPS = (0.001, 0.002, 0.004, 0.01, 0.02, 0.04, 0.06, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 1.0)
# Each numbers its periods one after another. Day 1 was a Monday.
_UNITS: dict[str, Callable[[date], int]] = {
    "day": date.toordinal,
    "week": lambda day: (day.toordinal() - 1) // 7,
    "month": lambda day: 12 * day.year + day.month,
    "year": lambda day: day.year,
}


class _Period(NamedTuple):
    number: int
    first: str
    last: str
    replies: int
    failed: int

    def name(self, unit: str) -> str:
        if unit in ("day", "week"):
            return days_name(self.first, self.last)
        return month_name(date.fromisoformat(self.first)) if unit == "month" else self.first[:4]


def trend_label(trend: Trend) -> Html:
    """Say in a few words which way a mode or a code is going."""
    if not trend.change:
        words = {"steady": "No clear change", "too few": "Too few to tell", "no dates": "No dates"}
        return tag("span.faint", words[trend.verdict])
    since = day_name(trend.change[1].first)
    return tag(f"span.change.{trend.verdict}", f"{trend.verdict.title()} since {since}")


def timeline(figures: Figures) -> Content:
    """Write the section, if any reply has a date."""
    if not (days := figures.summary["days"]):
        return ""
    for unit in _UNITS:
        if len(periods := _periods(days, unit)) <= _MOST_COLUMNS:
            break
    rows = (
        (p.name(unit), f"{p.replies:,}", f"{p.failed:,}", percent(p.failed, p.replies))
        for p in periods
    )
    heads = unit.title(), "Replies", "Failing", "Share"
    figures_table = table("periods", f"Failing replies by {unit}", heads, rows)
    if len(periods) == 1:
        return section("timeline", "Failing replies over time", figures_table)
    summary = tag("summary", f"The figures for {counted(len(periods), unit)}, as a table")
    chart = _chart(periods, unit, figures.trend)
    return section(
        "timeline", "Failing replies over time", chart, tag("details", summary, figures_table)
    )


def _periods(days: dict[str, dict[str, int]], unit: str) -> list[_Period]:
    periods: dict[int, _Period] = {}
    for day, counts in days.items():
        number = _UNITS[unit](date.fromisoformat(day))
        _, first, _, size, failed = periods.get(number, (number, day, day, 0, 0))
        size, failed = size + counts["records"], failed + counts["invalid"]
        periods[number] = _Period(number, first, day, size, failed)
    return list(periods.values())


def _chart(periods: list[_Period], unit: str, trend: Trend) -> Html:
    highest = max(periods, key=lambda period: period.failed / period.replies)
    # One failure among two replies must not flatten the other columns.
    sure = [period for period in periods if period.replies >= FEWEST_REPLIES and period.failed]
    needed = max(period.failed / period.replies for period in sure or periods) or 1.0
    top = next(top for top in _TOPS if top >= needed)
    since = trend.change[1].first if trend.change else None
    columns: list[Html] = []
    for before, period in zip([periods[0], *periods], periods, strict=False):
        columns += [tag("span")] * min(period.number - before.number - 1, _LONGEST_GAP)
        tone = trend.verdict if since and period.last >= since else "usual"
        filled = period.failed / period.replies / top
        few = ".few" * (period.replies < FEWEST_REPLIES) + ".over" * (filled > 1)
        height = f"height:{100 * min(filled, 1):.1f}%"
        told = f"{period.name(unit)}: {_share(period)}"
        columns.append(tag("span", tag(f"span.{tone}{few}", style=height), title=told))
    ends = periods[0], periods[-1]
    plot = tag(
        "div.chart",
        tag("div.scale", (tag("span", f"{100 * top * part:.3g}%") for part in (1, 0.5, 0))),
        tag("div.columns", columns),
        tag("div.dates", (tag("span", period.name(unit)) for period in ends)),
        role="img",
        aria_label=f"The share of failing replies by {unit}. "
        + " ".join(f"{period.name(unit)}: {_share(period)}." for period in ends)
        + f" The highest is {percent(highest.failed, highest.replies)}, {highest.name(unit)}.",
    )
    keys = [("usual", f"Share that fails, by {unit} (UTC)")]
    if since:
        keys.append((trend.verdict, f"{trend.verdict.title()} since {day_name(since)}"))
    if any(period.replies < FEWEST_REPLIES for period in periods):
        keys.append(("usual.few", f"Fewer than {FEWEST_REPLIES} replies"))
    legend = (tag("span", tag(f"span.key.{tone}"), words) for tone, words in keys)
    return tag("figure", plot, tag("figcaption", legend))


def _share(period: _Period) -> str:
    return f"{percent(period.failed, period.replies)} of {replies(period.replies)}"
