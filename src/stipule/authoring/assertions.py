"""Assertions for a test suite. A failure shows each finding at its place in the reply."""

from typing import Any

from stipule.authoring.catalog import entries_for
from stipule.authoring.display import quoted
from stipule.authoring.examples import run_examples
from stipule.enforcement.loading import load
from stipule.enforcement.rules import Rules, engine_of
from stipule.runtime.excerpts import excerpt, printable
from stipule.runtime.result import Result


def _findings(result: Result) -> str:
    text, shown = result.covered_text, []
    for code, severity, message, start, end, line, column, _ in result.findings:
        shown.append(f"{line}:{column}: {severity} {code}: {printable(message)}")
        shown += excerpt(text, start, end, line, column)
    return "\n".join(shown) or f"There is no finding in {quoted(text)}"


def assert_valid(text: str, mode: str, *, rules: Rules | None = None, **options: Any) -> Result:
    """Fail if a reply has an error. The options are those of `Rules.check`."""
    __tracebackhide__ = True
    result = (rules or load()).check(text, mode, **options)
    if not result.valid:
        raise AssertionError(f"The reply breaks {result.mode}:\n{_findings(result)}")
    return result


def assert_fires(
    code: str, text: str, mode: str, *, rules: Rules | None = None, **options: Any
) -> Result:
    """Fail unless one rule reports an error or a warning on a reply."""
    __tracebackhide__ = True
    rules = rules or load()
    code = entries_for(engine_of(rules), code, mode)[0].rule.code
    result = rules.check(text, mode, **options)
    if all(finding.code != code for finding in result.findings):
        raise AssertionError(f"{code} did not fire:\n{_findings(result)}")
    return result


def assert_examples(rules: Rules) -> None:
    """Fail if a `passes` or `fails` example of these rules does not hold."""
    __tracebackhide__ = True
    lines = [
        f"{f.rule.file}:{f.example.line}: {printable(str(f))}\n  {quoted(f.example.text)}"
        for f in run_examples(engine_of(rules)).failures
    ]
    if lines:
        raise AssertionError("\n".join(lines))
