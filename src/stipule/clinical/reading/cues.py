"""Merge the spans of several names into one stream, sentence by sentence."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

from stipule.clinical.reading.scan import ReplyScan
from stipule.runtime.scan import Span

# Start, end, and the name under which the rules expose it.
Cue = tuple[int, int, str]


def merged_cues(scan: ReplyScan, names: Sequence[str]) -> list[Cue]:
    """List cues that don't overlap: the leftmost, then the longest, then the first in `names`."""
    found = [
        (start, -end, rank) for rank, name in enumerate(names) for start, end, _ in scan.spans(name)
    ]
    found.sort()
    cues, reached = [], 0
    for start, negative_end, rank in found:
        if start >= reached:
            reached = -negative_end
            cues.append((start, reached, names[rank]))
    return cues


def by_sentence(cues: list[Cue], sentences: Iterable[Span]) -> Iterator[tuple[Span, list[Cue]]]:
    """Pair each sentence with its cues."""
    for sentence in sentences:
        first, after = bisect_left(cues, (sentence.start,)), bisect_left(cues, (sentence.end + 1,))
        yield sentence, cues[first:after]
