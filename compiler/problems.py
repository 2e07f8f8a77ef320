"""Collect mistakes, so that one run shows them all."""

from collections.abc import Iterator
from contextlib import contextmanager

from stipule.grammar.diagnostics import Code
from stipule.grammar.syntax import Place
from stipule.runtime.diagnostics import CompileError, Diagnostic


# `patterns/` and `emit/` find fault with patterns only, so they name no code.
def mistake(
    place: Place, message: str, hint: str = "", *, code: Code = Code.BAD_PATTERN
) -> CompileError:
    """Build the error for one mistake."""
    return CompileError([place.diagnose(message, hint, code=code)])


class Problems:
    """The mistakes found so far."""

    def __init__(self) -> None:
        self.found: list[Diagnostic] = []

    def add(
        self, place: Place, message: str, hint: str = "", *, code: Code = Code.BAD_PATTERN
    ) -> None:
        """Note a mistake, and go on."""
        self.found.append(place.diagnose(message, hint, code=code))

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Note the mistakes that end a block, and go on after it."""
        try:
            yield
        except CompileError as error:
            self.found += error.diagnostics

    def raise_if_any(self) -> None:
        """Stop, if there is a mistake."""
        if self.found:
            raise CompileError(self.found)
