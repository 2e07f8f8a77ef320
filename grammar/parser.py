"""Parse a rule file, or one expression, with Lark."""

import re
import textwrap
from bisect import bisect_right
from collections.abc import Sequence, Set
from functools import cache

import lark
from lark.lexer import PatternRE, PatternStr, TerminalDef

from stipule.grammar.diagnostics import Code
from stipule.grammar.syntax import Node, Place, Source, Token
from stipule.runtime.diagnostics import CompileError, Diagnostic
from stipule.runtime.errors import did_you_mean

MAX_NESTING = 40

VALUES = {
    "NAME": "a name",
    "STRING": "a string",
    "NUMBER": "a number",
    "REGEX": "a /pattern/",
    "COMPARISON": "a comparison",
}
_DOCUMENTED = {
    "mode",
    "group",
    "rule",
    "terms",
    "pattern",
    "let",
    "section",
    "block",
    "given",
    "tool",
}
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\"}
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,6})\}|(.))", re.DOTALL)
_WORD_END = r"(?![\w-])"
_MOST_LISTED = 12


def _end_keywords_at_word_edges(terminal: TerminalDef) -> None:
    if (
        isinstance(terminal.pattern, PatternStr)
        and terminal.pattern.value.replace("_", "").isalpha()
    ):
        terminal.pattern = PatternRE(terminal.pattern.value + _WORD_END)
        terminal.priority = 2


@cache
def parser() -> lark.Lark:
    """Build the parser, once."""
    return lark.Lark.open(
        "stipule.lark",
        rel_to=__file__,
        parser="lalr",
        start=["start", "expression"],
        keep_all_tokens=True,
        propagate_positions=True,
        edit_terminals=_end_keywords_at_word_edges,
    )


def parse(source: Source) -> Node:
    """Parse a whole file."""
    return _parse(Place(source, 0, len(source.text)), "start")


def parse_expression(text: str, place: Place) -> Node:
    """Parse an expression that stands inside a string, at `place`."""
    if place.text == text:
        return _parse(place, "expression")
    # Escapes shifted it, so its parts cannot be pointed at.
    return _parse(
        Place(Source(place.source.name, place.source.path, text), 0, len(text)), "expression"
    )


def _parse(whole: Place, start: str) -> Node:
    try:
        tree = parser().parse(whole.text, start=start)
    except (lark.UnexpectedToken, lark.UnexpectedCharacters) as error:
        raise CompileError([_explain(error, whole)]) from None
    return convert(tree, whole)


def convert(
    tree: lark.Tree[lark.Token], whole: Place, breaks: Sequence[int] = (), depth: int = 0
) -> Node:
    """Turn Lark's tree into ours. `breaks` are the offsets of syntax errors, in order."""
    kind, meta = str(tree.data), tree.meta
    place = whole if meta.empty else whole.inside(meta.start_pos, meta.end_pos - meta.start_pos)
    if depth > MAX_NESTING:
        hint = "name a part of it with `let`"
        raise CompileError(
            [
                place.diagnose(
                    f"this nests deeper than {MAX_NESTING} levels", hint, code=Code.TOO_LARGE
                )
            ]
        )
    keywords, tokens, children = [], [], []
    for item in _items(tree):
        if isinstance(item, lark.Tree):
            children.append(convert(item, whole, breaks, depth + 1))
        elif (value := "NAME" if kind == "name" else item.type) in VALUES:
            at = whole.inside(item.start_pos or 0, len(item))
            tokens.append(Token(value, unquote(at) if value == "STRING" else str(item), at))
        else:
            keywords.append(str(item))
    doc = _doc_above(place) if kind in _DOCUMENTED else ""
    broken = bisect_right(breaks, place.start) < bisect_right(breaks, place.end)
    return Node(kind, place, tuple(keywords), tuple(tokens), tuple(children), doc, broken)


def _items(tree: lark.Tree[lark.Token]) -> list[lark.Tree[lark.Token] | lark.Token]:
    """List a node's items. A chain of `or` or `and` becomes one node, however long it is."""
    backwards = []
    while tree.data in ("or", "and"):
        left = tree.children[0]
        if not isinstance(left, lark.Tree) or left.data != tree.data:
            break
        backwards += tree.children[:0:-1]
        tree = left
    return tree.children + backwards[::-1]


