"""Mistakes in rule files. They live here so that catching one does not import Lark."""

from collections.abc import Iterable
from typing import NamedTuple

from stipule.runtime.errors import StipuleError

_WIDEST_EXCERPT = 120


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
        skipped = max(0, self.column - 1 - _WIDEST_EXCERPT * 2 // 3)
        shown = self.source_line[skipped : skipped + _WIDEST_EXCERPT]
        shown = "".join(c if c.isprintable() else " " for c in shown)
        indent = self.column - 1 - skipped
        margin = " " * len(str(self.line))
        lines = [
            f"{self.file}:{self.line}:{self.column}: {self.severity}: {self.message}",
            f" {self.line} | {shown}".rstrip(),
            f" {margin} | {' ' * indent}{'^' * max(1, min(self.width, len(shown) - indent))}",
        ]
        return "\n".join([*lines, f" {margin} = hint: {self.hint}"] if self.hint else lines)


class CompileError(StipuleError):
    """Rule files have mistakes. `diagnostics` lists them all."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(sorted(set(diagnostics)))
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))
