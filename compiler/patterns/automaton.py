"""Build the reversed automaton with which the kernel confirms a pattern's matches."""

from stipule.compiler.emit.tables import Tables
from stipule.compiler.patterns.regex import Chain, Chars, Choice, Ranges, Regex, Repeat
from stipule.compiler.patterns.signals import ascii_members
from stipule.runtime.program import StateKind


class Automata:
    """Adds patterns to a program's tables, by Thompson's construction."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._classes: dict[Ranges, int] = {}

    def add(self, regex: Regex) -> int:
        """Add a pattern, and return the state that stands at the end of its matches."""
        return self._build(regex, self._tables.add("state", StateKind.ACCEPT, 0, 0))

    def _build(self, regex: Regex, then: int) -> int:
        add = self._tables.add
        if isinstance(regex, Chars):
            return add("state", StateKind.CLASS, self._class(regex.ranges), then)
        if isinstance(regex, Chain):
            for item in regex.items:
                then = self._build(item, then)
            return then
        if isinstance(regex, Choice):
            entry, *others = (self._build(item, then) for item in regex.items)
            for other in others:
                entry = add("state", StateKind.SPLIT, entry, other)
            return entry
        if isinstance(regex, Repeat):
            return self._repeat(regex, then)
        return add("state", StateKind.ASSERT, regex, then)

    def _repeat(self, regex: Repeat, then: int) -> int:
        entry = then
        if regex.most is None:
            entry = self._tables.add("state", StateKind.SPLIT, then, then)
            body = self._build(regex.item, entry)
            self._tables.rows["state"][entry] = (StateKind.SPLIT, then, body)
        for _ in range(regex.least, regex.most or 0):
            entry = self._tables.add("state", StateKind.SPLIT, then, self._build(regex.item, entry))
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
