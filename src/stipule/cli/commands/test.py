"""`stipule test`."""

import sys
from collections.abc import Iterator

import click

from stipule.authoring.examples import ExampleReport, run_examples
from stipule.cli import options, settings
from stipule.cli.output import ci_formats
from stipule.cli.rule_files import annotation_of, file_of, warnings_of
from stipule.enforcement.loading import load_engine
from stipule.grammar.diagnostics import Code, CodedDiagnostic
from stipule.io.counts import counted
from stipule.runtime.diagnostics import CompileError, Diagnostic
from stipule.runtime.engine import Engine

_DOCS = {
    "example": "An example of a rule does not hold.",
    "untested": "A rule has no examples.",
    "compiler": "The compiler found a mistake, or something that is hardly meant.",
}


def _remarks(
    rules: Engine, report: ExampleReport, path: str | None
) -> Iterator[tuple[str, Diagnostic]]:
    def on_line(
        name: str, line: int, message: str, hint: str, severity: str, code: Code
    ) -> Diagnostic:
        text = rules.bundle.sources[name].split("\n")[line - 1]
        width = len(text.strip())
        column = len(text) - len(text.lstrip()) + 1
        plain = Diagnostic(file_of(name, path), line, column, width, text, message, hint, severity)
        return CodedDiagnostic.of(plain, code)

    yield from (("compiler", warning) for warning in warnings_of(rules, path))
    for rule in report.untested:
        message, hint = f"{rule.code} has no examples", 'add `passes "…"` and `fails "…"`'
        yield "untested", on_line(rule.file, rule.line, message, hint, "warning", Code.NO_EXAMPLES)
    for failure in report.failures:
        rule, line = failure.rule, failure.example.line
        hint = f"`stipule trace {rule.code}` on this text shows why"
        yield "example", on_line(rule.file, line, str(failure), hint, "error", Code.FAILING_EXAMPLE)


@click.command("test")
@click.argument("paths", nargs=-1, type=click.Path())
@options.path_option
@click.option("--strict", is_flag=True, help="Fail on a warning, or a rule without examples.")
@options.format_option(usual=ci_formats.FORMATS)
def command(paths: tuple[str, ...], rules_path: str | None, strict: bool, output: str) -> None:
    """Run the examples of each rule, and show the compiler's warnings.

    PATHS are rule files, folders or bundles. By default, the project's rules or the built-in ones.
    """
    remarks: list[tuple[str, Diagnostic]] = []
    reports, broken = [], False
    given: list[str | None] = [*paths, rules_path] if rules_path else [*paths]
    for path in given or [settings.current().rules]:
        try:
            rules = load_engine(path)
        except CompileError as error:
            remarks += [("compiler", diagnostic) for diagnostic in error.diagnostics]
            broken = True
        else:
            reports.append(run_examples(rules))
            remarks += _remarks(rules, reports[-1], path)
    remarks = list(dict.fromkeys(remarks))
    failed = sum(len(report.failures) for report in reports)
    warnings = sum(diagnostic.severity == "warning" for _, diagnostic in remarks)
    if output != "text":
        ci_formats.print_annotations(output, [annotation_of(d, c) for c, d in remarks], _DOCS)
    else:
        for kind, diagnostic in remarks:
            click.echo(f"{diagnostic}\n", err=kind == "compiler")
        if reports:
            passed = counted(sum(report.examples for report in reports) - failed, "example")
            total = counted(sum(report.rules for report in reports), "rule")
            click.echo(f"{total}: {passed} passed, {failed} failed, {counted(warnings, 'warning')}")
    sys.exit(2 if broken else 1 if failed or (strict and warnings) else 0)
