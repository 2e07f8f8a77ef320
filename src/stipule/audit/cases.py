"""One reply on its way through a batch's stages."""

import struct
from collections.abc import Sequence
from functools import cache, lru_cache
from json.encoder import encode_basestring_ascii as quoted
from typing import Any

import msgspec

from stipule.audit.replies import LoggedReply
from stipule.runtime.context import Context
from stipule.runtime.mode import Mode
from stipule.runtime.program import Level
from stipule.runtime.result import Result, records_in

_NONE: frozenset[Any] = frozenset()
_ERROR = Level.ERROR.value
_SEVERITIES = {Level.WARNING.value: "warning", _ERROR: "error"}


class Kind(msgspec.Struct, eq=False, gc=False):
    """A code at a severity. There is one object for each, to hash quickly."""

    code: str
    severity: str


kind_of = cache(Kind)


class Remark(msgspec.Struct, gc=False):
    """A finding less its place, and the same as members of JSON. Many findings share one."""

    kind: Kind
    message: str
    json: str


def remark_of(code: str, severity: str, message: str) -> Remark:
    """Spell a remark once."""
    json = f'"code": {quoted(code)}, "severity": "{severity}", "message": {quoted(message)}'
    return Remark(kind_of(code, severity), message, json)


@lru_cache(maxsize=256)
def _remark(code: str, level: int, line: str) -> Remark:
    return remark_of(code, _SEVERITIES[level], line[len(code) + 2 :])


def kinds_in(mode: Mode, fired: bytes) -> frozenset[Kind]:
    """Name the rules that `spell_findings` says have fired."""
    codes, pairs = mode.grading().codes, struct.iter_unpack("II", fired)
    return frozenset(kind_of(codes[rule], _SEVERITIES[level]) for level, rule in pairs)


#: A finding's remark, start and end.
Fault = tuple[Remark, int, int]


class Case(msgspec.Struct, gc=False):
    """The contract's `findings` come first, in the order of `report`, and then the gates'."""

    line: int
    reply: LoggedReply
    mode: Mode
    text: str
    context: Context
    report: bytes = b""
    lines: bytes = b""  # the findings as JSON Lines; if set early, `findings` is left unread
    findings: Sequence[Fault] = ()
    kinds: frozenset[Kind] = _NONE
    valid: bool = True
    mended: frozenset[str] = _NONE
    made_valid: bool = False
    unreadable: bool = False

    def result(self) -> Result:
        """Give the contract's verdict."""
        return Result(self.mode.grading(self.context.phase), self.text, self.report)

    def read_findings(self) -> None:
        """Fill `findings`. `Result.findings` takes four times as long, to add their lines."""
        result, codes = self.result(), self.mode.grading().codes
        errors, warnings = iter(result.errors), iter(result.warnings)
        self.findings = [
            (_remark(codes[rule], level, next(errors if level == _ERROR else warnings)), start, end)
            for level, rule, start, end in records_in(self.report)
            if level <= _ERROR
        ]
