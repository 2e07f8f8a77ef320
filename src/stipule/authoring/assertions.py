"""Assertions for a test suite. A failure shows each finding at its place in the reply."""

import re
from typing import Any

from stipule.authoring.catalog import entries_for
from stipule.authoring.display import printable, quoted
from stipule.authoring.examples import run_examples
from stipule.enforcement.loading import load
from stipule.enforcement.rules import Rules
from stipule.runtime.result import Result

_LINE_BREAK = re.compile(r"\r\n?|\n")
_LEAD, _WIDTH = 30, 100


def _findings(text: str, result: Result) -> str:
    lines, shown = _LINE_BREAK.split(text), []
    for finding in result.findings:
        skipped = max(0, finding.column - 1 - _LEAD)
        excerpt = printable(lines[finding.line - 1][skipped : skipped + _WIDTH])
        indent = finding.column - 1 - skipped
        carets = "^" * max(1, min(finding.end - finding.start, len(excerpt) - indent))
        head = f"{finding.line}:{finding.column}: {finding.severity} {finding.code}"
        shown += [f"{head}: {printable(finding.message)}", f"  {excerpt}"]
        shown.append(f"  {' ' * indent}{carets}")
    return "\n".join(shown) or f"There is no finding in {quoted(text)}"


def assert_valid(text: str, mode: str, *, rules: Rules | None = None, **options: Any) -> Result:
    """Fail if a reply has an error. The options are those of `Rules.check`."""
    __tracebackhide__ = True
    result = (rules or load()).check(text, mode, **options)
    if not result.valid:
        raise AssertionError(f"The reply breaks {result.mode}:\n{_findings(text, result)}")
    return result


def assert_fires(
    code: str, text: str, mode: str, *, rules: Rules | None = None, **options: Any
) -> Result:
    """Fail unless one rule reports an error or a warning on a reply."""
    __tracebackhide__ = True
    rules = rules or load()
    code = entries_for(rules, code, mode)[0].rule.code
    result = rules.check(text, mode, **options)
    if all(finding.code != code for finding in result.findings):
        raise AssertionError(f"{code} did not fire:\n{_findings(text, result)}")
    return result


def assert_examples(rules: Rules) -> None:
    """Fail if a `passes` or `fails` example of these rules does not hold."""
    __tracebackhide__ = True
    lines = [
        f"{f.rule.file}:{f.example.line}: {printable(str(f))}\n  {quoted(f.example.text)}"
        for f in run_examples(rules).failures
    ]
    if lines:
        raise AssertionError("\n".join(lines))
