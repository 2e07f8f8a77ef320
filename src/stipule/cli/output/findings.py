"""Show findings to a person: each with its source line, and the span marked."""

import re
import unicodedata

import click

from stipule.cli.batch import printable
from stipule.runtime.result import Finding, Result

_WIDTH = 100
_LEAD = 30
_COLOURS = {"error": "red", "warning": "yellow"}
_LINE_END = re.compile(r"[\r\n]")


def _columns(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.category(c) == "Mn" for c in text)


def _excerpt(text: str, finding: Finding) -> list[str]:
    line_start = finding.start - finding.column + 1
    line_end = found.start() if (found := _LINE_END.search(text, finding.start)) else len(text)
    first = (
        line_start if line_end - line_start <= _WIDTH else max(line_start, finding.start - _LEAD)
    )
    last = min(line_end, first + _WIDTH)
    before = "…" * (first > line_start) + printable(text[first : finding.start])
    marked = printable(text[finding.start : min(finding.end, last)])
    after = printable(text[finding.end : last]) + "…" * (last < line_end)
    colour = _COLOURS[finding.severity]
    carets = click.style("^" * max(1, _columns(marked)), fg=colour, bold=True)
    return [
        f" {finding.line} | {before}{click.style(marked, fg=colour)}{after}".rstrip(),
        f" {' ' * len(str(finding.line))} | {' ' * _columns(before)}{carets}",
    ]


def show_findings(name: str, text: str, result: Result, *, err: bool = False) -> None:
    """Print a result's findings in the order of the text."""
    for finding in sorted(result.findings, key=lambda finding: finding.start):
        label = f"{finding.severity} {finding.code}"
        label = click.style(label, fg=_COLOURS[finding.severity], bold=True)
        place = f"{printable(name)}:{finding.line}:{finding.column}"
        lines = [f"{place}: {label}: {printable(finding.message)}"]
        if finding.path and finding.start == len(text):
            lines.append(f"   = in the block passed apart, at {printable(finding.path)}")
        elif text.strip():
            lines += _excerpt(text, finding)
        click.echo("\n".join(lines) + "\n", err=err)
    for code, more in result.omitted.items():
        click.echo(f"{printable(name)}: {more:,} more of {code} are not shown\n", err=err)
