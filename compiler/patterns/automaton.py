"""Build the reversed automaton with which the kernel confirms a pattern's matches."""

from stipule.compiler.emit.tables import Tables
from stipule.compiler.patterns.regex import (
    Chain,
    Chars,
    Choice,
    Ranges,
    Regex,
    Repeat,
    last_characters,
    merged,
)
from stipule.compiler.patterns.signals import ascii_members
from stipule.runtime.program import NONE, StateKind

# The characters with which a branch can end, or None if it may be empty; and its state.
_Option = tuple[Ranges | None, int]


class Automata:
    """Adds patterns to a program's tables, by Thompson's construction."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._classes: dict[Ranges, int] = {}

    def add(self, regex: Regex) -> int:
        """Add a pattern, and return the state that stands at the end of its matches."""
        return self._build(regex, self._tables.add("state", StateKind.ACCEPT, 0, 0, NONE))

    def _build(self, regex: Regex, then: int) -> int:
        add = self._tables.add
        if isinstance(regex, Chars):
            return add("state", StateKind.CLASS, self._class(regex.ranges), then, NONE)
        if isinstance(regex, Chain):
            for item in regex.items:
                then = self._build(item, then)
            return then
        if isinstance(regex, Choice):
            options = [(last_characters(item), self._build(item, then)) for item in regex.items]
            return self._choose(sorted(options, key=lambda option: option[0] or ()))[1]
        if isinstance(regex, Repeat):
            return self._repeat(regex, then)
        return add("state", StateKind.ASSERT, regex, then, NONE)

    def _choose(self, options: list[_Option]) -> _Option:
        """Join options in a balanced tree. Each fork knows which characters are worth taking it."""
        if not (half := len(options) // 2):
            return options[0]
        (a, first), (b, second) = self._choose(options[:half]), self._choose(options[half:])
        ranges = merged([*a, *b]) if a and b else None
        guard = self._class(ranges) if ranges else NONE
        return ranges, self._tables.add("state", StateKind.SPLIT, first, second, guard)

    def _repeat(self, regex: Repeat, then: int) -> int:
        entry = then
        if regex.most is None:
            entry = self._tables.add("state", StateKind.SPLIT, then, then, NONE)
            body = self._build(regex.item, entry)
            self._tables.rows["state"][entry] = (StateKind.SPLIT, then, body, NONE)
        for _ in range(regex.least, regex.most or 0):
            body = self._build(regex.item, entry)
            entry = self._tables.add("state", StateKind.SPLIT, then, body, NONE)
        for _ in range(regex.least):
            entry = self._build(regex.item, entry)
        return entry

    def _class(self, ranges: Ranges) -> int:
        if ranges not in self._classes:
            bits = sum(1 << code for code in ascii_members(ranges))
            words = [bits >> shift & 0xFFFFFFFF for shift in range(0, 128, 32)]
            wide = [bound for pair in ranges if pair[1] >= 0x80 for bound in pair]
            start = self._tables.add_codes(wide)
            self._classes[ranges] = self._tables.add("class", *words, start, len(wide) // 2)
        return self._classes[ranges]
