"""Cut any text into the grammar's tokens, with no parser to say which are keywords."""

import re
from functools import cache
from typing import NamedTuple

from stipule.grammar.parser import VALUES, parser, spelling

_UNCLOSED = r"""["/][^\n]*|'[^'\n]*'|[‘“][^’”\n]*[’”]"""


class Word(NamedTuple):
    """A token. `kind` is one of `VALUES`, or SIGN, or STRAY for what is no token."""

    kind: str
    text: str
    start: int
    starts_line: bool

    @property
    def end(self) -> int:
        """The offset after it."""
        return self.start + len(self.text)

    @property
    def keyword(self) -> str:
        """The terminal that it is wherever the parser takes it as a keyword or a sign."""
        return keywords().get(self.text, "")


@cache
def keywords() -> dict[str, str]:
    """Map the spelling of each keyword and sign to its terminal."""
    skipped = {*VALUES, *parser().ignore_tokens}
    return {spelling(t.name): t.name for t in parser().terminals if t.name not in skipped}


@cache
def syntax_of(terminal: str) -> str:
    """Give the regular expression of one of `VALUES`."""
    return parser().get_terminal(terminal).pattern.to_regexp()


@cache
def _lexer() -> re.Pattern[str]:
    kinds = {kind: syntax_of(kind) for kind in (*VALUES, "COMMENT")}
    kinds |= {"SIGN": r"[{}(),.]", "STRAY": rf"{_UNCLOSED}|\S"}
    return re.compile("|".join(f"(?P<{kind}>{syntax})" for kind, syntax in kinds.items()))


def words_in(text: str, start: int, end: int, *, comments: bool = False) -> list[Word]:
    """List the tokens between two offsets."""
    words: list[Word] = []
    for found in _lexer().finditer(text, start, end):
        if comments or found.lastgroup != "COMMENT":
            starts_line = not words or "\n" in text[words[-1].end : found.start()]
            words.append(Word(found.lastgroup or "", found[0], found.start(), starts_line))
    return words
