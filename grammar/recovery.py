"""Parse a file that may have syntax errors, for an editor.

At an error, the words up to the next statement are skipped, and the statement that was cut short is
finished with empty tokens. So one pass finds every error, and the tree has all that is well formed.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import lark
from lark.parsers.lalr_interactive_parser import InteractiveParser

from stipule.grammar.parser import (
    VALUES,
    convert,
    explain_character,
    explain_early_end,
    explain_token,
    parser,
    spelling,
    unquote,
)
from stipule.grammar.syntax import Node, Place, Source
from stipule.grammar.words import Word, keywords, words_in
from stipule.runtime.diagnostics import CompileError, Diagnostic
from stipule.runtime.errors import closest

MAX_ERRORS = 50

_END = "$END"
# The first of these that the parser takes brings any statement closer to its end.
_FILLERS = ("RPAR", "LBRACE", "NAME", "STRING", "REGEX", "NUMBER", "AND", "IN")


@dataclass(frozen=True)
class Recovered:
    """A file's tree, its syntax errors, and the words that the tree lacks."""

    tree: Node
    errors: list[Diagnostic]
    skipped: list[Word]


class Starters(NamedTuple):
    """The terminals that start a statement at the top of a file, in a mode, and in a rule."""

    file: frozenset[str]
    body: frozenset[str]
    rule: frozenset[str]


@cache
def starters() -> Starters:
    """Ask the grammar what starts a statement."""

    def after(text: str) -> frozenset[str]:
        state = parser().parse_interactive(text, start="start")
        state.exhaust_lexer()
        return frozenset(state.accepts() - {"RBRACE", _END})

    return Starters(after(""), after("mode m {"), after("mode m { error E {"))


@cache
def all_starters() -> frozenset[str]:
    """Give the terminals that start a statement at any level."""
    return frozenset().union(*starters())


def recover(source: Source) -> Recovered:
    """Parse a whole file, whatever is wrong with it."""
    whole = Place(source, 0, len(source.text))
    reader = _Reader(whole, words_in(source.text, 0, whole.end))
    reader.read()
    tree = reader.finish()
    try:
        return Recovered(convert(tree, whole, sorted(reader.breaks)), reader.errors, reader.skipped)
    except CompileError as error:  # it nests too deeply
        empty = Node("start", whole, (), (), (), broken=True)
        return Recovered(empty, [*reader.errors, *error.diagnostics], reader.words)


def expected_after(source: Source, words: list[Word]) -> set[str]:
    """Give the terminals that may follow some words, the first of which is at the top level."""
    reader = _Reader(Place(source, 0, len(source.text)), words)
    reader.read()
    return reader.accepted() if not words or reader.skipped[-1:] != words[-1:] else set()


def _starts_statement(word: Word) -> bool:
    return word.starts_line and word.keyword in all_starters()


