"""What a bundle says of a mode beside its program: codes, docs, repairs and examples."""

import json
from typing import Any, NamedTuple

LAST_PHASE = 3
SEVERITIES = ("error", "warning", "off")


def mode_key(name: str) -> str:
    """Reduce a mode's name or alias to the form in which names are compared."""
    return name.strip().casefold()


class Fix(NamedTuple):
    """A safe edit. `text` is a replacement, a mask, or the title of a list of sources."""

    kind: str
    text: str | None


class Reprompt(NamedTuple):
    """What to tell the model when a rule fires, and the options for that call."""

    text: str
    max_tokens: int | None
    temperature: float | None


class Example(NamedTuple):
    """A `passes` or `fails` clause."""

    passes: bool
    text: str
    line: int
    finish_reason: str | None
    references: list[str] | None


class CheckSpec(NamedTuple):
    """One check as it was written, with its nodes in the program."""

    each: str
    text: str
    units: int
    filter: int | None
    test: int


class RuleSpec(NamedTuple):
    """One rule. Its position in the mode is its index in the program."""

    code: str
    severity: str
    phase: int
    doc: str
    file: str
    line: int
    instruction: str
    fix_section: int | None
    fix: Fix | None
    reprompt: Reprompt | None
    checks: list[CheckSpec]
    examples: list[Example]


FIX_KINDS = ("replace", "remove", "mask", "new_line", "new_paragraph", "number")

# The shapes of the tuples above, as JSON: a tuple is a record, a list repeats its one item, a
# dict has one kind of value, and a set offers alternatives.
_FIX = (frozenset(FIX_KINDS), frozenset({str, None}))
_INDEX = frozenset({int, None})
_REPROMPT = (str, _INDEX, frozenset({float, None}))
_EXAMPLE = (bool, str, int, frozenset({str, None}), frozenset({list, None}))
_RULE = (
    *(str, frozenset({*SEVERITIES, "repair"}), int, str, str, int, str, _INDEX),
    *(
        frozenset({_FIX, None}),
        frozenset({_REPROMPT, None}),
        [(str, str, int, _INDEX, int)],
        [_EXAMPLE],
    ),
)
_MODE = (str, [_RULE], [str], [str], bool, {str: int}, {str: [str]})


def _fits(value: Any, shape: Any) -> bool:
    if isinstance(shape, type):
        return (shape is not int or value in range(1 << 32)) if type(value) is shape else False
    if isinstance(shape, frozenset):
        return any(_fits(value, option) for option in shape)
    if isinstance(shape, tuple):
        return type(value) is list and len(value) == len(shape) and all(map(_fits, value, shape))
    if isinstance(shape, list):
        return type(value) is list and all(_fits(item, shape[0]) for item in value)
    if isinstance(shape, dict):
        return type(value) is dict and all(_fits(item, shape[str]) for item in value.values())
    return bool(value == shape)


class ModeSpec(NamedTuple):
    """One mode. `exposed` maps names to nodes, and `terms` spells the exposed lists."""

    doc: str
    rules: list[RuleSpec]
    tags: list[str]
    finish_reasons: list[str]
    looks_anywhere: bool
    exposed: dict[str, int]
    terms: dict[str, list[str]]

    def to_bytes(self) -> bytes:
        """Write the description as JSON."""
        return json.dumps(self, separators=(",", ":")).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "ModeSpec":
        """Read what `to_bytes` wrote."""
        doc, rules, *rest = mode = json.loads(data)
        if not _fits(mode, _MODE):
            raise ValueError("not the description of a mode")
        specs = [
            RuleSpec._make(
                (
                    *plain,
                    fix and Fix(*fix),
                    reprompt and Reprompt(*reprompt),
                    list(map(CheckSpec._make, checks)),
                    list(map(Example._make, examples)),
                )
            )
            for *plain, fix, reprompt, checks, examples in rules
        ]
        return cls(doc, specs, *rest)
