"""`stipule ground`."""

import json
import sys
from typing import Any, NamedTuple

import click

from stipule.cli import options
from stipule.cli.batch import Batch
from stipule.cli.inputs import Item, read_items
from stipule.grounding import Verdict, ground, verdict_schema
from stipule.grounding.classifier import DEFAULT_MODEL
from stipule.grounding.requests import GroundRequest
from stipule.grounding.scorer import Scorer
from stipule.io.files import read_text
from stipule.runtime.errors import InputError
from stipule.runtime.excerpts import printable

model_option = click.option(
    "--model",
    is_flag=False,
    flag_value=DEFAULT_MODEL,
    metavar="[NAME_OR_FOLDER]",
    help="Add an entailment model. Needs the extra `model`. Put it after INPUTS.",
)
threshold_option = click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    help="The least support that a claim needs. At 0, only sure faults fail.",
)
weights_option = click.option(
    "--weights", type=click.Path(dir_okay=False), help="A file of refitted grounding weights."
)


class _Report(NamedTuple):
    verdict: Verdict
    with_claims: bool

    def to_dict(self) -> dict[str, Any]:
        claims = {"claims": [claim.to_dict() for claim in self.verdict.claims]}
        return self.verdict.to_dict() | (claims if self.with_claims else {})


def _print_schema(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        click.echo(json.dumps(verdict_schema(), indent=2))
        context.exit()


def _arguments(item: Item, defaults: dict[str, Any]) -> dict[str, Any]:
    if item.fields.get("evidence") is None and defaults["evidence"] is None:
        raise InputError("there is no `evidence`: put it in the record, or pass --evidence FILE")
    return GroundRequest.read(item.fields, defaults).arguments()


def _show(item: Item, report: _Report) -> None:
    verdict = report.verdict
    lines = [f"{item.name}: {verdict.decision} ({verdict.confidence:.2f})"]
    lines += [f"  {issue}" for issue in verdict.issues]
    if verdict.decision in ("RETRY", "FAIL"):
        lines.append(f"  {verdict.reasoning}")
    for claim in verdict.claims if report.with_claims else ():
        lines.append(f"  [{claim.verdict}, {claim.support:.2f}] {claim.text}")
        if claim.evidence:
            lines.append(f"      evidence {claim.evidence.source + 1}: {claim.evidence.text}")
    click.echo("\n".join(map(printable, lines)))


@click.command("ground")
@options.input_options
@click.option("--evidence", "-e", multiple=True, type=click.Path(), help="A file of evidence.")
@click.option("--query", "-q", help="What the user asked.")
@click.option("--goal", "goals", multiple=True, help="Something that the response must do.")
@click.option("--claims", is_flag=True, help="Also give each claim, with its verdict and evidence.")
@threshold_option
@weights_option
@model_option
@click.option(
    "--schema",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_schema,
    help="Print the verdict's JSON Schema.",
)
@options.format_option()
def command(
    inputs: tuple[str, ...],
    jsonl: bool,
    evidence: tuple[str, ...],
    query: str | None,
    goals: tuple[str, ...],
    claims: bool,
    threshold: float | None,
    weights: str | None,
    model: str | None,
    output: str,
) -> None:
    """Check responses against their evidence.

    INPUTS are text files, .jsonl files of records, folders of those, or - for standard input.
    """
    defaults = {
        "evidence": [read_text(path) for path in evidence] or None,
        "query": query,
        "goals": goals,
        "threshold": threshold,
    }
    entailment = Scorer(model, threshold, weights).model
    batch = Batch[_Report](
        operate=lambda item: _Report(
            ground(**_arguments(item, defaults), model=entailment, weights=weights), claims
        ),
        passes=lambda report: report.verdict.approved,
        show=_show,
    )
    sys.exit(batch.run(read_items(inputs, text_field="response", stdin_records=jsonl), output))
