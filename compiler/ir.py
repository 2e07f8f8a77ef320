"""Checked rules: what lowering makes of the syntax tree, and all that `emit` needs."""

from dataclasses import dataclass, field

from stipule.compiler.patterns.regex import Regex
from stipule.grammar.syntax import Place
from stipule.runtime.operations import OPERATIONS, SPANS
from stipule.runtime.program import Checksum, PartKind
from stipule.runtime.spec import Example, Fix, Reprompt


@dataclass(frozen=True)
class Terms:
    """A list of terms, each with whether it is a stem."""

    entries: tuple[tuple[str, bool], ...]

    @property
    def texts(self) -> list[str]:
        """The terms as they were written."""
        return [text for text, _ in self.entries]


@dataclass(frozen=True)
class Pattern:
    """A parsed pattern. Two with the same source are one."""

    source: str
    regex: Regex = field(compare=False)
    place: Place = field(compare=False)
    checksum: Checksum = Checksum.NONE


@dataclass(frozen=True)
class Section:
    """A section, known by its titles."""

    titles: tuple[str, ...]


@dataclass(frozen=True)
class Block:
    """A tagged block."""

    tag: str


class Op:
    """One operation of the table `OPERATIONS`, with its operands still as objects."""

    def __init__(self, name: str, *operands: "Operand", negate: bool = False) -> None:
        self.name, self.operands, self.negate = name, operands, negate
        self.row = OPERATIONS[name]
        self.type = self.row.gives
        self.inner: list[Op] = [operand for operand in operands if isinstance(operand, Op)]
        self.depth: int = 1 + max((op.depth for op in self.inner), default=0)
        self.cost: int = 1 + sum(op.cost for op in self.inner if op.type != SPANS)


Operand = Op | Terms | Pattern | Section | Block | str | int | float
Part = tuple[PartKind, Op | str | None]


@dataclass(frozen=True)
class Check:
    """One `require` or `forbid`. It fires where `test` holds, or on each of its spans."""

    units: Op
    filter: Op | None
    test: Op
    message: tuple[Part, ...]
    each_text: str
    place: Place


@dataclass(frozen=True)
class Rule:
    """A rule. Its severity is `error`, `warning`, `repair` or `off`."""

    code: str
    severity: str
    phase: int
    doc: str
    place: Place
    checks: tuple[Check, ...]
    unless: tuple[tuple[str, Place], ...]
    alone: bool
    fix: Fix | None
    fix_section: Op | None
    reprompt: Reprompt | None
    instruction: str | None
    examples: tuple[Example, ...]


@dataclass(frozen=True)
class Mode:
    """A mode, with all that it inherits."""

    name: str
    place: Place
    doc: str
    aliases: tuple[str, ...]
    rules: tuple[Rule, ...]
    declared: tuple[Op, ...]
    exposed: dict[str, Op]
    starts_in: str | None
    json_as_text: bool
