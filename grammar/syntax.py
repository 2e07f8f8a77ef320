"""The syntax tree of a rule file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from stipule.grammar.diagnostics import Code, CodedDiagnostic
from stipule.runtime.diagnostics import Diagnostic

BRACED = ("mode", "group", "input", "rule")

# A `#` in a string or a pattern starts no comment.
_QUOTED_OR_COMMENT = re.compile(
    r"""("(?:\\.|[^"\\])*"|/(?:\\.|\[(?:\\.|[^\]\\])*\]|[^/\\\[])+/)|#[^\n]*""", re.DOTALL
)


@dataclass(frozen=True, eq=False)
class Source:
    """A rule file's text. `name` identifies it in a bundle, and `path` to a person."""

    name: str
    path: str
    text: str

    @cached_property
    def lines(self) -> list[str]:
        """The text's lines."""
        return self.text.split("\n")


@dataclass(frozen=True)
class Place:
    """A stretch of a rule file."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        """What is written there."""
        return self.source.text[self.start : self.end]

    @property
    def one_line(self) -> str:
        """What is written there, without its comments and line breaks."""
        return " ".join(_QUOTED_OR_COMMENT.sub(r"\1", self.text).split())

    @property
    def line(self) -> int:
        """The line on which it starts, from 1."""
        return self.source.text.count("\n", 0, self.start) + 1

    def inside(self, offset: int, width: int = 1) -> "Place":
        """Narrow to a part."""
        start = min(self.start + offset, self.end)
        return Place(self.source, start, start + width)

    def diagnose(
        self, message: str, hint: str = "", severity: str = "error", *, code: Code
    ) -> Diagnostic:
        """Describe a mistake at this place."""
        line, source = self.line, self.source
        column = self.start - source.text.rfind("\n", 0, self.start)
        width = self.end - self.start
        plain = Diagnostic(
            source.path, line, column, width, source.lines[line - 1], message, hint, severity
        )
        return CodedDiagnostic.of(plain, code)


@dataclass(frozen=True)
class Token:
    """A NAME, STRING, NUMBER, REGEX or COMPARISON. A string's `text` has its escapes decoded."""

    kind: str
    text: str
    place: Place


@dataclass(frozen=True, eq=False)
class Node:
    """A declaration, clause or expression. `kind` is its name in the grammar.

    Only `recovery` makes `broken` nodes: those with a syntax error in them, or at their end.
    """

    kind: str
    place: Place
    keywords: tuple[str, ...]
    tokens: tuple[Token, ...]
    children: tuple["Node", ...]
    doc: str = ""
    broken: bool = False

    @property
    def name(self) -> str:
        """The text of the first token, which names a declaration."""
        return self.tokens[0].text

    def walk(self) -> Iterator["Node"]:
        """Give this node and all within it, in the order of the text."""
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack += reversed(node.children)

    def all(self, *kinds: str) -> list["Node"]:
        """List the children of some kinds."""
        return [child for child in self.children if child.kind in kinds]
