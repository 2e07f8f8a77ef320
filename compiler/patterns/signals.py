"""Write the Hyperscan expressions that tell the kernel where to look.

An expression may report too much, since the kernel confirms every match, but never too little.
Each report costs a call into Python, so they are written to report seldom, and the kernel looks
plain words up itself.
"""

import itertools
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from stipule.compiler.patterns.regex import Chain, Chars, Choice, Ranges, Regex, Repeat
from stipule.runtime import characters
from stipule.runtime.program import Assertion

_ASCII_WORD = {code for code in range(0x80) if chr(code).isalnum() or chr(code) == "_"}
_DIGITS = set(b"0123456789")
_HIGH_BYTES = set(range(0x80, 0x100))
_SPELLED_OUT = 8  # wide characters in a class; with more, any wide character will do
_TELLING_LENGTH = 6
_LONGEST_WIDE_ANCHOR = 5


class Signal(NamedTuple):
    """An expression. With `slack`, it also takes the byte after its match."""

    expression: str
    slack: bool = False


def _byte_class(members: set[int]) -> str:
    runs = itertools.groupby(enumerate(sorted(members)), lambda pair: pair[1] - pair[0])
    bounds = [[code for _, code in run] for _, run in runs]
    return "[" + "".join(rf"\x{run[0]:02x}-\x{run[-1]:02x}" for run in bounds) + "]"


def _literal(text: str) -> str:
    return "".join(rf"\x{byte:02x}" for byte in text.encode("utf-8", "surrogatepass"))


def ascii_members(ranges: Ranges) -> set[int]:
    """List the ASCII part of a set."""
    return {code for low, high in ranges for code in range(low, min(high + 1, 0x80))}


def _wide_count(ranges: Ranges) -> int:
    return sum(high - max(low, 0x80) + 1 for low, high in ranges if high >= 0x80)


def _chars(ranges: Ranges) -> str:
    options = [_byte_class(narrow)] if (narrow := ascii_members(ranges)) else []
    if _wide_count(ranges) > _SPELLED_OUT:
        options.append(r"[\x80-\xff]{1,4}")
    else:
        options += [
            _literal(chr(c)) for low, high in ranges for c in range(max(low, 0x80), high + 1)
        ]
    return f"(?:{'|'.join(options)})"


def _is_ascii_word(regex: Regex, side: int) -> bool:
    """Tell whether a match surely has an ASCII word character at its start (0) or end (-1)."""
    if isinstance(regex, Chars):
        return not _wide_count(regex.ranges) and ascii_members(regex.ranges) <= _ASCII_WORD
    if isinstance(regex, Repeat):
        return regex.least > 0 and _is_ascii_word(regex.item, side)
    if isinstance(regex, Choice):
        return all(_is_ascii_word(item, side) for item in regex.items)
    return (
        isinstance(regex, Chain) and bool(regex.items) and _is_ascii_word(regex.items[side], side)
    )


def _is_edge(regex: Regex) -> bool:
    return regex is Assertion.WORD_EDGE or regex is Assertion.ASCII_EDGE


def _chain(items: tuple[Regex, ...]) -> str:
    texts = list(map(_expression, items))
    for index, item in enumerate(items):
        # Hyperscan's edges are ASCII, and agree with ours beside an ASCII word character.
        after_word = index > 0 and _is_ascii_word(items[index - 1], -1)
        before_word = index + 1 < len(items) and _is_ascii_word(items[index + 1], 0)
        if _is_edge(item) and after_word != before_word:
            texts[index] = r"\b"
    return "".join(texts)


def _expression(regex: Regex) -> str:
    if isinstance(regex, Chars):
        return _chars(regex.ranges)
    if isinstance(regex, Chain):
        return _chain(regex.items)
    if isinstance(regex, Choice):
        return f"(?:{'|'.join(map(_expression, regex.items))})"
    if not isinstance(regex, Repeat):
        return ""
    item = regex.item
    if isinstance(item, Chars) and _wide_count(item.ranges) > _SPELLED_OUT and regex.most != 1:
        return f"{_byte_class(ascii_members(item.ranges) | _HIGH_BYTES)}{{{regex.least},}}"
    inner = _expression(item)
    return f"(?:{inner}){{{regex.least},{regex.most or ''}}}" if inner else ""


def _line_bound(regex: Regex) -> str:
    """Keep anchors only at the outer ends, where Hyperscan always takes them."""
    items = regex.items if isinstance(regex, Chain) else (regex,)
    starts = items[0] is Assertion.TEXT_START or items[0] is Assertion.LINE_START
    ends = any(
        items[-1] is end
        for end in (Assertion.TEXT_END, Assertion.LAST_LINE_END, Assertion.LINE_END)
    )
    return "^" * starts + _chain(items) + "$" * ends


