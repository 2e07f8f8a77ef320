"""Write `report.html`: one file, with no script and nothing fetched."""

from collections import Counter
from datetime import date
from html import escape
from pathlib import Path
from typing import Any

from stipule.audit.tally import Tally

_MOST_CODES = 15
_MOST_POINTS = 200
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_LEFT, _TOP, _WIDTH, _HEIGHT = 48, 12, 800, 180


def _percent(part: int, whole: int) -> str:
    """Never round a share to all or none when it is neither."""
    share = 100 * part / whole if whole else 0
    return f"{min(max(share, 0.1), 99.9) if 0 < part < whole else share:.1f}%"


def _bars(rows: list[tuple[str, int, int, str]], full: int = 0) -> str:
    """Draw rows of label, part, whole and style. A full bar is the whole, or else `full`."""
    cells = "".join(
        f'<tr><th scope="row">{escape(label)}</th><td class="track">'
        f'<div class="bar {style}" style="width:{_percent(part, full or whole)}"></div></td>'
        f'<td class="figure">{_percent(part, whole)}</td>'
        f'<td class="figure note">{part:,} of {whole:,}</td></tr>'
        for label, part, whole, style in rows
    )
    return f'<table class="bars">{cells}</table>' if rows else '<p class="note">None.</p>'


def _timeline(days: dict[str, dict[str, int]], undated: int) -> str:
    note = f'<p class="note">{undated:,} replies have no ISO 8601 or Unix time.</p>' * bool(undated)
    records, invalid = Counter[str](), Counter[str]()
    for day, counts in days.items():
        period = day if len(days) <= _MOST_POINTS else f"{day[:7]}-01"
        records[period] += counts["records"]
        invalid[period] += counts["invalid"]
    if not records:
        return note
    first, last = (date.fromisoformat(pick(records)).toordinal() for pick in (min, max))
    points, marks = [], []
    for period, count in records.items():
        along = (
            (date.fromisoformat(period).toordinal() - first) / (last - first)
            if last > first
            else 0.5
        )
        x, y = _LEFT + _WIDTH * along, _TOP + _HEIGHT * invalid[period] / count
        points.append(f"{x:.1f},{y:.1f}")
        title = f"{period}: {_percent(count - invalid[period], count)} of {count:,}"
        marks.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3"><title>{title}</title></circle>')
    grid = "".join(
        f'<path class="grid" d="M{_LEFT} {_TOP + _HEIGHT * n / 4}h{_WIDTH}"/>'
        f'<text x="{_LEFT - 8}" y="{_TOP + _HEIGHT * n / 4 + 4}" '
        f'text-anchor="end">{100 - 25 * n}%</text>'
        for n in range(5)
    )
    base = _TOP + _HEIGHT + 20
    return (
        f'<svg viewBox="0 0 {_LEFT + _WIDTH + 12} {base + 6}" '
        'role="img" aria-label="Valid replies over time">'
        f'{grid}<polyline points="{" ".join(points)}"/>{"".join(marks)}'
        f'<text x="{_LEFT}" y="{base}">{min(records)}</text>'
        f'<text x="{_LEFT + _WIDTH}" y="{base}" text-anchor="end">{max(records)}</text></svg>{note}'
    )


def _place(item: dict[str, Any]) -> str:
    return escape(f"{item['file']}:{item['line']}")


def _examples(code: str, examples: list[dict[str, Any]], shown: bool) -> str:
    items = "".join(
        f'<p>{escape(example["message"])} <span class="note">{_place(example)}</span></p>'
        + "<blockquote>{}<mark>{}</mark>{}</blockquote>".format(*map(escape, example["text"]))
        for example in examples
    )
    return f"<details{' open' * shown}><summary>{escape(code)}</summary>{items}</details>"


def report_html(summary: dict[str, Any], tally: Tally) -> str:
    """Lay out a summary, with the tally's examples."""
    records, invalid, codes = summary["records"], summary["invalid"], summary["codes"]
    made_valid, common = summary["fix"]["made_valid"], list(codes)[:_MOST_CODES]
    figures = {
        "replies checked": f"{records:,}",
        "valid": _percent(records - invalid, records),
        "valid after fix": _percent(records - invalid + made_valid, records),
        "records unreadable": f"{summary['unreadable']:,}",
    }
    modes = [
        (name, n["records"] - n["invalid"], n["records"], "good")
        for name, n in summary["modes"].items()
    ]
    levels = {code: "error" if code in summary["error_codes"] else "warning" for code in common}
    phases = summary["blocked_by_phase"].items()
    unreadable = "".join(
        f"<li>{_place(item)}: {escape(item['error'])}</li>" for item in tally.located
    )
    sections = {
        "Valid replies by mode": _bars(modes),
        "Valid replies over time": _timeline(summary["days"], summary["undated"]),
        "Commonest codes": _bars(
            [(f"{c} ({levels[c]})", codes[c], records, levels[c]) for c in common],
            max(codes.values(), default=0),
        ),
        "Examples": "".join(_examples(c, tally.examples[c], n < 2) for n, c in enumerate(common)),
        "What fix would mend": f"<p>Safe edits alone make {made_valid:,} "
        f"of the {invalid:,} invalid replies valid.</p>"
        + _bars(
            [(code, count, codes[code], "good") for code, count in summary["fix"]["codes"].items()]
        ),
        "What each phase would block, before any fix": _bars(
            [(f"Phase {p}", n, records, "error") for p, n in phases]
        ),
        "Not checked": f"<p>{summary['unchecked']:,} replies were only tool calls or refusals. "
        f"{summary['unreadable']:,} records could not be read; "
        f"unreadable.jsonl lists them all.</p><ul>{unreadable}</ul>",
    }
    style = Path(__file__).with_name("report.css").read_text(encoding="utf-8")
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>Stipule audit</title><style>{style}</style><h1>Stipule audit</h1>"
        f'<p class="note">Rules {summary["rules_hash"]}</p><div class="figures">'
        + "".join(f"<p><b>{figure}</b>{label}</p>" for label, figure in figures.items())
        + "</div>\n"
        + "\n".join(f"<h2>{title}</h2>{body}" for title, body in sections.items() if body)
        + "</html>\n"
    )
