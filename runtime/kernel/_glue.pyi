from collections.abc import Callable
from typing import Any, Self, TypeVar

_Span = TypeVar("_Span", bound=tuple[int, int, int])
_Result = TypeVar("_Result", bound=Verdict)
_Database = tuple[Callable[..., object] | None, object]  # its `scan`, and a scratch

# A subclass has `_new_scan()`, `_refuse(chunk)`, which raises, and `_look()`, which gives what
# `feed` returns. That is called if there are no `levels`, or once the reply has a block.
class Arrivals:
    _room: int  # for how many more characters
    _released: int
    _blocked: bool
    def __init__(self, idle: list[Any], levels: bytes | None, /) -> None: ...
    @property
    def blocked(self) -> bool: ...
    def feed(self, chunk: str) -> str: ...
    def _text(self) -> str: ...

class Scanner:
    text: str
    data: str | bytes
    def __init__(
        self,
        workspace: int,
        idle: list[Any],
        anywhere: bool,
        first: _Database,
        second: _Database,
        /,
    ) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, failure: object, _: object, __: object, /) -> None: ...
    def take(self, text: object, data: str | bytes | Arrivals, arriving: bool, /) -> None: ...
    # Attaches the usual kinds of block, and gives the data to take. Gives None for any other.
    def with_blocks(self, text: object, blocks: object, tags: list[str], /) -> bytes | None: ...
    # Runs the rules. `Result` and `records_in` read what this returns.
    def report(self, levels: bytes, edits: bool = False, /) -> bytes: ...
    # For a reply that is still arriving: how much is safe, and whether an error is certain.
    def settle(self, levels: bytes, /) -> tuple[int, bool]: ...
    def spans_of(self, kind: type[_Span], index: int, what: int, /) -> list[_Span]: ...

class Verdict:
    _grading: Any
    _text: str
    _report: bytes
    _paths: list[str]
    _findings: Any
    def __new__(cls, grading: object, text: str, report: bytes, /) -> Self: ...
    @property
    def valid(self) -> bool: ...
    @property
    def errors(self) -> list[str]: ...
    @property
    def warnings(self) -> list[str]: ...

# Checks a short text with no context but its blocks. Gives None where Python must do it.
def check_plainly(
    idle: list[Any],
    kind: type[_Result],
    grading: object,
    levels: bytes,
    tags: list[str],
    text: str,
    blocks: object,
    /,
) -> _Result | None: ...
def has_null(json: bytes, /) -> bool: ...

# Gives a line of JSON for each finding, which starts with `head`; and two 32-bit words, level and
# index, for each rule that fired. Gives None where a message is not printable ASCII.
def spell_findings(report: bytes, head: str, /) -> tuple[bytes, bytes] | None: ...
