"""Check a reply while it arrives, and release what can no longer break a rule."""

from typing import NamedTuple, NoReturn

from msgspec.structs import replace

from stipule.runtime.context import Context, ToolCalls
from stipule.runtime.errors import InputError, too_long, wrong_type
from stipule.runtime.kernel._glue import Arrivals
from stipule.runtime.mode import Mode
from stipule.runtime.repair.blocks import split_blocks
from stipule.runtime.result import Result
from stipule.runtime.scan import Scan, Span


class _Closed(NamedTuple):
    text: str
    result: Result


class Closed(_Closed):
    """The rest of a valid reply, or nothing, and the verdict on the whole."""

    #: The calls that were passed, if they may be made. It is no part of the tuple.
    tool_calls: ToolCalls = ()


class Stream(Arrivals):
    """One reply on its way to a reader. `feed` each chunk, and show only what comes back."""

    def __init__(self, mode: Mode, context: Context) -> None:
        self._mode, self._context, self._grading = mode, context, mode.grading(context.phase)
        mode.check_context(context)
        is_plain = type(self) is Stream and context.references is None and not mode.spec.givens
        super().__init__(mode.idle, self._grading.levels if is_plain else None)
        self._new_scan = mode.new_scan
        self._closed: Closed | None = None

    def _refuse(self, chunk: object) -> NoReturn:
        if not isinstance(chunk, str):
            raise wrong_type("chunk", "a string", chunk)
        if self._closed:
            raise InputError("the stream is closed")
        self._blocked = True
        raise too_long()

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
            rest = self._release(text, scan, len(text), self._joiner(scan, context))
        self._closed, self._room = Closed(rest, result), -1
        self._closed.tool_calls = [] if self._blocked else list(context.tool_calls or ())
        return self._closed

    def _look(self) -> str:
        with self._mode.scan(self, self._context, arriving=True) as scan:
            settled, self._blocked = scan.settle(self._grading.levels)
            return self._release(self._text(), scan, settled) if settled > self._released else ""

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

    def _release(self, text: str, scan: Scan, end: int, joiner: str | None = None) -> str:
        """Give the text up to `end`. Without a `joiner`, stop at a block inside a word."""
        pieces = []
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
