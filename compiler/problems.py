"""Collect mistakes, so that one run shows them all."""

from collections.abc import Iterator
from contextlib import contextmanager

from stipule.grammar.syntax import Place
from stipule.runtime.diagnostics import CompileError, Diagnostic


def mistake(place: Place, message: str, hint: str = "") -> CompileError:
    """Build the error for one mistake."""
    return CompileError([place.diagnose(message, hint)])


class Problems:
    """The mistakes found so far."""

    def __init__(self) -> None:
        self._found: list[Diagnostic] = []

    def add(self, place: Place, message: str, hint: str = "") -> None:
        """Note a mistake, and go on."""
        self._found.append(place.diagnose(message, hint))

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Note the mistakes that end a block, and go on after it."""
        try:
            yield
        except CompileError as error:
            self._found += error.diagnostics

    def raise_if_any(self) -> None:
        """Stop, if there is a mistake."""
        if self._found:
            raise CompileError(self._found)
