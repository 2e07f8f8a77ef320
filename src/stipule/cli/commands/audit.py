"""`stipule audit`."""

import os
import sys
from functools import partial
from typing import Any

import click
from msgspec.structs import replace

from stipule.audit.engines import on_ray, on_this_machine
from stipule.audit.logs import find_logs
from stipule.audit.replies import Fields
from stipule.audit.run import Runner, run_audit, total_bytes
from stipule.audit.worker import Job
from stipule.cli import options
from stipule.enforcement.gates import Gate
from stipule.enforcement.gates.options import builtin_gates
from stipule.engines import builtin_engine
from stipule.io.counts import counted
from stipule.runtime.context import Context
from stipule.runtime.excerpts import printable


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@click.command("audit")
@click.argument("logs", nargs=-1, required=True, type=click.Path())
@click.option("--output", "-o", required=True, type=click.Path(file_okay=False), help="The folder.")
@options.log_options
@options.rules_options
@click.option("--scrub", is_flag=True, help="Run the clinical gate, with each record's `patient`.")
@click.option("--ground", is_flag=True, help="Ground each record that has `evidence`.")
@click.option(
    "--model",
    is_flag=False,
    flag_value="",
    metavar="[NAME_OR_FOLDER]",
    help="Ground with an entailment model too.",
)
@click.option("--threshold", type=click.FloatRange(0, 1), help="The least support for a claim.")
@click.option("--weights", type=click.Path(dir_okay=False), help="Refitted grounding weights.")
@options.gate_option
@click.option(
    "--findings", type=click.Choice(["jsonl", "parquet"]), default="jsonl", help="Their format."
)
@click.option("--workers", type=click.IntRange(1), help="Local processes. By default, one a core.")
@click.option(
    "--engine", type=click.Choice(["local", "ray"]), default="local", help="Where to run."
)
@click.option("--ray-address", help="An existing cluster. By default, Ray finds or starts one.")
def command(
    logs: tuple[str, ...],
    output: str,
    scrub: bool,
    ground: bool,
    model: str | None,
    threshold: float | None,
    weights: str | None,
    gates: tuple[Gate, ...],
    findings: str,
    workers: int | None,
    engine: str,
    ray_address: str | None,
    **given: Any,
) -> None:
    """Check every reply in some logs, and write findings, a summary and a report.

    LOGS are JSON Lines, CSV or Parquet files, gzipped or not, or folders or globs of them.
    An interrupted audit resumes when the same command is run again.
    """
    if ray_address and engine != "ray":
        raise click.UsageError("--ray-address needs --engine ray")
    fields = Fields.named(given)
    defaults = options.Defaults(**given)
    chosen = None if model is None else model or True
    scoring = {"model": chosen, "threshold": threshold, "weights": weights}
    grounds = {"evidence": (), **scoring} if ground or chosen else None
    builtin, tried = builtin_gates(Context(), scrub, grounds)
    for gate in builtin:
        gate.prepare(tried)
    usual = replace(defaults.context, phase=given["phase"])
    job = Job(defaults.engine, fields, defaults.mode, usual, (*builtin, *gates))
    run: Runner = partial(on_this_machine, workers=workers or _cores())
    run = partial(on_ray, address=ray_address) if engine == "ray" else run
    paths = find_logs(
        logs, output, lambda path: click.echo(printable(f"warning: skipped {path}"), err=True)
    )
    hidden = not sys.stderr.isatty()
    with click.progressbar(
        length=total_bytes(paths), label="Auditing", file=sys.stderr, hidden=hidden
    ) as bar:
        try:
            summary, resumed = run_audit(
                job,
                paths,
                output,
                run,
                parquet=findings == "parquet",
                gate_modes=builtin_engine("clinical").modes if scrub else (),
                on_progress=lambda read: bar.update(read - bar.pos),
            )
        except KeyboardInterrupt:
            click.echo("\nInterrupted. Run the same command again to resume.", err=True)
            sys.exit(130)
    counts = counted(summary["records"], "reply", "replies")
    counts += ", {invalid:,} invalid, {unreadable:,} unreadable".format(**summary)
    click.echo(f"{counts}{' (resumed)' * resumed}. See {os.path.join(output, 'report.html')}")
    if count := summary["unreadable_times"]:
        times = counted(count, "reply has", "replies have")
        click.echo(f"warning: {times} no day, since the time is not ISO 8601 or Unix", err=True)
    if empty := not (summary["records"] or summary["unchecked"] or summary["unreadable"]):
        click.echo("error: the logs have no record", err=True)
    sys.exit(2 if summary["unreadable"] or empty else 1 if summary["invalid"] else 0)
