"""Compile a mode's signals into one Hyperscan database."""

import hyperscan

from stipule.compiler.problems import Problems, mistake
from stipule.grammar.syntax import Place


def _compile(expressions: list[str]) -> bytes:
    database = hyperscan.Database(mode=hyperscan.HS_MODE_BLOCK)
    database.compile(expressions=[expression.encode() for expression in expressions])
    return hyperscan.dumpb(database)


def build_database(expressions: list[str], patterns: dict[int, Place], mode: Place) -> bytes:
    """Compile the expressions, whose ids are their positions. `patterns` places some of them."""
    try:
        return _compile(expressions) if expressions else b""
    except hyperscan.error as error:
        cause = str(error)
    # The binding does not say which expression failed.
    problems = Problems()
    for index, place in patterns.items():
        try:
            _compile([expressions[index]])
        except hyperscan.error as error:
            hint = "simplify it, or split it and join the parts with `or`, `before` or `after`"
            problems.add(place, f"Hyperscan refuses this pattern: {error}", hint)
    problems.raise_if_any()
    raise mistake(mode, f"Hyperscan refuses this mode: {cause}", "use fewer or simpler patterns")
