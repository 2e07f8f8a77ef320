"""Place each finding in the file that holds the reply."""

from stipule.cli.inputs import Item
from stipule.cli.output.ci_formats import Annotation
from stipule.runtime.characters import LINE_BREAK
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


def annotations_of(item: Item, result: Result) -> list[Annotation]:
    """Place a result's findings. The first of each code says how many were left out."""
    omitted = result.omitted
    return [_annotation(item, finding, omitted.pop(finding.code, 0)) for finding in result.findings]
