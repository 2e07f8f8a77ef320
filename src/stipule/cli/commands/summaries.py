"""`stipule summaries`."""

from typing import Any

import click

from stipule.cli import options
from stipule.cli.batch import Batch, batched
from stipule.cli.commands.ground import scoring_options
from stipule.cli.inputs import Item
from stipule.grounding import CheckedSummaries, check_summaries
from stipule.grounding.requests import SummariesRequest
from stipule.grounding.scorer import Scorer
from stipule.grounding.summaries import title_of
from stipule.runtime.excerpts import printable


def _show(item: Item, result: CheckedSummaries) -> None:
    lines, notes = [item.name], list(result.global_warnings)
    for at, section in enumerate(result.validated_section_summaries):
        title = title_of(section, at)
        lines += ["", title]
        lines += [
            f"  {line}" for line in section["section_summary_text"].splitlines() or ["(none)"]
        ]
        lines += [f"  - {point}" for point in section.get("key_points") or ()]
        notes += [
            f'{title}: removed "{cut["text"]}": {cut["reason"]}' for cut in section["removed"]
        ]
    lines += ["", "Checks & Warnings"]
    lines += [f"  - {note}" for note in notes] or ["  None."]
    click.echo("\n".join(map(printable, lines)) + "\n")


@click.command("summaries")
@batched
@click.option(
    "--evidence-mode",
    type=click.Choice(["normal", "strict"]),
    default="normal",
    help="For records that name none. Normal allows paraphrase.",
)
@scoring_options
@options.format_option()
def command(batch: Batch, evidence_mode: str, **scoring: Any) -> None:
    """Check section summaries against their sections' text.

    INPUTS are .json or .jsonl files of records, folders of those, or - for standard input.
    """
    scoring["model"] = Scorer(**scoring).model

    def operate(item: Item) -> CheckedSummaries:
        request = SummariesRequest.read(item.fields, {"evidence_mode": evidence_mode})
        return check_summaries(**scoring | request.arguments())

    batch.run(operate, lambda result: result.clean, _show, text_field=None)