def _doc_above(place: Place) -> str:
    text, lines = place.source.text, []
    end = text.rfind("\n", 0, place.start)
    if text[end + 1 : place.start].strip():
        return ""
    while end > 0:
        start = text.rfind("\n", 0, end)
        line, end = text[start + 1 : end].strip(), start
        if not line.startswith("#"):
            break
        if line.startswith("##"):
            lines.append(line[2:].removeprefix(" "))
    return "\n".join(reversed(lines))


def unquote(place: Place) -> str:
    """Give the text that a string stands for."""

    def decode(escape: re.Match[str]) -> str:
        if escape[2] in _ESCAPES:
            return _ESCAPES[escape[2]]
        code = int(escape[1], 16) if escape[1] else -1
        if 0 <= code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF:
            return chr(code)
        at = place.inside(place.text.find(escape[0]), len(escape[0]))
        hint = r"write `\\` for a backslash; the others are \n, \r, \t, \" and \u{e9}"
        raise CompileError(
            [at.diagnose(f"unknown escape `{escape[0].strip()}`", hint, code=Code.BAD_ESCAPE)]
        )

    quoted = place.text
    if not quoted.startswith('"""'):
        return _ESCAPE.sub(decode, quoted[1:-1])
    body = textwrap.dedent(quoted[3:-3]).removeprefix("\n").removesuffix("\n")
    return _ESCAPE.sub(decode, body)


def _explain(error: lark.UnexpectedToken | lark.UnexpectedCharacters, whole: Place) -> Diagnostic:
    if isinstance(error, lark.UnexpectedCharacters):
        return explain_character(whole.inside(error.pos_in_stream or 0))
    accepted = error.accepts or error.expected
    if error.token.type == "$END":
        return explain_early_end(whole.inside(len(whole.text.rstrip())), accepted)
    return explain_token(whole.inside(error.token.start_pos or 0, len(error.token)), accepted)


def _expected(accepted: Set[str]) -> list[str]:
    # Two keywords are names too, and are not worth a mention where any name will do.
    accepted = accepted - {"EXACTLY", "FITS"} if "NAME" in accepted else accepted
    return sorted(spelling(name) for name in accepted if name != "$END")


def _listing(expected: list[str]) -> str:
    return ", ".join(word if word in VALUES.values() else f"`{word}`" for word in expected)


def explain_early_end(at: Place, accepted: Set[str]) -> Diagnostic:
    """Describe an end where one of the `accepted` terminals had to come."""
    expected = _expected(accepted)
    hint = "a `}` is missing" if "}" in expected else f"expected {_listing(expected)}"
    return at.diagnose("this ends too early", hint, code=Code.SYNTAX)


def explain_token(at: Place, accepted: Set[str]) -> Diagnostic:
    """Describe a token that is none of the `accepted` terminals."""
    found, expected = at.text, _expected(accepted)
    hint = did_you_mean(found, (word for word in expected if word.isidentifier()))
    if not hint and len(expected) > _MOST_LISTED:
        hint = "the clause before it is complete; is a keyword or an operator missing?"
    if "a string" in expected and len(expected) <= 3 and found.isidentifier():
        hint = f'put text in quotes: "{found}"'
    hint = hint or f"expected {_listing(expected)}"
    return at.diagnose(f"unexpected `{found[:40]}`", hint, code=Code.SYNTAX)


def explain_character(at: Place) -> Diagnostic:
    """Describe a character with which no token starts."""
    if at.text == '"':
        return at.diagnose(
            "this string is not closed",
            'end it with ", or use """ for several lines',
            code=Code.SYNTAX,
        )
    if at.text == "/":
        hint = r"end it with / on the same line, and close each [; write \/ for a slash"
        return at.diagnose("this pattern is not closed", hint, code=Code.SYNTAX)
    if at.text in "'\u2018\u2019\u201c\u201d":
        return at.diagnose(
            f"unexpected {at.text}", 'strings take straight double quotes: "…"', code=Code.SYNTAX
        )
    return at.diagnose(
        f"unexpected character {at.text!r}", "a comment starts with #", code=Code.SYNTAX
    )


def spelling(terminal: str) -> str:
    """Give a keyword or a sign as it is written, or say what kind of value a terminal is."""
    return VALUES.get(terminal) or parser().get_terminal(terminal).pattern.value.removesuffix(
        _WORD_END
    )
