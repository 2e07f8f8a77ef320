"""What a bundle says of a mode beside its program: codes, docs, repairs and examples."""

from typing import Annotated, Literal

import msgspec

LAST_PHASE = 3
ANY_TOOL = -1
SEVERITIES = ("error", "warning", "off")

Index = Annotated[int, msgspec.Meta(ge=0, lt=1 << 32)]
FixKind = Literal["replace", "remove", "mask", "new_line", "new_paragraph", "number", "append"]


def mode_key(name: str) -> str:
    """Reduce a mode's name or alias to the form in which names are compared."""
    return name.strip().casefold()


class _Record(msgspec.Struct, frozen=True, array_like=True, forbid_unknown_fields=True):
    """Stored as a JSON list, and checked against its annotations when it is read."""


class Fix(_Record, frozen=True):
    """A safe edit. `text` is a replacement, a mask, a paragraph, or the title of a list of sources.

    A mask leaves the last `kept` letters or digits.
    """

    kind: FixKind
    text: str | None
    kept: Index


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
    given: dict[str, list[str]]
    tool_calls: list[tuple[str, str]]


class CheckSpec(_Record, frozen=True):
    """One check as it was written, with its nodes in the program."""

    each: str
    text: str
    units: Index
    filter: Index | None
    test: Index


class RuleSpec(_Record, frozen=True):
    """One rule. Its position in the mode is its index in the program. It `needs` given values."""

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
    needs: list[str]
    calls_read: list[int]  # the tools whose calls it judges, as the program counts them
    checks: list[CheckSpec]
    examples: list[Example]
    reads_text: bool = True

    @property
    def fix_kind(self) -> str:
        """The kind of its fix, if it has one."""
        return self.fix.kind if self.fix else ""


class ModeSpec(_Record, frozen=True):
    """One mode. `exposed` maps names to nodes, and `terms` spells the exposed lists.

    `givens` has the index of each name's set.
    """

    doc: str
    rules: list[RuleSpec]
    tags: list[str]
    finish_reasons: list[str]
    tools: list[str]
    givens: list[tuple[str, Index]]
    schemas: list[str]
    thoughts: list[str]
    starts_in: str | None
    looks_anywhere: bool
    exposed: dict[str, Index]
    terms: dict[str, list[str]]

    def tool_index(self, name: str) -> int:
        """Give a tool's number in the program, which is 0 for one that is not declared."""
        return self.tools.index(name) + 1 if name in self.tools else 0
