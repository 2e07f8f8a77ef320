"""What a bundle says of a mode beside its program: codes, docs, repairs and examples."""

from typing import Annotated, Literal

import msgspec

LAST_PHASE = 3
SEVERITIES = ("error", "warning", "off")

Index = Annotated[int, msgspec.Meta(ge=0, lt=1 << 32)]
FixKind = Literal["replace", "remove", "mask", "new_line", "new_paragraph", "number"]


def mode_key(name: str) -> str:
    """Reduce a mode's name or alias to the form in which names are compared."""
    return name.strip().casefold()


class _Record(msgspec.Struct, frozen=True, array_like=True, forbid_unknown_fields=True):
    """Stored as a JSON list, and checked against its annotations when it is read."""


class Fix(_Record, frozen=True):
    """A safe edit. `text` is a replacement, a mask, or the title of a list of sources."""

    kind: FixKind
    text: str | None


class Reprompt(_Record, frozen=True):
    """What to tell the model when a rule fires, and the options for that call."""

    text: str
    max_tokens: Index | None
    temperature: float | None


class Example(_Record, frozen=True):
    """A `passes` or `fails` clause."""

    passes: bool
    text: str
    line: Index
    finish_reason: str | None
    references: list[str] | None


class CheckSpec(_Record, frozen=True):
    """One check as it was written, with its nodes in the program."""

    each: str
    text: str
    units: Index
    filter: Index | None
    test: Index


class RuleSpec(_Record, frozen=True):
    """One rule. Its position in the mode is its index in the program."""

    code: str
    severity: Literal["error", "warning", "off", "repair"]
    phase: Index
    doc: str
    file: str
    line: Index
    instruction: str
    fix_section: Index | None
    fix: Fix | None
    reprompt: Reprompt | None
    checks: list[CheckSpec]
    examples: list[Example]


class ModeSpec(_Record, frozen=True):
    """One mode. `exposed` maps names to nodes, and `terms` spells the exposed lists."""

    doc: str
    rules: list[RuleSpec]
    tags: list[str]
    finish_reasons: list[str]
    thoughts: list[str]
    starts_in: str | None
    looks_anywhere: bool
    exposed: dict[str, Index]
    terms: dict[str, list[str]]