def _closing_run(regex: Regex) -> set[int]:
    """List ASCII characters that cannot follow a longest match, since it would take them too."""
    items = regex.items if isinstance(regex, Chain) else (regex,)
    last = items[-1]
    if isinstance(last, Repeat) and last.most is None and isinstance(last.item, Chars):
        return ascii_members(last.item.ranges)
    if _is_edge(last) and items[1:] and isinstance(run := items[-2], Repeat):
        members = _closing_run(run)
        return members if run.least and members == _ASCII_WORD else set()
    return set()


def _opens_with_digit(regex: Regex) -> bool:
    if isinstance(regex, Chars):
        return ascii_members(regex.ranges) <= _DIGITS and not _wide_count(regex.ranges)
    if isinstance(regex, Repeat):
        return _opens_with_digit(regex.item)
    if isinstance(regex, Choice):
        return all(map(_opens_with_digit, regex.items))
    return isinstance(regex, Chain) and any(map(_opens_with_digit, regex.items[:1]))


def _without_lead(regex: Regex) -> Regex:
    """Drop what a match may begin with but need not, since that moves no end.

    An edge before a digit goes too. Without it, the scan can skip from digit to digit.
    """
    if isinstance(regex, Choice):
        return Choice(tuple(map(_without_lead, regex.items)))
    if not isinstance(regex, Chain) or len(regex.items) < 2:
        return regex
    first, *rest = regex.items
    is_optional = isinstance(first, Repeat) and not first.least
    if is_optional or (_is_edge(first) and _opens_with_digit(rest[0])):
        return _without_lead(Chain(tuple(rest)))
    return Chain((_without_lead(first), *rest))


def pattern_signal(regex: Regex) -> Signal:
    r"""Write a pattern's expression. `\d+` reports once for each run, not for each digit."""
    branches = list(map(_without_lead, regex.items if isinstance(regex, Choice) else (regex,)))
    runs = list(map(_closing_run, branches))
    texts = list(map(_line_bound, branches))
    slack = all(runs)
    if slack:
        enders = (_byte_class(set(range(0x100)) - run) for run in runs)
        texts = [rf"{text}(?:{ender}|\z)" for text, ender in zip(texts, enders, strict=True)]
    return Signal("(?ms)" + "|".join(texts), slack)


def spellings(term: str, exact: bool = False) -> list[str]:
    """List the forms in which a term can appear: composed or not; unless exact, folded, ß as ss."""
    text = " ".join(characters.plain(term).split())
    if exact:
        return list(dict.fromkeys(unicodedata.normalize(n, text) for n in ("NFC", "NFD")))
    if text.isascii():
        return [text.lower()]
    forms = (unicodedata.normalize(n, t) for t in (text, text.casefold()) for n in ("NFC", "NFD"))
    return list(dict.fromkeys(map(characters.fold, forms)))


def _words(spelling: str) -> list[tuple[str, int]]:
    """List a spelling's runs of letters with their ends; without any, its first character."""
    if spelling.isalnum():
        return [(spelling, len(spelling))]
    words, end = [], 0
    for lettered, run in itertools.groupby(spelling, characters.is_letter):
        word = "".join(run)
        end += len(word)
        if lettered:
            words.append((word, end))
    return words or [(spelling[0], 1)]


def _word_signal(word: str) -> str:
    """Write the expression for one word of a term, or nothing if the kernel can look it up."""
    if not word.isascii():
        families = characters.case_families()
        options = (
            map(_literal, families.get(c, c + c.upper() * c.isascii()))
            for c in word[-_LONGEST_WIDE_ANCHOR:]
        )
        return "".join(f"(?:{'|'.join(option)})" for option in options)
    return "" if word.isalnum() else _literal(word)


class Anchor(NamedTuple):
    """A word by which a term can be found, and where in the term it ends."""

    word: str
    end: int
    expression: str


class Form(NamedTuple):
    """One spelling of a term, with all that is the same in every mode."""

    spelling: str
    folded: str
    stem: bool
    exact: bool
    anchors: list[Anchor]


def forms_of(term: str, stem: bool, exact: bool) -> list[Form]:
    """List a term's spellings, each with its anchors."""
    forms = []
    for spelling in spellings(term, exact):
        folded = characters.fold(spelling)
        anchors = [Anchor(word, end, _word_signal(word)) for word, end in _words(folded)]
        forms.append(Form(spelling, folded, stem, exact, anchors))
    return forms


class Anchors:
    """Picks the word by which each term is scanned for: long, and rare among the mode's terms."""

    def __init__(self, all_forms: Iterable[Form]) -> None:
        distinct = {form.folded: form.anchors for form in all_forms}
        self._uses = Counter([anchor.word for anchors in distinct.values() for anchor in anchors])

    def choose(self, form: Form) -> Anchor:
        """Give the best anchor of one term."""
        return max(form.anchors, key=self._merit) if len(form.anchors) > 1 else form.anchors[0]

    def _merit(self, anchor: Anchor) -> tuple[int, int, int]:
        uses, length = self._uses[anchor.word], len(anchor.word)
        return min(length, _TELLING_LENGTH) - uses.bit_length() // 3, -uses, length
