"""Run one operation over every item, print each outcome, and keep the exit status."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

import click

from stipule.cli.inputs import STDIN, Item
from stipule.runtime.errors import InputError
from stipule.runtime.excerpts import printable


class Outcome(Protocol):
    """What an operation gives for one item."""

    def to_dict(self) -> Mapping[str, Any]:
        """Give the outcome as plain data."""


T = TypeVar("T", bound=Outcome)


@dataclass
class Batch(Generic[T]):
    """A command's work: `operate` on an item, ask if it `passes`, and `show` it to a person."""

    operate: Callable[[Item], T]
    passes: Callable[[T], bool]
    show: Callable[[Item, T], None]
    passed: int = 0
    failed: int = 0
    unreadable: list[tuple[Item, str]] = field(default_factory=list)

    @property
    def status(self) -> int:
        """The exit status so far."""
        return 2 if self.unreadable else 1 if self.failed else 0

    def run(self, items: Iterable[Item], output: str) -> int:
        """Print as `json` (one object for a lone file, else a list), `jsonl`, or through `show`."""
        collected = []
        for item in items:
            answer = self._answer(item, output in ("json", "jsonl"))
            if output == "jsonl":
                click.echo(json.dumps(answer))
            elif output == "json":
                collected.append((item, answer))
        if output == "json":
            alone = len(collected) == 1 and collected[0][0].line is None
            answers = [answer for _, answer in collected]
            click.echo(json.dumps(answers[0] if alone else answers, indent=2))
        return self.status

    def _answer(self, item: Item, as_data: bool) -> dict[str, Any]:
        label = {"id": item.fields["id"]} if "id" in item.fields else {}
        if item.line is None and item.path != STDIN:
            label["file"] = item.path
        try:
            if item.error:
                raise InputError(item.error)
            outcome = self.operate(item)
        except InputError as error:
            self.unreadable.append((item._replace(fields={}), str(error)))
            named = item.error and item.line is None
            click.echo(
                printable(f"error: {error}" if named else f"error: {item.name}: {error}"), err=True
            )
            return label | {"line": item.line, "error": str(error)}
        passes = self.passes(outcome)
        self.passed += passes
        self.failed += not passes
        if as_data:
            return {**label, **outcome.to_dict()}
        self.show(item, outcome)
        return {}
