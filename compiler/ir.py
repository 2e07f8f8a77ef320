"""Checked rules: what lowering makes of the syntax tree, and all that `emit` needs."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from stipule.compiler.patterns.regex import Regex
from stipule.grammar.syntax import Place
from stipule.runtime.operations import OPERATIONS, SPANS
from stipule.runtime.program import Checksum, PartKind, Sight
from stipule.runtime.spec import Example, Fix, Reprompt


@dataclass(frozen=True)
class Terms:
    """A list of terms, each with whether it is a stem. In the `exact` ones, letter case counts."""

    entries: tuple[tuple[str, bool], ...]
    exact: frozenset[tuple[str, bool]] = frozenset()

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


@dataclass(frozen=True)
class Given:
    """A value that the caller passes with each request."""

    name: str
    optional: bool


@dataclass(frozen=True)
class Tool:
    """A tool, by the name that its calls have. Without one, any that the mode does not declare."""

    name: str | None


@dataclass(frozen=True)
class Schema:
    """A JSON Schema, as compact JSON."""

    text: str


class Op:
    """One operation of the table `OPERATIONS`, with its operands still as objects."""

    def __init__(self, name: str, *operands: "Operand", negate: bool = False) -> None:
        self.name, self.operands, self.negate = name, operands, negate
        self.row = OPERATIONS[name]
        self.type = self.row.gives
        self.inner: list[Op] = [operand for operand in operands if isinstance(operand, Op)]
        self.depth: int = 1 + max((op.depth for op in self.inner), default=0)
        self.cost: int = 1 + sum(op.cost for op in self.inner if op.type != SPANS)
        narrows = (self.row.relates and not negate) or name in ("UNION", "FIRST", "LAST")
        #: Whether these are tool calls, or spans that a rule looks for in those.
        self.in_calls: bool = self.is_call or (
            self.type == SPANS and any(op.in_calls for op in self.inner[: 1 + narrows])
        )

    @property
    def is_call(self) -> bool:
        """Whether this names the calls of a tool, or of any."""
        return self.name == "TOOL" or (self.name == "UNIT" and self.operands[0] == "tool_call")

    @property
    def sees_calls(self) -> bool:
        """Whether these are matches or units that may lie in a call's arguments."""
        return any(isinstance(each, Sight) and each > Sight.PROSE for each in self.operands)


def walk(*roots: Op | None) -> Iterator[Op]:
    """Give some operations and all within them, each once."""
    stack, seen = [root for root in reversed(roots) if root], set()
    while stack:
        if (op := stack.pop()) not in seen:
            seen.add(op)
            stack += reversed(op.inner)
            yield op


Operand = Op | Terms | Pattern | Section | Block | Given | Tool | Schema | str | int | float
Part = tuple[PartKind, Op | str | None]


@dataclass(frozen=True)
class Check:
    """One `require` or `forbid`. It fires where `test` holds, or on each of its spans.

    An `implied` one was added by the compiler, and no fix applies where it fires.
    """

    units: Op
    filter: Op | None
    test: Op
    message: tuple[Part, ...]
    each_text: str
    text: str
    place: Place
    implied: bool = False

    @property
    def roots(self) -> list[Op]:
        """Its expressions, those of its message too."""
        parts = (self.units, self.filter, self.test, *(part for _, part in self.message))
        return [part for part in parts if isinstance(part, Op)]

    @property
    def needs_text(self) -> bool:
        """Whether it speaks only of the reply's own prose."""
        ops = walk(self.units, self.filter, self.test)
        return not any(op.is_call or op.sees_calls or op.name == "FINISH" for op in ops)

    @property
    def reads_text(self) -> bool:
        """Whether it judges the reply's own prose, whatever else it looks at."""
        ops = walk(self.units, self.filter, self.test)
        looks = any(op.type == SPANS for op in walk(self.filter, self.test))
        return self.needs_text or (looks and not any(op.is_call for op in ops))

    @property
    def calls_read(self) -> set[Tool | None]:
        """The tools whose calls it judges, with None for all. `has tool_call` judges none."""
        ops = list(walk(self.units, self.filter, self.test))
        asked = {op.inner[0] for op in ops if op.name == "HAS"}
        sights = {each for op in ops for each in op.operands if isinstance(each, Sight)}
        reads_all = max(sights, default=Sight.PROSE) >= Sight.ANYWHERE or any(
            op.is_call and op.name == "UNIT" and op not in asked for op in ops
        )
        return (
            {None} if reads_all else {t for op in ops for t in op.operands if isinstance(t, Tool)}
        )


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

    @property
    def needs(self) -> list[str]:
        """The names of the given values that it reads, and that are not optional."""
        ops = walk(*(root for check in self.checks for root in check.roots))
        given = (operand for op in ops for operand in op.operands if isinstance(operand, Given))
        return list(dict.fromkeys(value.name for value in given if not value.optional))


@dataclass(frozen=True)
class Mode:
    """A mode, with all that it inherits; or, with `is_input`, that mode's rules for input."""

    name: str
    place: Place
    doc: str
    aliases: tuple[str, ...]
    rules: tuple[Rule, ...]
    declared: tuple[Op, ...]
    exposed: dict[str, Op]
    starts_in: str | None
    json_as_text: bool
    is_input: bool
