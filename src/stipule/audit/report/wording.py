"""Write counts, shares and dates for a reader."""

from collections.abc import Sequence
from datetime import date

from stipule.io.counts import counted

# `strftime` would follow the locale, and the report is in English.
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def replies(count: int) -> str:
    """Write `1 reply` or `2 replies`."""
    return counted(count, "reply", "replies")


def percent(part: int, whole: int) -> str:
    """Never round a share to all or none when it is neither."""
    if part in (0, whole):
        return "100%" if part else "0%"
    share = 100 * part / whole
    if share < 0.1:
        return f"{share:.12f}"[: len(f"{int(0.1 / share)}") + 3].rstrip("0") + "%"
    return f"{min(share, 99.9):.1f}%"


def listed(names: Sequence[str], most: int = 3) -> str:
    """Write `a, b and c`, or `a, b, c and 2 more`."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else names
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def month_name(day: date) -> str:
    """Write `Mar 2026`."""
    return f"{_MONTHS[day.month - 1]} {day.year}"


def day_name(day: str) -> str:
    """Write an ISO day as `2 Mar 2026`."""
    parsed = date.fromisoformat(day)
    return f"{parsed.day} {month_name(parsed)}"


def days_name(first: str, last: str) -> str:
    """Write `2–8 Mar 2026`, with no part twice."""
    start, end = day_name(first).split(), day_name(last)
    if first == last:
        return end
    if first[:7] == last[:7]:
        return f"{start[0]}–{end}"
    return f"{' '.join(start[: 2 if first[:4] == last[:4] else 3])} – {end}"
