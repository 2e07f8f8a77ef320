"""Compile signals into a Hyperscan database."""

import hyperscan

from stipule.compiler.problems import Problems, mistake
from stipule.grammar.syntax import Place


def _compile(expressions: dict[int, str]) -> bytes:
    database = hyperscan.Database(mode=hyperscan.HS_MODE_BLOCK)
    database.compile(
        expressions=[text.encode() for text in expressions.values()], ids=list(expressions)
    )
    return hyperscan.dumpb(database)


def build_database(expressions: dict[int, str], patterns: dict[int, Place], mode: Place) -> bytes:
    """Compile the expressions, by their ids. `patterns` places some of them."""
    try:
        return _compile(expressions) if expressions else b""
    except hyperscan.error as error:
        cause = str(error)
    # The binding does not say which expression failed.
    problems = Problems()
    for index in sorted(patterns.keys() & expressions):
        try:
            _compile({index: expressions[index]})
        except hyperscan.error as error:
            hint = "simplify it, or split it and join the parts with `or`, `before` or `after`"
            problems.add(patterns[index], f"Hyperscan refuses this pattern: {error}", hint)
    problems.raise_if_any()
    raise mistake(mode, f"Hyperscan refuses this mode: {cause}", "use fewer or simpler patterns")
