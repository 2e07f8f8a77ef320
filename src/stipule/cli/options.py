"""The options that several commands share."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import click

from stipule.cli import settings
from stipule.cli.inputs import Item
from stipule.cli.suggestions import complete_modes
from stipule.enforcement.gates import Gate
from stipule.enforcement.loading import load_engine
from stipule.enforcement.requests import ReplyRequest
from stipule.io.references import read_references
from stipule.runtime.context import Context
from stipule.runtime.engine import Engine
from stipule.runtime.errors import InputError
from stipule.runtime.mode import Mode
from stipule.runtime.spec import LAST_PHASE

F = TypeVar("F", bound=Callable[..., Any])


def _together(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def input_options(function: F) -> F:
    """Add `inputs` and `jsonl`."""
    return _together(
        click.argument("inputs", nargs=-1, required=True, type=click.Path(allow_dash=True)),
        click.option("--jsonl", is_flag=True, help="Read standard input as JSON Lines."),
    )(function)


def format_option(*more: str) -> Callable[[F], F]:
    """Add `output`."""
    choices = click.Choice(["text", "json", "jsonl", *more])
    return click.option("--format", "output", type=choices, default="text", help="How to print.")


def path_option(function: F) -> F:
    """Add `rules_path`. It is read first, since it decides whether the settings apply."""
    return _together(
        click.option(
            "--rules",
            "rules_path",
            type=click.Path(),
            is_eager=True,
            callback=settings.note_rules,
            help="A .stip file, a folder of them or a bundle. By default, the built-in rules.",
        ),
        settings.isolated_option,
    )(function)


def rules_options(function: F) -> F:
    """Add `rules_path`, `phase` and `overrides`, which `load_rules` takes."""
    return _together(
        path_option,
        click.option(
            "--phase",
            type=click.IntRange(1, LAST_PHASE),
            callback=settings.or_setting("phase"),
            help="The rollout phase.",
        ),
        click.option(
            "--set",
            "overrides",
            multiple=True,
            metavar="CODE=LEVEL",
            callback=settings.after_overrides,
            help="Make a code an error or a warning, or switch it off.",
        ),
    )(function)


_mode_option = click.option(
    "--mode",
    "-m",
    callback=settings.or_setting("mode"),
    shell_complete=complete_modes,
    help="The mode, for inputs that name none.",
)
_references_option = click.option(
    "--references",
    type=click.Path(),
    callback=settings.or_setting("references"),
    help="A JSON or CSV table of id, title and url.",
)


def log_options(function: F) -> F:
    """Add `mode` and `references`, and the four `…_field` names of a log's `Fields`."""
    return _together(
        _mode_option,
        _references_option,
        *(
            click.option(f"--{name}-field", default=name, help=f"Where a record has its {name}.")
            for name in ("text", "mode", "id", "time")
        ),
    )(function)


def reply_options(function: F) -> F:
    """Add `mode`, `references` and `finish_reason`, which `reply_defaults` takes."""
    return _together(
        _mode_option,
        _references_option,
        click.option("--finish-reason", help="Why the model stopped, as its provider says."),
    )(function)


def load_rules(rules_path: str | None, phase: int | None, overrides: tuple[str, ...]) -> Engine:
    """Load the rules that the options name."""
    levels = {}
    for override in overrides:
        code, equals, level = override.partition("=")
        if not equals:
            raise InputError(f"--set takes CODE=error, CODE=warning or CODE=off, not `{override}`")
        levels[code.strip()] = level.strip().lower()
    rules = load_engine(rules_path or settings.current().rules)
    return rules.configure(phase=phase, overrides=levels) if phase or levels else rules


class Defaults(NamedTuple):
    """What a record takes where it is silent."""

    engine: Engine
    mode: str | None
    context: Context

    def read(self, item: Item) -> tuple[Mode, str, Context]:
        """Give the mode, the text and the context of one item."""
        if item.line is None and self.mode is None:
            raise InputError(f"choose a mode with --mode: {', '.join(self.engine.names)}")
        request = ReplyRequest.read(item.fields)
        return request.mode_in(self.engine, self.mode), request.text, request.context(self.context)


def reply_defaults(
    engine: Engine, mode: str | None, references: str | None, finish_reason: str | None
) -> Defaults:
    """Read the options for silent records. Rules with one mode need no `--mode`."""
    if mode is None and len(engine.names) == 1:
        mode = engine.names[0]
    table = read_references(references) if references else None
    context = Context(references=table, finish_reason=finish_reason)
    return Defaults(engine, mode if mode is None else engine.mode(mode).name, context)


def _own_gates(_: click.Context, __: click.Parameter, names: tuple[str, ...]) -> tuple[Gate, ...]:
    from pkgutil import resolve_name

    gates = []
    for name in names:
        try:
            found = resolve_name(name)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"--gate {name}: {error}") from None
        if not isinstance(found, Gate):
            raise InputError(f"--gate {name}: this is not an instance of `stipule.Gate`")
        gates.append(found)
    return tuple(gates)


gate_option = click.option(
    "--gate",
    "gates",
    multiple=True,
    metavar="MODULE:NAME",
    callback=_own_gates,
    help="Run this `stipule.Gate` of your own on every reply.",
)
