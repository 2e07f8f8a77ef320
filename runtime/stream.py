"""Check a reply while it arrives, and release what can no longer break a rule."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from stipule.runtime.context import MAX_TEXT_BYTES, Context, ToolCalls
from stipule.runtime.errors import InputError, wrong_type
from stipule.runtime.mode import Mode
from stipule.runtime.repair.blocks import split_blocks
from stipule.runtime.result import Result
from stipule.runtime.scan import Scan, Span

# Every look reads the whole reply so far, so that context is exact. Each character pays for this
# many to be read, which keeps the total linear: looks just grow rarer as the reply grows long.
_READS_PER_CHARACTER = 256
_LONG_REPLY = 1 << 14
_READS_IN_A_LONG_REPLY = 16
_MAY_SETTLE = re.compile(r"[\s\x80-\U0010ffff]")


class _Closed(NamedTuple):
    text: str
    result: Result


class Closed(_Closed):
    """The rest of a valid reply, or nothing, and the verdict on the whole."""

    #: The calls that were passed, if they may be made. It is no part of the tuple.
    tool_calls: ToolCalls = ()


class Stream:
    """One reply on its way to a reader. `feed` each chunk, and show only what comes back."""

    def __init__(self, mode: Mode, context: Context) -> None:
        self._mode, self._context, self._grading = mode, context, mode.grading(context.phase)
        mode.check_context(context)
        self._chunks: list[str] = []
        self._length = self._released = self._credit = 0
        self._worth_a_look = self._blocked = False
        self._closed: Closed | None = None

    @property
    def blocked(self) -> bool:
        """Whether the reply is certain to break its contract. Nothing more is then released."""
        return self._blocked

    def feed(self, chunk: str) -> str:
        """Take the next chunk, and return the text that has become safe to show."""
        if not isinstance(chunk, str):
            raise wrong_type("chunk", "a string", chunk)
        if self._closed:
            raise InputError("the stream is closed")
        if self._length + len(chunk) > MAX_TEXT_BYTES:
            self._blocked = True
            raise InputError(f"the reply is over the limit of {MAX_TEXT_BYTES >> 20} MB")
        self._chunks.append(chunk)
        self._length += len(chunk)
        self._credit += len(chunk) * (
            _READS_PER_CHARACTER if self._length < _LONG_REPLY else _READS_IN_A_LONG_REPLY
        )
        self._worth_a_look = self._worth_a_look or bool(_MAY_SETTLE.search(chunk))
        if self._blocked or not self._worth_a_look or self._credit < self._length:
            return ""
        self._credit = 0
        self._worth_a_look = False
        return self._look(self._text())

    def close(
        self, finish_reason: str | None = None, tool_calls: ToolCalls | None = None
    ) -> Closed:
        """End the reply. The result is that of `check` on the whole."""
        if self._closed:
            return self._closed._replace(text="")
        context = replace(self._context, finish_reason=finish_reason, tool_calls=tool_calls)
        text, context = self._whole(context)
        with self._mode.scan(text, context) as scan:
            result = Result(self._grading, text, scan.report(self._grading.levels))
            self._blocked = self._blocked or not result.valid
            rest = self._release(scan, len(text), self._joiner(scan, context))
        self._closed = Closed(rest, result)
        self._closed.tool_calls = [] if self._blocked else list(context.tool_calls or ())
        return self._closed

    def _text(self) -> str:
        self._chunks = ["".join(self._chunks)]
        return self._chunks[0]

    def _look(self, text: str) -> str:
        with self._mode.scan(text, self._context, arriving=True) as scan:
            settled, self._blocked = scan.settle(self._grading.levels)
            return self._release(scan, settled, None)

    def _whole(self, context: Context) -> tuple[str, Context]:
        """Give the reply to judge, with its tool calls."""
        return self._text(), context

    def _joiner(self, scan: Scan, context: Context) -> str:
        """Say what stands for a block inside a word: a space, if the halves would break a rule."""
        text, blocks = scan.text, scan.unit("block")
        if self._blocked or not any(_splits_a_word(text, block) for block in blocks):
            return ""
        edges = [0, *(edge for block in blocks for edge in block[:2]), len(text)]
        pieces = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
        joined, parted = (self._mode.check(gap.join(pieces), context) for gap in ("", " "))
        harmless = (
            joined.errors == parted.errors
            and not split_blocks(self._mode, "".join(pieces)).contents
        )
        return "" if harmless else " "

    def _release(self, scan: Scan, end: int, joiner: str | None) -> str:
        """Give the text up to `end`. Without a `joiner`, stop at a block inside a word."""
        text, pieces = scan.text, []
        if not self._blocked and end > self._released:
            for block in scan.unit("block"):
                if self._released < block.end and block.start < end:
                    inside = _splits_a_word(text, block)
                    if inside and joiner is None:
                        end = block.start
                        break
                    pieces.append(text[self._released : block.start] + (joiner or "") * inside)
                    self._released = block.end
            pieces.append(text[self._released : end])
            self._released = max(self._released, end)
        return "".join(pieces)


def _splits_a_word(text: str, block: Span) -> bool:
    edges = text[max(block.start - 1, 0) : block.start] + text[block.end : block.end + 1]
    return len(edges) == 2 and not any(map(str.isspace, edges))
