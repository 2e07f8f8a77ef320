"""`stipule diff`."""

import json
import os
import sys
from typing import Any

import click
from msgspec.structs import replace

from stipule.audit.replies import Fields, LoggedReply, read_replies
from stipule.authoring.changes import Changes
from stipule.authoring.display import quoted
from stipule.cli import options, settings
from stipule.cli.inputs import errors_at
from stipule.cli.options import PHASE
from stipule.enforcement.loading import load_engine
from stipule.io.counts import counted
from stipule.runtime.engine import Engine
from stipule.runtime.errors import InputError
from stipule.runtime.excerpts import printable
from stipule.runtime.mode import Mode
from stipule.runtime.result import Result

_MOST_ERRORS_SHOWN = 20


def _load(path: str) -> Engine:
    rules = load_engine(None if path == "builtin" and not os.path.exists(path) else path)
    project = settings.current()
    overrides = {code: level for code, level in project.set.items() if code in rules.codes}
    return rules.configure(phase=project.phase, overrides=overrides)


def _judge(
    side: str, usual: options.Defaults, phase: int | None, reply: LoggedReply
) -> tuple[Mode, Result]:
    with errors_at(f"by the {side} rules"):
        known = replace(usual.context, phase=phase)
        mode, text, context = reply.read(usual.engine, usual.mode, known)
        return mode, mode.check(text, context)


def _show(report: dict[str, Any]) -> None:
    lines = []
    for title, key in (("Newly blocked", "newly_blocked"), ("Newly let through", "newly_allowed")):
        lines.append(f"{title}: {report[key]['replies']:,}")
        for code, change in report[key]["codes"].items():
            lines.append(f"  {code}: {change['replies']:,}")
            for example in change["examples"]:
                name = "" if example["id"] is None else f" ({example['id']})"
                lines.append(f"    {example['file']}:{example['line']}{name}: {example['message']}")
                lines += [f"      {quoted(example['excerpt'])}"] if example["excerpt"] else []
    lines += ["Same verdict, other findings:"] if report["same_verdict"] else []
    for label, counts in sorted(report["same_verdict"].items()):
        lines.append(f"  {label}: {counts['gained']:,} gained, {counts['lost']:,} lost")
    rest = {"unreadable": report["unreadable"], "without text": report["skipped"]}
    notes = "".join(f", {count:,} {what}" for what, count in rest.items() if count)
    lines.append(f"{counted(report['replies'], 'reply', 'replies')} compared{notes}")
    click.echo("\n".join(map(printable, lines)))


@click.command("diff")
@click.argument("old", type=click.Path())
@click.argument("new", type=click.Path())
@click.argument("logs", nargs=-1, required=True, type=click.Path())
@options.log_options
@click.option("--old-phase", type=PHASE, help="Judge by OLD at this phase, whatever was logged.")
@click.option("--new-phase", type=PHASE, help="Judge by NEW at this phase, whatever was logged.")
@click.option("--examples", type=click.IntRange(0), default=3, help="How many for each code.")
@options.format_option(usual=("json",))
@settings.isolated_option
def command(
    old: str,
    new: str,
    logs: tuple[str, ...],
    old_phase: int | None,
    new_phase: int | None,
    examples: int,
    output: str,
    **given: Any,
) -> None:
    """Show which logged replies a change of rules would newly block or let through.

    OLD and NEW are rule files, folders, bundles, or the word `builtin`. LOGS are as for `audit`.
    The exit status is 1 if any verdict changes.
    """
    changes, fields = Changes(examples), Fields.named(given)
    sides = [
        (side, options.Defaults(**given, engine=_load(path)), phase)
        for side, path, phase in (("old", old, old_phase), ("new", new, new_phase))
    ]
    for path, line, reply in read_replies(logs, fields):
        try:
            if isinstance(reply, InputError):
                raise reply
            is_idle = reply.is_idle(sides[0][1].mode)
            verdicts = [] if is_idle else [_judge(*side, reply) for side in sides]
            if reply.text is None and not any(m.reads_calls or r.findings for m, r in verdicts):
                changes.skipped += 1
                continue
            (_, before), (_, after) = verdicts
            place = {"file": path, "line": line, "id": reply.id, "mode": after.mode}
            changes.add(place, before, after)
        except InputError as error:
            changes.unreadable += 1
            if changes.unreadable <= _MOST_ERRORS_SHOWN:
                click.echo(printable(f"error: {path}:{line}: {error}"), err=True)
    if output == "json":
        click.echo(json.dumps(changes.to_dict(), indent=2, default=str))
    else:
        _show(changes.to_dict())
    sys.exit(2 if changes.unreadable else 1 if any(changes.turned.values()) else 0)
