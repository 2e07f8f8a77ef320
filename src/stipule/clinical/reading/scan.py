"""A scan whose spans are fetched once, and the ways to search and merge them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Self

from stipule.runtime.mode import Mode
from stipule.runtime.scan import Scan, Span

# Start, end, and the name under which the rules expose it.
Cue = tuple[int, int, str]


class ReplyScan(dict[str, list[Span]]):
    """A text's spans by name, for a `with` block. A mode reads it when its spans are needed."""

    __slots__ = ("_modes", "_scans", "_starts", "text")

    def __init__(self, text: str, modes: Mapping[str, Mode]) -> None:
        self.text, self._modes = text, modes
        self._scans: dict[Mode, Scan] = {}
        self._starts: dict[str, set[int]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, value: object, trace: object) -> None:
        for scan in self._scans.values():
            scan.__exit__(failure, value, trace)

    def __missing__(self, name: str) -> list[Span]:
        mode = self._modes[name]
        spans = self[name] = (self._scans.get(mode) or self.by(mode)).spans(name)
        return spans

    def by(self, mode: Mode) -> Scan:
        """Give the text as one mode has read it."""
        if mode not in self._scans:
            self._scans[mode] = mode.scan(self.text)
        return self._scans[mode]

    def spellings(self, name: str) -> Iterable[str]:
        """Give each text that a name has, once."""
        text = self.text
        return {text[start:end]: None for start, end, _ in self[name]}

    def starts(self, name: str) -> set[int]:
        """Give the places where the spans of a name start."""
        if name not in self._starts:
            self._starts[name] = {span[0] for span in self[name]}
        return self._starts[name]

    def has(self, name: str, outer: Span) -> bool:
        """Tell whether a span of a name starts in another."""
        spans = self[name]
        index = bisect_right(spans, (outer.start,))
        return index < len(spans) and spans[index].start < outer.end

    def texts(self, name: str, outer: Span) -> list[str]:
        """Give the text of each span of a name that starts in another."""
        return [self.text[start:end] for start, end, _ in within(self[name], outer)]

    def cues(self, names: Sequence[str]) -> list[Cue]:
        """Merge spans so that none overlap: the leftmost wins, the longest, then the first name."""
        found = [(s, -end, rank) for rank, n in enumerate(names) for s, end, _ in self[n]]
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
