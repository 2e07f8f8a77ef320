"""Turn fact ids into numbered citations, and list their sources from the caller's table."""

import re

from stipule.runtime.characters import plain
from stipule.runtime.context import References, cited_source
from stipule.runtime.repair.blocks import visible_end
from stipule.runtime.repair.edits import Change
from stipule.runtime.repair.spacing import line_break_of
from stipule.runtime.scan import Scan, Span

_NUMBER = re.compile(r"[0-9]+")
_LABEL = re.compile(r"([-*+•]\s+)?(?:\*\*)?(\[\^?)?([0-9]+)(\]:?|[.)])")
_ID = re.compile(r"\[([^\[\]]+)\]")
_TAG_START = re.compile(r"<(?=[A-Za-z/!])")
_MOST_DIGITS = 3  # a longer number would not read as a list marker


def number_citations(
    scan: Scan, sites: list[tuple[int, int]], references: References, section: int, title: str
) -> list[Change]:
    """Number the ids by first use, after every number in use. `section` is the list's node."""
    text = scan.text
    listing = scan.select(section)[-1:]
    entries = [
        entry
        for entry in (scan.unit("entry") if listing else [])
        if listing[0].start <= entry.start < listing[0].end
    ]
    labels = [found for e in entries if (found := _LABEL.match(plain(text[e.start : e.end])))]
    cited = " ".join(text[span.start : span.end] for span in scan.unit("numbered_citation"))
    in_use = [*_NUMBER.findall(plain(cited)), *(label[3] for label in labels)]
    if any(len(number) > _MOST_DIGITS for number in in_use):
        return []
    first = max(map(int, in_use), default=0) + 1

    listed = {name: int(label[3]) for label in labels for name in _ID.findall(label.string)}
    numbers: dict[str, int] = {}
    changes = []
    for start, end in sites:
        if (fact_id := plain(text[start:end])) in references:
            number = listed.get(fact_id) or numbers.setdefault(fact_id, first + len(numbers))
            changes.append((start, end, str(number)))
    if not numbers:
        return changes

    lead, close = (
        ((labels[-1][1] or "") + (labels[-1][2] or ""), labels[-1][4]) if labels else ("", ".")
    )
    lines = [f"{lead}{n}{close} {_source(references, fact_id)}" for fact_id, n in numbers.items()]
    end = (
        _entry_end(scan, entries[-1])
        if entries
        else listing[0].end
        if listing
        else visible_end(scan)
    )
    lines = ["", *lines] if listing else ["", "", f"{title}:", *lines]
    return [*changes, (end, end, line_break_of(scan.text).join(lines))]


def _source(references: References, fact_id: str) -> str:
    title, url = cited_source(references, fact_id)
    return _TAG_START.sub("&lt;", f"{title} ({url})" if title and url else title or url)


def _entry_end(scan: Scan, entry: Span) -> int:
    """Find where the last entry ends, with any bullets below it."""
    bullets = (b.end for b in scan.unit("bullet") if b.start > entry.start)
    paragraph = next(p for p in scan.unit("paragraph") if p.end >= entry.end)
    return max([entry.end, *(end for end in bullets if end <= paragraph.end)])
