"""Mistakes in rule files. They live here so that catching one does not import Lark."""

from collections.abc import Iterable
from typing import NamedTuple

from stipule.runtime.errors import StipuleError
from stipule.runtime.excerpts import excerpt, printable


class Diagnostic(NamedTuple):
    """One mistake or warning, at its place. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    width: int
    source_line: str
    message: str
    hint: str = ""
    severity: str = "error"

    def __str__(self) -> str:
        start, place = self.column - 1, f"{printable(self.file)}:{self.line}:{self.column}"
        lines = [
            f"{place}: {self.severity}: {printable(self.message)}",
            *excerpt(self.source_line, start, start + self.width, self.line, self.column),
        ]
        hint = f" {' ' * len(str(self.line))} = hint: {self.hint}"
        return "\n".join([*lines, hint] if self.hint else lines)


class CompileError(StipuleError):
    """Rule files have mistakes. `diagnostics` lists them all."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(sorted(set(diagnostics)))
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))
