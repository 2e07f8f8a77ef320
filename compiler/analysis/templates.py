"""The placeholders of messages, instructions and re-prompts."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from stipule.compiler import ir
from stipule.compiler.analysis.lower import Lowering
from stipule.compiler.analysis.names import Scope
from stipule.compiler.problems import Problems, mistake
from stipule.grammar.diagnostics import Code, code_of
from stipule.grammar.parser import parse_expression
from stipule.grammar.syntax import Place, Token
from stipule.runtime.diagnostics import CompileError
from stipule.runtime.operations import CONDITION, NUMBER
from stipule.runtime.program import PartKind, Sight

_PIECE = re.compile(r"\{\{|\}\}|\{([^{}]+)\}|[{}]|[^{}]+")
OF_THE_FINDING = {"match": PartKind.MATCH, "key": PartKind.KEY, "missing": PartKind.MISSING}


def _pieces(token: Token) -> Iterator[tuple[str, Place | None]]:
    """Cut a template into plain text, and placeholders with their place."""
    for piece in _PIECE.finditer(token.text):
        if piece[1] or piece[0] in "{}":
            offset = token.place.text.find(piece[0])
            place = token.place.inside(offset + 1, len(piece[0]) - 2) if offset > 0 else token.place
            if not piece[1]:
                hint = f"write `{piece[0] * 2}` for a plain brace"
                raise mistake(
                    token.place.inside(max(offset, 0)),
                    f"unpaired `{piece[0]}`",
                    hint,
                    code=Code.BAD_PLACEHOLDER,
                )
            yield piece[1], place
        else:
            yield piece[0][0] if piece[0] in ("{{", "}}") else piece[0], None


@contextmanager
def _blaming(place: Place | None, text: str) -> Iterator[None]:
    """A placeholder with escapes is parsed apart from its file. Place its mistakes in the file."""
    try:
        yield
    except CompileError as error:
        if place is None or place.text == text:
            raise
        lines = text.split("\n")
        raise CompileError(
            place.diagnose(d.message, d.hint, code=code_of(d)) if d.source_line in lines else d
            for d in error.diagnostics
        ) from None


def _constant_text(op: ir.Op) -> str | None:
    value = op.operands[0] if op.operands else None
    if op.name == "CONSTANT":
        return f"{value:.15g}"
    return ", ".join(value.texts) if op.name == "MATCH" and isinstance(value, ir.Terms) else None


def listing_test(op: ir.Op) -> ir.Op | None:
    if op.name in ("HAS_ALL", "HAS_KEYS", "FITS"):
        return op
    conditions = (inner for inner in op.inner if inner.type == CONDITION)
    return next(filter(None, map(listing_test, conditions)), None)


def message_parts(
    token: Token, test: ir.Op, scope: Scope, lowering: Lowering, *, sight: Sight
) -> list[ir.Part]:
    """Lower a message, whose placeholders the kernel fills in for each finding."""
    parts: list[ir.Part] = []
    problems = Problems()
    for text, place in _pieces(token):
        with problems.collecting(), _blaming(place, text):
            if place is None:
                parts.append((PartKind.TEXT, text))
            elif kind := OF_THE_FINDING.get(text.strip()):
                listing = listing_test(test) if kind is PartKind.MISSING else None
                if kind is PartKind.MISSING and listing is None:
                    needed = "a check with `has all`, `has keys` or `fits`"
                    raise mistake(place, f"`{{missing}}` needs {needed}", code=Code.BAD_PLACEHOLDER)
                parts.append((kind, listing))
            else:
                node = parse_expression(text, place)
                constant = _constant_text(lowering.lower(node, scope))
                if constant is None:
                    number = lowering.expect(NUMBER, node, scope, sight=sight)
                    parts.append((PartKind.NUMBER, number))
                else:
                    parts.append((PartKind.TEXT, constant))
    problems.raise_if_any()
    return parts


def prompt_text(token: Token, scope: Scope, lowering: Lowering) -> str:
    """Fill in a prompt, from the same lists and numbers that the checks use."""
    texts = []
    for text, place in _pieces(token):
        filled: str | None = text
        if place is not None:
            filled = None
            if text.strip() not in OF_THE_FINDING:
                with _blaming(place, text):
                    filled = _constant_text(lowering.lower(parse_expression(text, place), scope))
            if filled is None:
                hint = "a prompt takes lists of terms, and numbers named with `let`"
                raise mistake(
                    place,
                    f"`{text}` is not known until a reply is checked",
                    hint,
                    code=Code.BAD_PLACEHOLDER,
                )
        texts.append(filled or "")
    return "".join(texts)