class _Reader:
    def __init__(self, whole: Place, words: list[Word]) -> None:
        self._whole, self.words = whole, words
        self._at = 0
        self._state: InteractiveParser = parser().parse_interactive("", start="start")
        self._fed: list[lark.Token] = []
        self.errors: list[Diagnostic] = []
        self.skipped: list[Word] = []
        self.breaks: set[int] = set()

    def accepted(self) -> set[str]:
        return set(self._state.accepts())

    def read(self) -> None:
        while self._at < len(self.words):
            if len(self.errors) >= MAX_ERRORS:
                self._skip(len(self.words) - self._at)
            elif not self._take_word():
                self._recover()

    def finish(self) -> lark.Tree[lark.Token]:
        if _END not in (accepted := self.accepted()):
            if len(self.errors) < MAX_ERRORS:
                self._report_early_end(accepted)
            self._finish_statement()
        while self._feed("RBRACE", "", self._whole.end, self._whole.end):
            pass
        tree: lark.Tree[lark.Token] = self._state.feed_eof()
        return tree

    @property
    def _end_so_far(self) -> int:
        return (self._fed[-1].end_pos or 0) if self._fed else 0

    def _feed(self, terminal: str, text: str, start: int, end: int) -> bool:
        token = lark.Token(terminal, text, start, end_pos=end)
        try:
            self._state.feed_token(token)
        except lark.UnexpectedToken:
            return False
        self._fed.append(token)
        return True

    def _take_word(self) -> bool:
        word = self.words[self._at]
        # As in Lark's own lexer, a word is a keyword only where the parser could take one.
        terminal = word.keyword if word.keyword in self._state.choices() else word.kind
        text = word.text if word.kind != "STRING" or self._escapes_hold(word) else ""
        if not self._feed(terminal, text, word.start, word.end):
            return False
        if not text:
            self.breaks.add(word.end)
        self._at += 1
        return True

    def _escapes_hold(self, string: Word) -> bool:
        try:
            if "\\" in string.text:
                unquote(self._place(string))
        except CompileError as error:
            self.errors += error.diagnostics
            return False
        return True

    def _place(self, word: Word) -> Place:
        return Place(self._whole.source, word.start, word.end)

    def _recover(self) -> None:
        self._give_back_keyword()
        word, accepted = self.words[self._at], self.accepted()
        resumes = _starts_statement(word) or word.text == "}"
        if resumes and (not _is_complete(accepted) or self._closes_braces(word, accepted)):
            self._report_early_end(accepted)
        elif word.kind == "STRAY":
            self.errors.append(explain_character(self._whole.inside(word.start)))
        else:
            self.errors.append(explain_token(self._place(word), accepted))
            if self._take_misspelled(word, accepted):
                return
        if not (word.starts_line and _is_complete(accepted)):
            self.breaks.add(self._end_so_far)
        while self._at < len(self.words) and not self._resume():
            self._skip_one_or_block()

    def _give_back_keyword(self) -> None:
        """An unfinished statement takes the keyword of the next one for a name. Undo that."""
        if not self._fed or self._fed[-1].type != "NAME":
            return
        before, word = self.words[self._at - 1], self.words[self._at]
        if _starts_statement(before) and self._fed[-1] == before.text and not word.starts_line:
            self._at -= 1
            self._fed.pop()
            self._state = parser().parse_interactive("", start="start")
            for token in self._fed:
                self._state.feed_token(token)

    def _report_early_end(self, accepted: set[str]) -> None:
        at = Place(self._whole.source, self._end_so_far, self._end_so_far + 1)
        self.errors.append(explain_early_end(at, accepted))

    def _take_misspelled(self, word: Word, accepted: set[str]) -> bool:
        if not word.starts_line or word.kind != "NAME" or word.keyword:
            return False
        meant = closest(word.text, map(spelling, accepted & all_starters()))
        if not meant or not self._could_follow(keywords()[meant]):
            return False
        self._feed(keywords()[meant], meant, word.start, word.end)
        self._at += 1
        return True

    def _could_follow(self, terminal: str) -> bool:
        """Tell a misspelled keyword, with more on its line, from one that is still being typed."""
        following = self.words[self._at + 1 : self._at + 2]
        return terminal == "ALONE" or (bool(following) and not following[0].starts_line)

    @staticmethod
    def _closes_braces(word: Word, accepted: set[str]) -> bool:
        """Tell whether a statement belongs further out, so that a `}` must be missing."""
        outer = starters().file | starters().body
        return "RBRACE" in accepted and word.keyword in outer - accepted

    def _resume(self) -> bool:
        """Go on at the next word, if it is a brace or starts a statement that may stand here."""
        word = self.words[self._at]
        if word.text == "{":
            return self._finish_statement(until="LBRACE") and self._take_word()
        if word.text != "}" and not _starts_statement(word):
            return False
        self._finish_statement()
        while self._closes_braces(word, self.accepted()):
            self._feed("RBRACE", "", self._end_so_far, self._end_so_far)
        return word.keyword in self.accepted() and self._take_word()

    def _finish_statement(self, until: str = "") -> bool:
        """Add empty tokens until the statement is whole. Stop, and say so, where `until` fits."""
        while until not in (accepted := self.accepted()):
            if _is_complete(accepted):
                return False
            terminal = next((each for each in _FILLERS if each in accepted), min(accepted))
            end = self._end_so_far
            self._feed(terminal, "" if terminal in VALUES else spelling(terminal), end, end)
            self.breaks.add(end)
        return True

    def _skip_one_or_block(self) -> None:
        depth = 0
        while self._at < len(self.words):
            text = self.words[self._at].text
            depth += (text == "{") - (text == "}")
            self._skip(1)
            if depth <= 0:
                return

    def _skip(self, count: int) -> None:
        self.breaks.add(self.words[self._at].end)
        self.skipped += self.words[self._at : self._at + count]
        self._at += count


def _is_complete(accepted: set[str]) -> bool:
    return _END in accepted or "RBRACE" in accepted
