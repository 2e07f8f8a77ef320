"""Compile signals into Hyperscan databases."""

import hyperscan

from stipule.compiler.problems import Problems, mistake
from stipule.grammar.syntax import Place


def _compile(expressions: dict[int, str]) -> bytes:
    if not expressions:
        return b""
    database = hyperscan.Database(mode=hyperscan.HS_MODE_BLOCK)
    database.compile(
        expressions=[text.encode() for text in expressions.values()], ids=list(expressions)
    )
    return hyperscan.dumpb(database)


class Databases:
    """Builds each distinct database once."""

    def __init__(self) -> None:
        self._built: dict[tuple[tuple[int, str], ...], bytes] = {}

    def of(self, expressions: dict[int, str], patterns: dict[int, Place], mode: Place) -> bytes:
        """Compile the expressions, by their ids. `patterns` places some of them."""
        if (key := tuple(expressions.items())) not in self._built:
            self._built[key] = _build(expressions, patterns, mode)
        return self._built[key]


def _build(expressions: dict[int, str], patterns: dict[int, Place], mode: Place) -> bytes:
    try:
        return _compile(expressions)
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
