"""A summary and its tally go in; `report.html` comes out, with no script and nothing fetched.

`figures` does the sums. `answers`, `timeline`, `codes` and `tables` each write their sections.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stipule.audit.report.answers import answers
from stipule.audit.report.codes import code_sections
from stipule.audit.report.figures import figures_of
from stipule.audit.report.markup import Html, joined, tag
from stipule.audit.report.tables import modes_section, remedies_section, unchecked_section
from stipule.audit.report.timeline import timeline
from stipule.audit.report.wording import days_name, listed
from stipule.audit.tally import Tally
from stipule.runtime.characters import MASK
from stipule.runtime.mode import Mode

_HEAD = Html(
    '<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">"
    '<meta name="viewport" content="width=device-width, initial-scale=1">'
)


def report_html(
    summary: dict[str, Any], tally: Tally, modes: Sequence[Mode], logs: Sequence[str]
) -> str:
    """Lay out the page. `modes` have the doc comments of the codes."""
    figures, days = figures_of(summary, tally, modes), summary["days"]
    period = days_name(min(days), max(days)) if days else ""
    header = tag(
        "header",
        tag("h1", "Stipule audit"),
        tag("p.faint", " · ".join(filter(None, (period, listed(logs, 2))))),
    )
    main = tag(
        "main",
        answers(figures),
        timeline(figures),
        modes_section(figures),
        code_sections(figures),
        remedies_section(figures),
        unchecked_section(summary, tally.located),
    )
    footer = tag(
        "footer.faint",
        f"Judged by the rules {summary['rules_hash']}. A reply fails if it has an error. ",
        f"{MASK * 3} stands for what a rule would mask. " * any(m.grading().masks for m in modes),
        "This page quotes replies, so guard it as you do the logs.",
    )
    style = Html(Path(__file__).with_name("style.css").read_text(encoding="utf-8"))
    title = tag("title", ", ".join(filter(None, ("Stipule audit", period))))
    head = tag("head", _HEAD, title, tag("style", style))
    page = tag("html", head, tag("body", header, main, footer), lang="en")
    return joined(Html("<!doctype html>\n"), page, "\n")
