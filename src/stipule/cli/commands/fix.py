"""`stipule fix`."""

import difflib
import io
import sys
from typing import Any

import click

from stipule.cli import options
from stipule.cli.batch import Batch, batched
from stipule.cli.inputs import STDIN, Item
from stipule.cli.output.findings import show_findings
from stipule.io.files import rewrite_text
from stipule.runtime.calls import written_calls
from stipule.runtime.errors import InputError
from stipule.runtime.excerpts import printable
from stipule.runtime.repair.fixing import Fixed, fix

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def _write_out(text: str) -> None:
    click.echo(text.encode("utf-8", "replace"), nl=False)


def show_diff(name: str, before: str, after: str) -> None:
    """Print a unified diff: in colour on a terminal, and elsewhere exactly, for `patch`."""
    old, new = (io.StringIO(text, newline="\n").readlines() for text in (before, after))
    for line in difflib.unified_diff(old, new, name, name):
        if sys.stdout.isatty():
            click.secho(printable(line.rstrip("\r\n")), fg=_DIFF_COLOURS.get(line[0]))
        else:
            _write_out(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n")


@click.command("fix")
@batched
@options.reply_options
@options.format_option()
@click.option("--diff", is_flag=True, help="Print the changes, not the text.")
@click.option("--write", is_flag=True, help="Rewrite each text file in place, in one step.")
def command(batch: Batch, diff: bool, write: bool, **given: Any) -> None:
    """Make the safe edits to replies, and print the text that comes out.

    Errors that remain go to standard error, and the exit status is then 1.
    """
    if diff and batch.output != "text":
        raise click.UsageError("--diff prints text; JSON output has the edits already")
    defaults = options.Defaults(**given)

    def operate(item: Item) -> Fixed:
        if write and (item.line is not None or item.path == STDIN):
            raise InputError("--write takes text files; for records, use --format jsonl")
        fixed = fix(*defaults.read(item))
        if write and fixed.edits:
            rewrite_text(item.path, fixed.text)
        return fixed

    def show(item: Item, fixed: Fixed) -> None:
        if diff:
            show_diff(item.name, item.fields["text"], fixed.text)
        elif write and fixed.edits:
            click.echo(f"Fixed {printable(item.name)}", err=True)
        elif not write:
            alone = item.line is None and batch.inputs == (item.path,)
            _write_out(fixed.text if alone else f"==> {printable(item.name)} <==\n{fixed.text}\n\n")
            for name, arguments in written_calls(fixed.tool_calls or ()):
                click.echo(printable(f"{name}({arguments})"))
        if not fixed.result.valid:
            show_findings(item.name, fixed.result, err=True)

    batch.run(operate, lambda fixed: fixed.result.valid, show)
