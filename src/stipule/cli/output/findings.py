"""Show findings to a person: each with its source line, and the span marked."""

from functools import partial

import click

from stipule.runtime.excerpts import excerpt, printable
from stipule.runtime.result import Result

_COLOURS = {"error": "red", "warning": "yellow"}


def show_findings(name: str, result: Result, *, err: bool = False) -> None:
    """Print a result's findings in the order of the text, without the values that rules mask."""
    text = result.covered_text
    for finding in sorted(result.findings, key=lambda finding: finding.start):
        label = f"{finding.severity} {finding.code}"
        label = click.style(label, fg=_COLOURS[finding.severity], bold=True)
        place = f"{printable(name)}:{finding.line}:{finding.column}"
        lines = [f"{place}: {label}: {printable(finding.message)}"]
        if finding.path and finding.start == len(text):
            lines.append(f"   = in a block or a tool call, at {printable(finding.path)}")
        elif text.strip():
            paint = partial(click.style, fg=_COLOURS[finding.severity])
            lines += excerpt(text, finding.start, finding.end, finding.line, finding.column, paint)
        click.echo("\n".join(lines) + "\n", err=err)
    for code, more in result.omitted.items():
        click.echo(f"{printable(name)}: {more:,} more of {code} are not shown\n", err=err)
