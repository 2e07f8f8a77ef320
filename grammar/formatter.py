"""Lay out a rule file. Only the space between tokens changes."""

import itertools
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field

from stipule.grammar.parser import parse, parser
from stipule.grammar.syntax import BRACED, Node, Source
from stipule.runtime.errors import InputError

WIDTH = 100

_INDENT = "  "
_VALUES = ("NAME", "STRING", "REGEX")
# Where a long line may break, the loosest joint first: after a comma, or before a keyword.
_JOINTS = ("with", ",", "or", "and", "where", "in outside at after before on")
_TIGHTNESS = {word: rank for rank, words in enumerate(_JOINTS) for word in words.split()}
_TEXT_BLOCK = re.compile(r'"""\n(.*\n)[ \t]*"""', re.DOTALL)


@dataclass
class _Word:
    """A token. `above` has the comments before it, and "" for a blank line."""

    text: str
    start: int
    keyword: str
    starts_line: bool
    above: list[str]
    comment: str = ""
    rank: int | None = None


@dataclass
class _Page:
    lines: list[str] = field(default_factory=list)
    may_skip: bool = False

    def add(self, depth: int, text: str) -> None:
        """Add a line. Blank ones never double, and never open a file or a body."""
        if text or self.may_skip:
            self.lines.append(_INDENT * depth + text if text else "")
            self.may_skip = bool(text)


def format_source(source: Source, tree: Node | None = None) -> str:
    """Give a file in the standard layout. It must parse, to `tree`, but need not compile."""
    tree = tree or parse(source)
    text = _lay_out(tree, source.text)
    if text == source.text:
        return text
    if _meaning(parse(Source(source.name, source.path, text))) != _meaning(tree):
        raise InputError(
            f"{source.path}: a new layout would change which comment documents what; "
            "put each declaration on a line of its own"
        )
    return text


def _meaning(node: Node) -> object:
    tokens = [(token.kind, token.text) for token in node.tokens]
    return node.kind, node.keywords, node.doc, tokens, list(map(_meaning, node.children))


def _statements(node: Node) -> Iterator[Node]:
    for child in node.children:
        yield child
        if child.kind in BRACED:
            yield from _statements(child)


def _words(text: str) -> list[_Word]:
    """List the tokens with their comments. An empty one at the end holds the last comments."""
    state = parser().parse_interactive(text, start="start")
    state.parser_state.parse_conf.callbacks = {}  # build no tree
    tokens = state.exhaust_lexer()
    found = [(str(t), t.start_pos or 0, "" if t.type in _VALUES else str(t)) for t in tokens]
    words: list[_Word] = []
    end = 0
    for token, start, keyword in [*found, ("", len(text), "")]:
        gap = [line.strip() for line in text[end:start].split("\n")]
        starts_line = len(gap) > 1
        if words:
            words[-1].comment = gap.pop(0)
        words.append(_Word(token, start, keyword, starts_line, gap[:-1] if token else gap))
        end = start + len(token)
    return words


def _lay_out(tree: Node, text: str) -> str:
    starts = {node.place.start for node in _statements(tree)}
    statements: list[list[_Word]] = []
    for word in _words(text):
        if word.start in starts or word.keyword == "}" or not word.text:
            statements.append([])
        statements[-1].append(word)

    page, depth, closed = _Page(), 0, False
    for words in statements:
        first, opens = words[0], words[-1].keyword == "{"
        closes, above = first.keyword == "}", first.above
        if closed or (opens and "" not in above):
            above = ["", *above]
        while (closes or not first.text) and above and not above[-1]:
            above = above[:-1]
        for line in above:
            page.add(depth, line)
        depth -= closes
        for inset, line in _statement(words, depth) if first.text else ():
            page.add(depth + inset, line)
        depth += opens
        page.may_skip &= not opens
        closed = closes
    return "".join(f"{line}\n" for line in page.lines)


def _statement(words: list[_Word], depth: int) -> Iterator[tuple[int, str]]:
    """Give a statement's lines, each with its indentation beyond the statement's."""
    _rank(words)
    for word in words:
        word.text = _reindented(word.text, depth)
    # A list that starts below its `=` keeps its rows, which often group the terms.
    in_rows = words[0].keyword in ("terms", "stems") and words[3].starts_line
    runs = [[words[0]]]
    for before, word in itertools.pairwise(words):
        new_row = in_rows and word.starts_line and before.keyword in ("=", ",")
        if before.comment or any(word.above) or new_row:
            runs.append([])
        runs[-1].append(word)

    room = WIDTH - len(_INDENT) * depth
    for run in runs:
        inset = int(run is not runs[0])
        yield from ((1, comment) for comment in run[0].above if comment and inset)
        rows: list[list[_Word]] = [[]]
        _fill(rows, run, room - len(_INDENT) * inset, room - len(_INDENT))
        for row in rows:
            yield inset, _joined(row) + (row[-1].comment and f"  {row[-1].comment}")
            inset = 1


def _rank(words: list[_Word]) -> None:
    """Mark where a line may break."""
    brackets = 0
    for before, word in itertools.pairwise(words):
        brackets += (before.keyword == "(") - (before.keyword == ")")
        joint = "," if before.keyword == "," else word.keyword.strip(",")
        if joint in _TIGHTNESS and before.keyword not in ("starts", "ends", "listed"):
            rank = brackets * len(_JOINTS) + _TIGHTNESS[joint]
            (before if before.keyword == "not" else word).rank = rank


def _fill(rows: list[list[_Word]], words: list[_Word], first_room: int, room: int) -> None:
    """Add words to the last row. What does not fit is cut at its loosest joints."""
    ranks = [word.rank for word in words[1:] if word.rank is not None]
    if _width(rows[-1] + words) <= (room if len(rows) > 1 else first_room):
        rows[-1] += words
        return
    if rows[-1]:
        rows.append([])
    if not ranks or (len(rows) > 1 and _width(words) <= room):
        rows[-1] += words
        return
    loosest = min(ranks)
    cuts = [at for at, word in enumerate(words) if not at or word.rank == loosest]
    for start, end in zip(cuts, [*cuts[1:], len(words)], strict=True):
        count = len(rows) + bool(rows[-1])
        _fill(rows, words[start:end], first_room, room)
        # The tail of a part that was itself cut does not share its row with the next part.
        if len(rows) > count and end < len(words):
            rows.append([])


def _width(words: list[_Word]) -> int:
    return len(_joined(words).partition("\n")[0])


def _joined(words: list[_Word]) -> str:
    parts = [_INDENT * ((words[0].rank or 0) // len(_JOINTS)), words[0].text]
    for before, word in itertools.pairwise(words):
        tight = before.keyword in ("(", ".") or word.keyword in (")", ".", ",")
        parts.append(word.text if tight else f" {word.text}")
    return "".join(parts)


def _reindented(token: str, depth: int) -> str:
    """Move a string of several lines with its clause. It loses its indentation when read."""
    if not (block := _TEXT_BLOCK.fullmatch(token)):
        return token
    margin = _INDENT * depth
    lines = textwrap.dedent(block[1]).split("\n")[:-1]
    body = "".join(f"{margin}{_INDENT}{line}\n" if line else "\n" for line in lines)
    return f'"""\n{body}{margin}"""'
