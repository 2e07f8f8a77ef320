"""Compile signals into Hyperscan databases."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import hyperscan

from stipule.compiler.problems import Problems, mistake
from stipule.grammar.syntax import Place

# Hyperscan takes about 20 µs a term, and lets go of the GIL. This many are worth a thread.
_MANY_EXPRESSIONS = 500
_MOST_THREADS = 4


def _compile(expressions: dict[int, str]) -> bytes:
    if not expressions:
        return b""
    database = hyperscan.Database(mode=hyperscan.HS_MODE_BLOCK)
    database.compile(
        expressions=[text.encode() for text in expressions.values()], ids=list(expressions)
    )
    return hyperscan.dumpb(database)


class Databases:
    """Builds each distinct database once, and the large ones beside the rest of the work."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
        self._ordered: dict[tuple[object, ...], Callable[[], bytes]] = {}

    def close(self) -> None:
        """End the threads."""
        self._threads.shutdown(cancel_futures=True)

    def order(
        self, expressions: dict[int, str], patterns: dict[int, Place], mode: Place
    ) -> Callable[[], bytes]:
        """Begin on some expressions, by their ids. The function that comes back gives the database.

        `patterns` places some of the expressions, in case Hyperscan refuses them.
        """
        key = (*expressions, *expressions.values())
        if key not in self._ordered:
            build = partial(_compile, expressions)
            is_large = len(expressions) >= _MANY_EXPRESSIONS
            self._ordered[key] = self._threads.submit(build).result if is_large else cache(build)
        return partial(_collect, self._ordered[key], expressions, patterns, mode)


def _collect(
    build: Callable[[], bytes], expressions: dict[int, str], patterns: dict[int, Place], mode: Place
) -> bytes:
    try:
        return build()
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
