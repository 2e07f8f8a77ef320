"""`stipule ground`."""

import json
from functools import partial
from typing import Any

import click

from stipule.cli import options
from stipule.cli.batch import Batch, batched
from stipule.cli.inputs import Item
from stipule.grounding import Verdict, ground, verdict_schema
from stipule.grounding.classifier import DEFAULT_MODEL
from stipule.grounding.requests import GroundRequest
from stipule.grounding.scorer import Scorer
from stipule.io.files import read_text
from stipule.runtime.errors import InputError
from stipule.runtime.excerpts import printable

# The arguments of `Scorer`.
scoring_options = options.together(
    click.option(
        "--threshold",
        type=click.FloatRange(0, 1),
        help="The least support that a claim needs. At 0, only sure faults fail.",
    ),
    click.option(
        "--weights", type=click.Path(dir_okay=False), help="A file of refitted grounding weights."
    ),
    click.option(
        "--model",
        is_flag=False,
        flag_value=DEFAULT_MODEL,
        metavar="[NAME_OR_FOLDER]",
        help="Add an entailment model. Needs the extra `model`. Put it after INPUTS.",
    ),
)


def _print_schema(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        click.echo(json.dumps(verdict_schema(), indent=2))
        context.exit()


def _show(item: Item, verdict: Verdict, with_claims: bool) -> None:
    lines = [f"{item.name}: {verdict.decision} ({verdict.confidence:.2f})"]
    lines += [f"  {issue}" for issue in verdict.issues]
    if verdict.decision in ("RETRY", "FAIL"):
        lines.append(f"  {verdict.reasoning}")
    for claim in verdict.claims if with_claims else ():
        lines.append(f"  [{claim.verdict}, {claim.support:.2f}] {claim.text}")
        if claim.evidence:
            lines.append(f"      evidence {claim.evidence.source + 1}: {claim.evidence.text}")
    click.echo("\n".join(map(printable, lines)))


@click.command("ground")
@batched
@click.option("--evidence", "-e", multiple=True, type=click.Path(), help="A file of evidence.")
@click.option("--query", "-q", help="What the user asked.")
@click.option("--goal", "goals", multiple=True, help="Something that the response must do.")
@click.option("--claims", is_flag=True, help="Also give each claim, with its verdict and evidence.")
@scoring_options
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
    batch: Batch,
    evidence: tuple[str, ...],
    query: str | None,
    goals: tuple[str, ...],
    claims: bool,
    **scoring: Any,
) -> None:
    """Check responses against their evidence.

    INPUTS are text files, .jsonl files of records, folders of those, or - for standard input.
    """
    passages = [read_text(path) for path in evidence] or None
    defaults = {"evidence": passages, "query": query, "goals": goals}
    scoring["model"] = Scorer(**scoring).model

    def operate(item: Item) -> Verdict:
        if item.fields.get("evidence") is None and passages is None:
            raise InputError(
                "there is no `evidence`: put it in the record, or pass --evidence FILE"
            )
        return ground(**scoring | GroundRequest.read(item.fields, defaults).arguments())

    def as_data(verdict: Verdict) -> dict[str, Any]:
        more = {"claims": [claim.to_dict() for claim in verdict.claims]} if claims else {}
        return verdict.to_dict() | more

    show = partial(_show, with_claims=claims)
    batch.run(operate, lambda verdict: verdict.approved, show, "response", as_data)
