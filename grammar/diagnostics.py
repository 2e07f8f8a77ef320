"""The codes of the compiler's errors and warnings. A message may be reworded; a code stays."""

from enum import StrEnum
from typing import Any, Self

from stipule.runtime.diagnostics import Diagnostic


class Code(StrEnum):
    """docs/editors.md explains each."""

    SYNTAX = "syntax"
    BAD_ESCAPE = "bad-escape"
    UNKNOWN_NAME = "unknown-name"
    UNKNOWN_MODE = "unknown-mode"
    UNKNOWN_GROUP = "unknown-group"
    UNKNOWN_CODE = "unknown-code"
    DUPLICATE = "duplicate"
    AMBIGUOUS_NAME = "ambiguous-name"
    CIRCULAR = "circular"
    UNREADABLE_FILE = "unreadable-file"
    WRONG_TYPE = "wrong-type"
    MISPLACED = "misplaced"
    INCOMPLETE_RULE = "incomplete-rule"
    BAD_TERM = "bad-term"
    BAD_PATTERN = "bad-pattern"
    BAD_SCHEMA = "bad-schema"
    BAD_PLACEHOLDER = "bad-placeholder"
    BAD_FIX = "bad-fix"
    BAD_OPTION = "bad-option"
    BAD_VALUE = "bad-value"
    TOO_LARGE = "too-large"
    FAILING_EXAMPLE = "failing-example"
    NO_EXAMPLES = "no-examples"
    UNUSED = "unused"
    NEVER_FIRES = "never-fires"
    NEVER_MATCHES = "never-matches"
    SLOW_PATTERN = "slow-pattern"


class CodedDiagnostic(Diagnostic):
    """A diagnostic with its code. That is no ninth field, since programs unpack the eight."""

    code: Code

    @classmethod
    def of(cls, diagnostic: Diagnostic, code: Code) -> Self:
        """Give a diagnostic its code."""
        coded = cls(*diagnostic)
        coded.code = code
        return coded

    def _replace(self, **fields: Any) -> Self:
        return self.of(super()._replace(**fields), self.code)

    def __str__(self) -> str:
        heading, _, rest = super().__str__().partition("\n")
        return f"{heading} [{self.code}]\n{rest}"


def code_of(diagnostic: Diagnostic) -> Code:
    """Give the code of a diagnostic that the compiler made."""
    assert isinstance(diagnostic, CodedDiagnostic)
    return diagnostic.code
