"""A scan whose spans are fetched once, and the ways to search and merge them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence

from stipule.runtime.scan import Scan, Span

# Start, end, and the name under which the rules expose it.
Cue = tuple[int, int, str]


class ReplyScan:
    """`spans` and `starts` are a `Scan`'s, for callers that ask for the same name many times."""

    def __init__(self, scan: Scan) -> None:
        self.text, self._scan = scan.text, scan
        self._spans: dict[str, list[Span]] = {}
        self._starts: dict[str, set[int]] = {}

    def spans(self, name: str) -> list[Span]:
        """List the spans of a name, from left to right."""
        if name not in self._spans:
            self._spans[name] = self._scan.spans(name)
        return self._spans[name]

    def starts(self, name: str) -> set[int]:
        """Give the places where the spans of a name start."""
        if name not in self._starts:
            self._starts[name] = {span[0] for span in self.spans(name)}
        return self._starts[name]

    def has(self, name: str, outer: Span) -> bool:
        """Tell whether a span of a name starts in another."""
        spans = self.spans(name)
        index = bisect_right(spans, (outer.start,))
        return index < len(spans) and spans[index].start < outer.end

    def texts(self, name: str, outer: Span) -> list[str]:
        """Give the text of each span of a name that starts in another."""
        return [self.text[start:end] for start, end, _ in within(self.spans(name), outer)]

    def cues(self, names: Sequence[str]) -> list[Cue]:
        """Merge spans so that none overlap: the leftmost wins, the longest, then the first name."""
        found = [(s, -end, rank) for rank, n in enumerate(names) for s, end, _ in self.spans(n)]
        cues, reached = [], 0
        for start, negative_end, rank in sorted(found):
            if start >= reached:
                reached = -negative_end
                cues.append((start, reached, names[rank]))
        return cues


def by_sentence(cues: list[Cue], sentences: Iterable[Span]) -> Iterator[tuple[Span, list[Cue]]]:
    """Pair each sentence with its cues."""
    for sentence in sentences:
        first, after = bisect_left(cues, (sentence.start,)), bisect_left(cues, (sentence.end + 1,))
        yield sentence, cues[first:after]


def last_from(spans: list[Span], position: int) -> Span | None:
    """Find the last span that starts at or before a position."""
    index = bisect_right(spans, (position + 1,))
    return spans[index - 1] if index else None


def within(spans: list[Span], outer: Span) -> list[Span]:
    """List the spans that start in another."""
    return spans[bisect_right(spans, (outer.start,)) : bisect_right(spans, (outer.end,))]
