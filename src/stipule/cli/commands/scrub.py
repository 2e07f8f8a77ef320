"""`stipule scrub`."""

from collections.abc import Callable
from typing import Any

import click

from stipule.cli import options
from stipule.cli.batch import Batch, batched
from stipule.cli.inputs import Item, errors_at
from stipule.clinical import ScrubResult, load_tables, scrub
from stipule.clinical.fhir import read_patient
from stipule.clinical.requests import ScrubRequest
from stipule.io.files import read_text
from stipule.io.json import parse_json
from stipule.runtime.excerpts import printable


def _read_json(path: str | None, check: Callable[[Any], object]) -> Any:
    """Check the file now, so that an error names it and not the first reply."""
    if path is None:
        return None
    value = parse_json(read_text(path), path)
    with errors_at(path):
        check(value)
    return value


def _show(item: Item, result: ScrubResult) -> None:
    for line in f"{item.name}\n\n{result.text.rstrip()}\n\n{result.report()}".splitlines():
        click.echo(printable(line))


@click.command("scrub")
@batched
@click.option(
    "--patient",
    type=click.Path(),
    help="A JSON patient or FHIR R4 Bundle, for inputs that give none.",
)
@click.option("--evidence", type=click.Path(), help="A JSON list of evidence records, likewise.")
@click.option("--no-edit", is_flag=True, help="Report, and leave the text as it is.")
@click.option(
    "--tables",
    "added",
    type=click.Path(),
    multiple=True,
    help="A CSV file, or a folder of them, to add to the built-in tables.",
)
@click.option(
    "--replace-tables",
    "replacing",
    type=click.Path(),
    multiple=True,
    help="The same, to use in place of the built-in tables of those names.",
)
@click.option("--audit-log", type=click.Path(), help="Append a record of each reply to this file.")
@options.format_option()
def command(
    batch: Batch,
    patient: str | None,
    evidence: str | None,
    no_edit: bool,
    added: tuple[str, ...],
    replacing: tuple[str, ...],
    audit_log: str | None,
) -> None:
    """Soften clinical promises, and flag contraindications and excessive doses.

    INPUTS are text files, .jsonl files of records, folders of those, or - for standard input.
    The built-in tables are model-labelled, incomplete, and no substitute for a licensed database.
    """
    tables = load_tables(added, replace=replacing) if added or replacing else None
    defaults = {
        "patient": _read_json(patient, read_patient),
        "evidence": _read_json(evidence, lambda given: scrub("", evidence=given, tables=tables)),
    }

    def operate(item: Item) -> ScrubResult:
        request = ScrubRequest.read(item.fields, defaults)
        return scrub(**request.arguments(), edit=not no_edit, tables=tables, audit_log=audit_log)

    batch.run(operate, bool, _show)
