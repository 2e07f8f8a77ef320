"""Check replies, and place each finding in the file that holds the reply."""

from collections.abc import Callable, Iterable

import click

from stipule.cli.inputs import Item
from stipule.cli.output.ci_formats import Annotation, print_annotations
from stipule.runtime.characters import LINE_BREAK
from stipule.runtime.engine import Engine
from stipule.runtime.errors import InputError
from stipule.runtime.excerpts import printable
from stipule.runtime.result import Finding, Result


def _annotation(item: Item, finding: Finding, more: int) -> Annotation:
    code, severity = finding.code, finding.severity
    message = finding.message + (f" ({more:,} more are not shown)" if more else "")
    if item.line is not None:
        # The reply is a string inside the record, so the file has only the record's line.
        name = f"{item.fields['id']}, " if "id" in item.fields else ""
        message += f" ({name}at {finding.line}:{finding.column} of the reply)"
        return Annotation(code, severity, message, item.path, item.line)
    *whole, last = LINE_BREAK.split(item.fields["text"][finding.start : finding.end])
    end = (finding.line + len(whole), len(last) + (1 if whole else finding.column))
    return Annotation(code, severity, message, item.path, finding.line, (finding.column, *end))


def annotate(
    rules: Engine, items: Iterable[Item], check: Callable[[Item], Result], output: str
) -> int:
    """Print the findings on every item as SARIF or for GitHub, and give the exit status."""
    found, troubles, invalid = [], [], False
    for item in items:
        try:
            if item.error:
                raise InputError(item.error)
            result = check(item)
        except InputError as error:
            click.echo(printable(f"error: {item.name}: {error}"), err=True)
            troubles.append(Annotation("input", "error", str(error), item.path, item.line or 1))
            continue
        invalid |= not result.valid
        omitted = result.omitted
        found += [_annotation(item, f, omitted.pop(f.code, 0)) for f in result.findings]
    docs = {rule.code: rule.doc for mode in rules.modes for rule in mode.spec.rules}
    print_annotations(output, found, docs, troubles)
    return 2 if troubles else int(invalid)
