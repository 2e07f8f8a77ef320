"""`stipule check`."""

from typing import Any

import click

from stipule.cli import options
from stipule.cli.batch import Batch, batched
from stipule.cli.inputs import Item
from stipule.cli.output import ci_formats
from stipule.cli.output.ci_findings import annotations_of
from stipule.cli.output.findings import show_findings
from stipule.runtime.mode import Mode
from stipule.runtime.result import Result


@click.command("check")
@batched
@options.reply_options
@options.format_option(*ci_formats.FORMATS)
def command(batch: Batch, **given: Any) -> None:
    """Check replies against a mode's contract.

    INPUTS are text files, .jsonl files of records, folders of those, or - for standard input.
    """
    defaults = options.Defaults(**given)
    found: list[ci_formats.Annotation] = []

    def show(item: Item, result: Result) -> None:
        if batch.output == "text":
            show_findings(item.name, result)
        else:
            found.extend(annotations_of(item, result))

    batch.run(lambda item: Mode.check(*defaults.read(item)), bool, show)
    if batch.output in ci_formats.FORMATS:
        docs = {
            rule.code: rule.doc for mode in defaults.engine.with_inputs for rule in mode.spec.rules
        }
        troubles = [
            ci_formats.Annotation("input", "error", error, item.path, item.line or 1)
            for item, error in batch.unreadable
        ]
        ci_formats.print_annotations(batch.output, found, docs, troubles)
    if batch.output == "text" and batch.passed + batch.failed:
        unreadable = f", {len(batch.unreadable)} unreadable" if batch.unreadable else ""
        click.echo(f"{batch.passed} valid, {batch.failed} invalid{unreadable}")
