"""Run one operation over every item, print each outcome, and keep the exit status."""

import json
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import wraps
from operator import methodcaller
from typing import Any, TypeVar

import click

from stipule.cli.inputs import Item, read_items
from stipule.runtime.errors import InputError
from stipule.runtime.excerpts import printable

T = TypeVar("T")
_TO_DICT = methodcaller("to_dict")


@dataclass
class Batch:
    """A command's inputs and format, and what became of its items."""

    inputs: tuple[str, ...]
    jsonl: bool
    output: str
    passed: int = 0
    failed: int = 0
    unreadable: list[tuple[Item, str]] = field(default_factory=list)

    def run(
        self,
        operate: Callable[[Item], T],
        passes: Callable[[T], bool],
        show: Callable[[Item, T], None],
        text_field: str | None = "text",
        as_data: Callable[[T], Mapping[str, Any]] = _TO_DICT,
    ) -> None:
        """Print as `json` (one object for a lone file, else a list), `jsonl`, or through `show`."""
        answers = []
        for item in read_items(self.inputs, text_field, self.jsonl):
            try:
                if item.error:
                    raise InputError(item.error)
                outcome = operate(item)
            except InputError as error:
                data = self._unreadable(item, error)
            else:
                is_good = passes(outcome)
                self.passed += is_good
                self.failed += not is_good
                if self.output not in ("json", "jsonl"):
                    show(item, outcome)
                    continue
                data = as_data(outcome)
            if self.output == "jsonl":
                click.echo(json.dumps({**item.label, **data}))
            elif self.output == "json":
                answers.append({**item.label, **data})
        if self.output == "json":
            alone = len(answers) == 1 and item.line is None
            click.echo(json.dumps(answers[0] if alone else answers, indent=2))

    def _unreadable(self, item: Item, error: InputError) -> Mapping[str, Any]:
        self.unreadable.append((item._replace(fields={}), str(error)))
        place = "" if item.error and item.line is None else f"{item.name}: "
        click.echo(printable(f"error: {place}{error}"), err=True)
        return {"line": item.line, "error": str(error)}


def batched(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a `Batch` of its inputs and its `format_option`, and exit with the status."""

    @click.argument("inputs", nargs=-1, required=True, type=click.Path(allow_dash=True))
    @click.option("--jsonl", is_flag=True, help="Read standard input as JSON Lines, as it arrives.")
    @wraps(command)
    def run(inputs: tuple[str, ...], jsonl: bool, output: str, **given: Any) -> None:
        batch = Batch(inputs, jsonl, output)
        command(batch, **given)
        sys.exit(2 if batch.unreadable else 1 if batch.failed else 0)

    return run
