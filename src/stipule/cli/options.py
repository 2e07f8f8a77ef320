"""The options that several commands share."""

import math
import os
from collections.abc import Callable
from functools import reduce
from typing import Any, TypeVar

import click

from stipule.cli import settings
from stipule.cli.inputs import Item
from stipule.cli.suggestions import complete_modes
from stipule.enforcement.gates import Gate
from stipule.enforcement.loading import load_engine
from stipule.enforcement.requests import ReplyRequest
from stipule.io.files import read_text
from stipule.io.json import parse_json
from stipule.io.references import read_references
from stipule.runtime.context import Context
from stipule.runtime.engine import Engine
from stipule.runtime.errors import InputError
from stipule.runtime.mode import INPUT_ROLES, Mode
from stipule.runtime.spec import LAST_PHASE

F = TypeVar("F", bound=Callable[..., Any])
PHASE = click.IntRange(1, LAST_PHASE)


class _Seconds(click.FloatRange):
    """NaN is neither below nor above any range, so click would let it by."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(seconds := super().convert(value, param, ctx)):
            raise InputError(f"{param.opts[0] if param else 'it'} must be a number of seconds")
        return seconds


SECONDS = _Seconds(0, 86_400, min_open=True)


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Make one decorator of several options."""
    return lambda function: reduce(lambda inner, add: add(inner), reversed(decorators), function)


def format_option(*more: str, usual: tuple[str, ...] = ("json", "jsonl")) -> Callable[[F], F]:
    """Add `output`."""
    choices = click.Choice(["text", *usual, *more])
    return click.option("--format", "output", type=choices, default="text", help="How to print.")


# `--rules` is read first, since it decides whether the settings apply.
path_option = together(
    click.option(
        "--rules",
        "rules_path",
        type=click.Path(),
        is_eager=True,
        default=None,
        help="A .stip file, a folder of them or a bundle. By default, the built-in rules.",
    ),
    settings.isolated_option,
)
# The arguments of `load_rules`.
rules_options = together(
    path_option,
    click.option("--phase", type=PHASE, callback=settings.or_setting, help="The rollout phase."),
    click.option(
        "--set",
        "overrides",
        multiple=True,
        metavar="CODE=LEVEL",
        callback=settings.after_overrides,
        help="Make a code an error or a warning, or switch it off.",
    ),
)
given_option = click.option(
    "--given",
    "values",
    multiple=True,
    type=click.UNPROCESSED,
    metavar="NAME=VALUE|FILE",
    help="A value for the rules; again for a list. Or a JSON file of them.",
)
_record_options = together(
    click.option(
        "--mode",
        "-m",
        callback=settings.or_setting,
        shell_complete=complete_modes,
        help="The mode, for inputs that name none.",
    ),
    click.option(
        "--references",
        type=click.Path(),
        callback=settings.or_setting,
        help="A JSON or CSV table of id, title and url.",
    ),
    given_option,
)
# `mode`, `references` and `values`, and the four `…_field` names that `Fields.named` takes.
log_options = together(
    _record_options,
    *(
        click.option(f"--{name}-field", default=name, help=f"Where a record has its {name}.")
        for name in ("text", "mode", "id", "time")
    ),
)
# The arguments of `Defaults`.
reply_options = together(
    _record_options,
    click.option("--finish-reason", help="Why the model stopped, as its provider says."),
    click.option(
        "--role",
        type=click.Choice(["assistant", *INPUT_ROLES]),
        help="Who speaks. A user's or a tool's text is held to the input rules.",
    ),
    rules_options,
)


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


def given_values(options: tuple[str | dict[str, Any], ...]) -> dict[str, Any] | None:
    """Read `--given`. A table comes from a file of settings."""
    filed: dict[str, Any] = {}
    named: dict[str, list[str]] = {}
    for option in options:
        if isinstance(option, dict):
            filed |= option
            named = {name: values for name, values in named.items() if name not in option}
            continue
        name, equals, value = option.partition("=")
        if equals:
            named.setdefault(name.strip(), []).append(value)
        elif not os.path.exists(option):
            raise InputError("--given takes NAME=VALUE, or a JSON file that exists")
        elif isinstance(values := parse_json(read_text(option), option), dict):
            filed |= values
        else:
            raise InputError(f"{option} must hold a JSON object, from names to values")
    return filed | named or None


class Defaults:
    """The rules, and what a record takes where it is silent. One mode alone needs no `--mode`."""

    def __init__(
        self,
        mode: str | None,
        references: str | None,
        values: tuple[str, ...] = (),
        finish_reason: str | None = None,
        role: str | None = None,
        engine: Engine | None = None,
        **rules: Any,
    ) -> None:
        self.engine = engine = engine or load_rules(**rules)
        only = engine.names[0] if len(engine.names) == 1 else None
        self.mode = only if mode is None else engine.mode(mode).name
        table = read_references(references) if references else None
        self.context = Context(
            references=table, finish_reason=finish_reason, given=given_values(values)
        )
        self.role = role

    def read(self, item: Item) -> tuple[Mode, str, Context]:
        """Give the mode, the text and the context of one item."""
        if item.line is None and self.mode is None:
            raise InputError(f"choose a mode with --mode: {', '.join(self.engine.names)}")
        request = ReplyRequest.read(item.fields)
        mode = request.mode_in(self.engine, self.mode, self.role)
        return mode, request.text, request.context(self.context)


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
