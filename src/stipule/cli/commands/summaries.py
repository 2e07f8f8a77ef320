"""`stipule summaries`."""

import sys

import click

from stipule.cli import options
from stipule.cli.batch import Batch
from stipule.cli.commands.ground import model_option, threshold_option, weights_option
from stipule.cli.inputs import Item, read_items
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
@options.input_options
@click.option(
    "--evidence-mode",
    type=click.Choice(["normal", "strict"]),
    default="normal",
    help="For records that name none. Normal allows paraphrase.",
)
@threshold_option
@weights_option
@model_option
@options.format_option()
def command(
    inputs: tuple[str, ...],
    jsonl: bool,
    evidence_mode: str,
    threshold: float | None,
    weights: str | None,
    model: str | None,
    output: str,
) -> None:
    """Check section summaries against their sections' text.

    INPUTS are .json or .jsonl files of records, folders of those, or - for standard input.
    """
    entailment = Scorer(model, threshold, weights).model
    defaults = {"evidence_mode": evidence_mode, "threshold": threshold}

    def operate(item: Item) -> CheckedSummaries:
        request = SummariesRequest.read(item.fields, defaults)
        return check_summaries(**request.arguments(), model=entailment, weights=weights)

    batch = Batch[CheckedSummaries](operate, passes=lambda result: result.clean, show=_show)
    sys.exit(batch.run(read_items(inputs, text_field=None, stdin_records=jsonl), output))
