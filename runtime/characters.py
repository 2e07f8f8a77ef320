"""What a character reads as. The compiler uses this, and the kernel's tables come from it."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import cache

# No plane above this one has a letter, a case or a plain form.
LAST_ASSIGNED = 0x3FFFF
LINE_BREAK = re.compile(r"\r\n?|\n")
MASK = "█"

_IN_A_LINE = re.compile(r"[^\r\n]")
_PLAIN = {
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212\ufe63", "-"),
    **dict.fromkeys("\u2018\u2019\u201a\u201b\u02bc", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u201f", '"'),
    **dict.fromkeys("\r\x85\u2028", "\n"),
    **dict.fromkeys("\u034f", ""),
    **dict.fromkeys(map(chr, range(0xFE00, 0xFE10)), ""),  # variation selectors
    "\u2029": "\n\n",
    "\u2026": "...",
    "\u3010": "[",
    "\u3011": "]",
    "\u212a": "K",
    "\u017f": "s",
}
_LIGATURES = range(0xFB00, 0xFB07)


def plain_character(character: str) -> str:
    """Give a character's plain form, which never takes more bytes than the character."""
    if character in _PLAIN:
        return _PLAIN[character]
    category = unicodedata.category(character)
    if category == "Cf":
        return ""
    if category == "Zs":
        return " "
    styled = unicodedata.decomposition(character).startswith(("<wide>", "<font>"))
    if styled or ord(character) in _LIGATURES:
        plain = unicodedata.normalize("NFKC", character)
        if plain.isascii():
            return plain
    return character


def plain(text: str) -> str:
    """Give the plain form of a text."""
    text = text.replace("\r\n", "\n")
    return text.replace("\r", "\n") if text.isascii() else "".join(map(plain_character, text))


def covered(text: str) -> str:
    """Put a mask in the place of each character, and keep the line breaks."""
    return _IN_A_LINE.sub(MASK, text)


def covered_at(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """Cover some spans, which may overlap. Every offset still holds."""
    pieces, reached = list[str](), 0
    for start, end in sorted(spans):
        start = max(start, reached)
        pieces += (text[reached:start], covered(text[start:end]))
        reached = max(start, end)
    return "".join([*pieces, text[reached:]])


def fold_character(character: str) -> str:
    """Fold one character's case to one character, never across the edge of ASCII."""
    for folded in (character.casefold(), character.lower()):
        if len(folded) == 1 and folded.isascii() == character.isascii():
            return folded
    return character


def fold(text: str) -> str:
    """Fold a text's case, character by character."""
    return text.lower() if text.isascii() else "".join(map(fold_character, text))


def is_letter(character: str) -> bool:
    """Tell whether a character can be part of a word: a letter, a digit or an accent."""
    category = unicodedata.category(character)
    return category[0] in "LN" or category in ("Mn", "Mc")


def _characters() -> Iterator[str]:
    return map(chr, range(LAST_ASSIGNED + 1))


def ranges_where(test: Callable[[str], bool]) -> list[tuple[int, int]]:
    """List the inclusive ranges of code points that pass a test."""
    ranges: list[tuple[int, int]] = []
    for code in map(ord, filter(test, _characters())):
        if ranges and ranges[-1][1] == code - 1:
            ranges[-1] = (ranges[-1][0], code)
        else:
            ranges.append((code, code))
    return ranges


@cache
def case_families() -> dict[str, str]:
    """Map each folded character that has other cases to all of them, itself first."""
    families: dict[str, str] = {}
    for character in map(chr, range(0x1F000)):
        if (folded := fold_character(character)) != character:
            families[folded] = families.get(folded, folded) + character
    return families
