"""`stipule check`."""

import sys

import click

from stipule.cli import options
from stipule.cli.batch import Batch
from stipule.cli.inputs import read_items
from stipule.cli.output import ci_formats
from stipule.cli.output.ci_findings import annotate
from stipule.cli.output.findings import show_findings
from stipule.runtime.mode import Mode
from stipule.runtime.result import Result


@click.command("check")
@options.input_options
@options.reply_options
@options.rules_options
@options.format_option(*ci_formats.FORMATS)
def command(
    inputs: tuple[str, ...],
    jsonl: bool,
    mode: str | None,
    references: str | None,
    finish_reason: str | None,
    rules_path: str | None,
    phase: int | None,
    overrides: tuple[str, ...],
    output: str,
) -> None:
    """Check replies against a mode's contract.

    INPUTS are text files, .jsonl files of records, folders of those, or - for standard input.
    """
    rules = options.load_rules(rules_path, phase, overrides)
    defaults = options.reply_defaults(rules, mode, references, finish_reason)
    batch = Batch[Result](
        operate=lambda item: Mode.check(*defaults.read(item)),
        passes=lambda result: result.valid,
        show=lambda item, result: show_findings(item.name, item.fields["text"], result),
    )
    items = read_items(inputs, stdin_records=jsonl)
    if output in ci_formats.FORMATS:
        sys.exit(annotate(rules, items, batch.operate, output))
    status = batch.run(items, output)
    if output == "text" and batch.passed + batch.failed:
        unreadable = f", {batch.unreadable} unreadable" if batch.unreadable else ""
        click.echo(f"{batch.passed} valid, {batch.failed} invalid{unreadable}")
    sys.exit(status)
