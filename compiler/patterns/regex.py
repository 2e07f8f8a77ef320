"""Parse a /pattern/ into a small tree, with each refusal at its place.

Python's own parser is private, and has neither Unicode categories nor POSIX classes.
"""

import re
import string
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from stipule.compiler.problems import mistake
from stipule.grammar.syntax import Place
from stipule.runtime import characters
from stipule.runtime.diagnostics import CompileError
from stipule.runtime.program import Assertion

MAX_STATES = 5_000
_MAX_GROUP_DEPTH = 40
_LAST_CODE = 0x10FFFF

Ranges = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Chars:
    """One character from a set."""

    ranges: Ranges


@dataclass(frozen=True)
class Chain:
    """One thing after another."""

    items: tuple["Regex", ...]


@dataclass(frozen=True)
class Choice:
    """One of several things."""

    items: tuple["Regex", ...]


@dataclass(frozen=True)
class Repeat:
    """A thing, from `least` to `most` times; without `most`, any number of times."""

    item: "Regex"
    least: int
    most: int | None


Regex = Chars | Chain | Choice | Repeat | Assertion

_QUANTIFIER = re.compile(r"[*+?]|\{([0-9]{1,9})\}|\{([0-9]{0,9}),([0-9]{0,9})\}")
_GROUP = re.compile(r"\(\?(?:P?<\w+>|([aims]*)(?:-([aims]+))?([:)]))")
_CODE = re.compile(r"[xu]\{([0-9a-fA-F]{1,6})\}|x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})")
_PROPERTY = re.compile(r"[pP](?:\{([LMNPSZC][a-z]?)\}|([LMNPSZC]))")
_POSIX = re.compile(r"\[:(\w+):\]")
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r", "f": "\f", "v": "\v", "0": "\0"}
_ASSERTIONS = {
    "b": Assertion.WORD_EDGE,
    "B": Assertion.NO_WORD_EDGE,
    "A": Assertion.TEXT_START,
    "z": Assertion.TEXT_END,
    "Z": Assertion.LAST_LINE_END,
}
_IN_ASCII = {"b": Assertion.ASCII_EDGE, "B": Assertion.NO_ASCII_EDGE}
_POSIX_CLASSES = {
    "alpha": string.ascii_letters,
    "digit": string.digits,
    "alnum": string.ascii_letters + string.digits,
    "upper": string.ascii_uppercase,
    "lower": string.ascii_lowercase,
    "punct": string.punctuation,
    "space": string.whitespace,
    "blank": " \t",
    "xdigit": string.hexdigits,
}


def merged(ranges: list[tuple[int, int]]) -> Ranges:
    """Sort ranges, and join those that touch."""
    kept: list[tuple[int, int]] = []
    for low, high in sorted(ranges):
        if kept and low <= kept[-1][1] + 1:
            kept[-1] = (kept[-1][0], max(kept[-1][1], high))
        else:
            kept.append((low, high))
    return tuple(kept)


def _of(members: str) -> Ranges:
    return merged([(ord(member), ord(member)) for member in members])


def _complement(ranges: Ranges) -> Ranges:
    starts = [0] + [high + 1 for _, high in ranges]
    ends = [low - 1 for low, _ in ranges] + [_LAST_CODE]
    return tuple((low, high) for low, high in zip(starts, ends, strict=True) if low <= high)


@cache
def word_characters() -> Ranges:
    r"""List what `\w` takes."""
    return merged([*characters.ranges_where(characters.is_letter), *_of("_")])


@cache
def _category(name: str) -> Ranges:
    return tuple(characters.ranges_where(lambda c: unicodedata.category(c).startswith(name)))


@cache
def _in_any_case(ranges: Ranges) -> Ranges:
    if ranges and ranges[-1][1] < 0x80:
        members = "".join(chr(code) for low, high in ranges for code in range(low, high + 1))
        return _of(members + members.swapcase())
    have = {c for low, high in ranges for c in map(chr, range(low, min(high, 0x1F000) + 1))}
    families = (family for family in characters.case_families().values() if have & set(family))
    return merged([*ranges, *_of("".join(families))])


def shortest(regex: Regex) -> int:
    """Count the characters of the shortest match."""
    if isinstance(regex, Chain | Choice):
        lengths = list(map(shortest, regex.items))
        return sum(lengths) if isinstance(regex, Chain) else min(lengths)
    if isinstance(regex, Repeat):
        return regex.least * shortest(regex.item)
    return int(isinstance(regex, Chars))


