"""`stipule trace`."""

from functools import cache, partial
from typing import Any

import click

from stipule.authoring.catalog import entries_for
from stipule.authoring.display import quoted
from stipule.authoring.trace import Step, Trace, Tracer
from stipule.cli import options
from stipule.cli.batch import Batch, batched
from stipule.cli.inputs import Item
from stipule.cli.suggestions import complete_codes
from stipule.runtime.excerpts import printable

_MOST_QUOTED = 6
_COLOURS = {"fires": "red", "passes": "green"}


def _excerpt(text: str, start: int, end: int, longest: int) -> str:
    return "(passed apart)" if 0 < len(text) == start else quoted(text[start:end], longest)


def _said(step: Step, text: str) -> str:
    if step.spans:
        shown = [_excerpt(text, *span, 40) for span in step.spans[:_MOST_QUOTED]]
        more = ["…"] if step.value != len(shown) else []
        return f"{step.value} ({', '.join(shown + more)})"
    if isinstance(step.value, bool):
        return "yes" if step.value else "no"
    return "none" if step.value is None or step.spans == [] else f"{step.value:.10g}"


def _show(item: Item, trace: Trace) -> None:
    text = trace.text
    for check in trace.checks:
        click.secho("\n".join(map(printable, filter(None, [check.each, check.check]))), bold=True)
        for unit in check.units:
            outcome = click.style(unit.outcome, fg=_COLOURS.get(unit.outcome))
            click.echo(f"  {unit.index}. {outcome}: {_excerpt(text, unit.start, unit.end, 80)}")
            for step in unit.steps:
                line = f"{'  ' * step.depth}{step.expression}: {_said(step, text)}"
                click.echo(f"       {printable(line)}")
        click.echo("" if check.units else "  The reply has no such unit.\n")
    click.echo(printable(f"{item.name}: {trace.code} {trace.verdict}"))
    for finding in trace.findings:
        click.echo(printable(f"  {finding.line}:{finding.column}: {finding.message}"))


@click.command("trace")
@click.argument("code", shell_complete=complete_codes)
@batched
@options.reply_options
@options.format_option()
def command(batch: Batch, code: str, **given: Any) -> None:
    """Show why one rule fires on a reply, or does not.

    INPUTS are as for `check`. The exit status is 1 if the rule fires.
    """
    defaults = options.Defaults(**given)
    owners = {name for entry in entries_for(defaults.engine, code) for name in entry.modes}
    having = [mode for mode in defaults.engine.with_inputs if mode.title in owners]
    if defaults.mode is None and len({mode.name for mode in having}) == 1:
        defaults.mode = having[0].name
    if defaults.role is None and all(mode.is_input for mode in having):
        defaults.role = "user"
    tracer = cache(partial(Tracer, defaults.engine, code=code))

    def operate(item: Item) -> Trace:
        found, text, context = defaults.read(item)
        return tracer(found).trace(text, context)

    batch.run(operate, lambda trace: not trace.fired, _show)
