"""One reply on its way through a batch's stages."""

from collections.abc import Sequence
from functools import cache
from json.encoder import encode_basestring_ascii as quoted
from typing import Any

import msgspec

from stipule.audit.replies import LoggedReply
from stipule.runtime.context import Context
from stipule.runtime.mode import Mode
from stipule.runtime.result import Result

_NONE: frozenset[Any] = frozenset()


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
    findings: Sequence[Fault] = ()
    kinds: frozenset[Kind] = _NONE
    valid: bool = True
    mended: frozenset[str] = _NONE
    made_valid: bool = False
    unreadable: bool = False

    def result(self) -> Result:
        """Give the contract's verdict."""
        return Result(self.mode.grading(self.context.phase), self.text, self.report)