def longest(regex: Regex) -> float:
    """Count the characters of the longest match."""
    if isinstance(regex, Chain | Choice):
        lengths = list(map(longest, regex.items))
        return sum(lengths) if isinstance(regex, Chain) else max(lengths)
    if isinstance(regex, Repeat):
        return (regex.most or float("inf")) * longest(regex.item)
    return int(isinstance(regex, Chars))


def last_characters(regex: Regex) -> Ranges | None:
    """List the characters with which a match can end, or give None if it can be empty."""
    return merged(list(_endings(regex))) if shortest(regex) else None


def _endings(regex: Regex) -> Iterator[tuple[int, int]]:
    if isinstance(regex, Chars):
        yield from regex.ranges
    elif isinstance(regex, Repeat):
        yield from _endings(regex.item)
    elif isinstance(regex, Chain | Choice):
        for item in reversed(regex.items):
            yield from _endings(item)
            if isinstance(regex, Chain) and shortest(item):
                return


def _states(regex: Regex) -> int:
    if isinstance(regex, Chain | Choice):
        return sum(map(_states, regex.items)) + (
            len(regex.items) if isinstance(regex, Choice) else 0
        )
    if isinstance(regex, Repeat):
        return (_states(regex.item) + 1) * (regex.most or regex.least + 1)
    return 1


def parse_regex(place: Place) -> Regex:
    """Parse the pattern at `place`, slashes and flags included."""
    regex = _Parser(place).whole()
    if _states(regex) > MAX_STATES:
        hint = "use smaller {m,n} counts, and `terms` for a long list of words"
        raise mistake(place, "this pattern is too large", hint)
    if not shortest(regex):
        hint = r"make it take at least one character: /\d+/, not /\d*/"
        raise mistake(place, "this pattern can match an empty text", hint)
    return regex


