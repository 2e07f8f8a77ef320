"""The smaller sections: the modes, what edits and phases would do, and what was not checked."""

from collections.abc import Sequence
from typing import Any

from stipule.audit.report.figures import Figures
from stipule.audit.report.markup import Content, Html, bar, code_name, section, table, tag
from stipule.audit.report.timeline import trend_label
from stipule.audit.report.wording import listed, percent, replies
from stipule.io.counts import counted


def _share(part: int, whole: int) -> Html:
    figure = tag("b", percent(part, whole)), " ", tag("span.faint", f"{part:,} of {whole:,}")
    return tag("span.amount", tag("span.count", figure), bar(part / whole, "error"))


def modes_section(figures: Figures) -> Content:
    """List each mode's failing replies."""
    anchors = {code.code: f"#{code.anchor}" for code in figures.codes}
    rows = [
        (
            mode.name,
            _share(mode.failed, mode.replies),
            [tag("a", code_name(code), href=anchors[code]) for code in list(mode.errors)[:1]]
            or tag("span.faint", "None"),
            trend_label(mode.trend),
        )
        for mode in figures.modes
    ]
    heads = "Mode", "Failing", "Commonest error", "Trend"
    listing = table("modes", "Failing replies by mode", heads, rows)
    return section("modes", "Modes", listing) if rows else ""


def remedies_section(figures: Figures) -> Content:
    """Say what safe edits would mend, and what each rollout phase would refuse."""
    summary = figures.summary
    if not figures.codes:
        return ""
    records, invalid, mended = summary["records"], summary["invalid"], summary["fix"]["made_valid"]
    edits = (
        f"Safe edits alone would make {mended:,} of "
        f"{counted(invalid, 'failing reply', 'failing replies')} valid. "
        f"{percent(records - invalid + mended, records)} would then be valid, "
        f"against {percent(records - invalid, records)} now."
        if mended
        else "Safe edits alone would make no failing reply valid."
    )
    phases = [
        (f"Phase {n}", _share(count, records)) for n, count in summary["blocked_by_phase"].items()
    ]
    judged = f"phase{'s' * (len(figures.phases) > 1)} {listed(figures.phases)}"
    return section(
        "enforcing",
        "If the rules were enforced",
        tag("p", edits) if invalid else "",
        tag("p", f"A later rollout phase is stricter. These logs were judged at {judged}."),
        table(
            "phases",
            "Replies that each phase would refuse",
            ("Rollout", "Refused, before any edit"),
            phases,
        ),
    )


def unchecked_section(summary: dict[str, Any], located: Sequence[dict[str, Any]]) -> Content:
    """Account for what is in no other figure."""
    said = []
    if count := summary["unchecked"]:
        were = counted(count, "reply was", "replies were")
        said.append(f"{were} only a refusal, or tool calls that no rule reads.")
    if count := summary["without_evidence"]:
        said.append(f"A gate skipped {replies(count)}, for want of evidence.")
    if count := summary["unreadable"]:
        rest = f" These are the first {len(located)}; unreadable.jsonl lists them all."
        said.append(f"{counted(count, 'record')} could not be read.{rest * (count > len(located))}")
    reasons = [
        tag("li", tag("span.faint", f"{each['file']}:{each['line']}"), " ", each["error"])
        for each in located
    ]
    content = [tag("p", words) for words in said], tag("ul.reasons", reasons) if reasons else ""
    return section("unchecked", "Not checked", content) if said else ""
