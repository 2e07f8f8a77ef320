"""A scan whose spans are fetched once, and the ways to search them."""

from bisect import bisect_right
from collections.abc import Callable
from typing import TypeVar

from stipule.runtime.scan import Scan, Span

T = TypeVar("T")


class _Fetched(dict[str, T]):
    def __init__(self, fetch: Callable[[str], T]) -> None:
        self._fetch = fetch

    def __missing__(self, name: str) -> T:
        found = self[name] = self._fetch(name)
        return found


class ReplyScan:
    """`spans` and `starts` are a `Scan`'s, for callers that ask for the same name many times."""

    __slots__ = ("spans", "starts", "text")

    def __init__(self, scan: Scan) -> None:
        self.text = scan.text
        self.spans = spans = _Fetched(scan.spans).__getitem__
        self.starts = _Fetched(lambda name: {span[0] for span in spans(name)}).__getitem__

    def has(self, name: str, outer: Span) -> bool:
        """Tell whether a span of a name starts in another."""
        spans = self.spans(name)
        index = bisect_right(spans, (outer.start,))
        return index < len(spans) and spans[index].start < outer.end

    def texts(self, name: str, outer: Span) -> list[str]:
        """Give the text of each span of a name that starts in another."""
        return [self.text[start:end] for start, end, _ in within(self.spans(name), outer)]


def last_from(spans: list[Span], position: int) -> Span | None:
    """Find the last span that starts at or before a position."""
    index = bisect_right(spans, (position + 1,))
    return spans[index - 1] if index else None


def within(spans: list[Span], outer: Span) -> list[Span]:
    """List the spans that start in another."""
    return spans[bisect_right(spans, (outer.start,)) : bisect_right(spans, (outer.end,))]