class _Parser:
    def __init__(self, place: Place) -> None:
        self._place = place
        self._text, _, flags = place.text.rpartition("/")
        self._flags, self._at, self._depth = set(flags), 1, 0
        if unknown := sorted(self._flags - set("aims")):
            at = len(self._text) + 1 + flags.index(unknown[0])
            raise self._error(at, f"unknown flag `{unknown[0]}`", "the flags are a, i, m and s")

    def _error(self, at: int, message: str, hint: str, width: int = 1) -> CompileError:
        return mistake(self._place.inside(at, width), message, hint)

    def _peek(self) -> str:
        return self._text[self._at : self._at + 1]

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._text, self._at):
            self._at = found.end()
        return found

    def _skip(self, character: str) -> bool:
        found = self._peek() == character
        self._at += found
        return found

    def whole(self) -> Regex:
        regex = self._choice()
        if self._peek():
            raise self._error(self._at, "this `)` closes nothing", r"write `\)` for a plain one")
        return regex

    def _choice(self) -> Regex:
        items = [self._chain()]
        while self._skip("|"):
            items.append(self._chain())
        return Choice(tuple(items)) if items[1:] else items[0]

    def _chain(self) -> Regex:
        items: list[Regex] = []
        while self._peek() not in ("", "|", ")"):
            item = self._repeat(self._atom())
            items += item.items if isinstance(item, Chain) else [item]
        return items[0] if len(items) == 1 else Chain(tuple(items))

    def _repeat(self, item: Regex) -> Regex:
        start = self._at
        if not (found := self._take(_QUANTIFIER)):
            return item
        if self._peek() == "?":
            hint = 'matches are always the longest; exclude the closer instead, as in /"[^"]*"/'
            raise self._error(start, "a lazy quantifier is not supported", hint, len(found[0]) + 1)
        if _QUANTIFIER.match(self._text, self._at):
            raise self._error(self._at, "two quantifiers in a row", "remove one, or use a group")
        if found[0] in "*+?":
            return Repeat(item, int(found[0] == "+"), 1 if found[0] == "?" else None)
        least, most = int(found[1] or found[2] or 0), found[1] or found[3]
        if most and int(most) < max(least, 1):
            hint = "the upper count is at least 1, and not below the lower"
            raise self._error(start, f"`{found[0]}` is no range", hint, len(found[0]))
        return Repeat(item, least, int(most) if most else None)

    def _atom(self) -> Regex:
        start, first = self._at, self._peek()
        if first == "(":
            return self._group()
        if _QUANTIFIER.match(self._text, start):
            raise self._error(start, "nothing to repeat", f"write `\\{first}` for a plain one")
        self._at += 1
        by_line = "m" in self._flags
        if first == "^":
            return Assertion.LINE_START if by_line else Assertion.TEXT_START
        if first == "$":
            return Assertion.LINE_END if by_line else Assertion.LAST_LINE_END
        if first == ".":
            return Chars(_complement(() if "s" in self._flags else _of("\n")))
        if first == "[":
            return self._class(start)
        if first == "\\" and self._peek() in _ASSERTIONS:
            self._at += 1
            return (_ASSERTIONS | _IN_ASCII if "a" in self._flags else _ASSERTIONS)[
                self._text[start + 1]
            ]
        member = self._escape() if first == "\\" else first
        if not isinstance(member, str):
            return Chars(member)
        if member == "\r":
            return Repeat(Chars(_of(member)), 0, 1)  # so that /\r\n/ finds a line end
        return Chain(tuple(Chars(self._cased(_of(c))) for c in characters.plain(member)))

    def _cased(self, ranges: Ranges) -> Ranges:
        return _in_any_case(ranges) if "i" in self._flags else ranges

    def _group(self) -> Regex:
        start, outer_flags = self._at, self._flags
        if opening := self._take(_GROUP):
            self._flags = (self._flags | set(opening[1] or "")) - set(opening[2] or "")
            if opening[3] == ")":
                return Chain(())
        elif self._text.startswith(("(?=", "(?!", "(?<=", "(?<!"), start):
            hint = "put the context in the rule: `A before B`, `A not after B`"
            raise self._error(start, "lookaround is not supported", hint, 3)
        elif self._text.startswith("(?", start):
            raise self._error(start, "unknown kind of group", "write `(…)` or `(?:…)`", 3)
        else:
            self._at += 1
        self._depth += 1
        if self._depth > _MAX_GROUP_DEPTH:
            raise self._error(start, f"groups nest deeper than {_MAX_GROUP_DEPTH}", "simplify it")
        inner = self._choice()
        if not self._skip(")"):
            raise self._error(start, "this `(` is not closed", r"write `\(` for a plain one")
        self._flags, self._depth = outer_flags, self._depth - 1
        return inner

    def _escape(self) -> str | Ranges:
        """Read what follows a backslash: one character, or a set."""
        start, letter = self._at - 1, self._peek()
        if (code := self._take(_CODE)) and int(code[code.lastindex or 1], 16) <= _LAST_CODE:
            return chr(int(code[code.lastindex or 1], 16))
        ranges: Ranges = ()
        if category := self._take(_PROPERTY):
            ranges = _category(category[1] or category[2])
        elif not code:
            self._at += 1
        if letter in ("w", "W"):
            ranges = _of(_POSIX_CLASSES["alnum"] + "_") if "a" in self._flags else word_characters()
        elif letter in ("d", "D", "s", "S"):
            ranges = _of(string.digits if letter in "dD" else string.whitespace)
        if ranges:
            return _complement(ranges) if letter.isupper() else ranges
        if letter in _CONTROLS or (letter and not (letter.isascii() and letter.isalnum())):
            return _CONTROLS.get(letter, letter)
        if letter.isdigit() or letter in ("k", "g"):
            hint = "use `repeated A` in the rule, or spell out the alternatives"
            raise self._error(start, "a back-reference is not supported", hint, 2)
        hint = r"known are \d \w \s \b \A \z \n \t \x{e9}, and categories such as \p{Lu}"
        raise self._error(start, f"unknown escape `\\{letter}`", hint, 2)

    def _member(self) -> str | Ranges:
        if posix := self._take(_POSIX):
            if posix[1] not in _POSIX_CLASSES:
                hint = f"there are {', '.join(_POSIX_CLASSES)}"
                raise self._error(posix.start(), f"unknown class `{posix[0]}`", hint, len(posix[0]))
            return _of(_POSIX_CLASSES[posix[1]])
        self._at += 1
        return self._escape() if self._text[self._at - 1] == "\\" else self._text[self._at - 1]

    def _class(self, start: int) -> Regex:
        negated, first = self._skip("^"), self._at
        written: list[tuple[int, int]] = []
        named: list[tuple[int, int]] = []
        while self._at == first or not self._skip("]"):
            if not self._peek():
                raise self._error(start, "this `[` is not closed", r"write `\[` for a plain one")
            at, low = self._at, self._member()
            if not isinstance(low, str):
                named += low
            elif self._peek() == "-" and self._text[self._at + 1 : self._at + 2] not in ("]", ""):
                self._at += 1
                if not isinstance(high := self._member(), str) or high < low:
                    hint = r"a range goes from low to high; write `\-` for a plain dash"
                    raise self._error(at, "this is no range", hint, self._at - at)
                written.append((ord(low), ord(high)))
            else:
                form = characters.plain(low)
                written += _of(form if len(form) == 1 and low != "\r" else low)
        ranges = merged([*self._cased(merged(written)), *named])
        if not (ranges := _complement(ranges) if negated else ranges):
            raise self._error(start, "this class holds no character", "remove it", self._at - start)
        return Chars(ranges)
