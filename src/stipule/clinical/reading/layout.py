"""The structure of a reply: which heading, lead-in, parent item or column stands over a place."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from stipule.clinical.reading.scan import ReplyScan, last_from, within
from stipule.runtime.repair.edits import Edit, apply_edits
from stipule.runtime.scan import Span

# A bold line ranks below every `#` heading.
_BOLD_LEVEL = 7
_JOINED_LETTERS = 3
_DEEPEST_INDENT = 40


def smoothed(scan: ReplyScan) -> str:
    """Rewrite a reply so that code reads as prose, and each line of a form as its own passage."""
    if not scan["layout_mark"]:
        return scan.text
    dropped = scan["code_marks"] + scan["struck"]
    changes = [(start, end, " ") for start, end, _ in dropped]
    rows = scan["loose_row"]
    for start, end, _ in scan["new_line"]:
        if not ((row := last_from(rows, end)) and end <= row.end):
            changes.append((start, start, "\n"))
    for start, _, _ in scan["joined_dose"]:
        at = start + _JOINED_LETTERS
        changes.append((at, at + (scan.text[at] == "_"), " "))
    for start, end, _ in rows:
        line = scan.text[start:end]
        bar = start + line.find("|")
        opens_with_bar = not any(map(str.isalpha, scan.text[start:bar])) and line.endswith("|")
        changes.append((start, bar, "") if opens_with_bar else (start, start, "|"))
    if not changes:
        return scan.text
    edits: list[Edit] = []
    for start, end, after in sorted(changes):
        if not edits or edits[-1].end <= start:
            edits.append(Edit(start, end, "", "", after))
    return apply_edits(scan.text, edits)


class Place(NamedTuple):
    """A passage. `titles` are the headings, lead-in and parent items over it, the nearest first.

    It is `listed` if it is an item, a row, or a bare line under a title.
    """

    span: Span
    kind: str
    titles: tuple[Span, ...]
    listed: bool
    header: Span | None = None


class Outline:
    """The places of one reply."""

    def __init__(self, scan: ReplyScan) -> None:
        self._scan, self._text = scan, scan.text
        self._cells: dict[Span, list[Span]] = {}

    @cached_property
    def _places(self) -> dict[Span, Place]:
        return {place.span: place for place in _places(self._scan)}

    @cached_property
    def _titles(self) -> set[Span]:
        return {title for place in self._places.values() for title in place.titles}

    def is_title(self, sentence: Span) -> bool:
        """Tell whether a sentence is the lead-in or the parent item of any place."""
        return sentence in self._titles

    def place(self, position: int) -> Place:
        """Find the passage at a position."""
        passages = self._scan["passage"]
        return self._places[last_from(passages, position) or passages[0]]

    def titles(self, position: int) -> tuple[Span, ...]:
        """List the titles over a position, with the header of its column first."""
        column = self.column(position)
        titles = self.place(position).titles
        return (column, *titles) if column else titles

    def column(self, position: int) -> Span | None:
        """Find the header cell over a position in a table."""
        if not self._scan["row"] or (place := self.place(position)).header is None:
            return None
        own, headers = self.cells(place.span), self.cells(place.header)
        index = len(within(own, Span(0, position + 1, 0))) - 1
        return headers[index] if 0 <= index < len(headers) else None

    def cells(self, row: Span) -> list[Span]:
        """Cut a row at its bars."""
        if row not in self._cells:
            cells, start = [], row.start + 1
            for cell in self._text[start : row.end].split("|"):
                cells.append(Span(start, start + len(cell), 0))
                start += len(cell) + 1
            self._cells[row] = cells
        return self._cells[row]


def _indent(text: str, position: int) -> int:
    """Count the spaces before a passage, after any marks of a quotation."""
    margin = text[max(position - _DEEPEST_INDENT, 0) : position].rpartition("\n")[2]
    margin = margin.rpartition("> ")[2]
    return 0 if margin.strip() else len(margin)


def _level(text: str, heading: Span) -> int:
    marks = text[heading.start : heading.start + _BOLD_LEVEL]
    return len(marks) - len(marks.lstrip("#")) or _BOLD_LEVEL


def _places(scan: ReplyScan) -> Iterator[Place]:
    text = scan.text
    kinds = {start: kind for kind in ("bullet", "heading", "row") for start in scan.starts(kind)}
    # The titles that are open, the nearest first. Headings have their level, parents their indent.
    headings: list[tuple[int, Span]] = []
    parents: list[tuple[int, Span]] = []
    lead_ins: tuple[Span, ...] = ()
    header, previous, under_title, under_bare_line = None, "", False, False
    for passage in scan["passage"]:
        kind, own = kinds.get(passage.start, "text"), within(scan["sentence"], passage)
        introduces = bool(own) and own[-1].start in scan.starts("lead_in")
        opens = text[passage.start : passage.end].rstrip("*_ ").endswith(":")
        indent = _indent(text, passage.start)
        # Lines with no full stop go on as a list does; so does the first, whatever it has.
        bare = kind == "text" and not opens and (under_title or (under_bare_line and introduces))
        parents = [entry for entry in parents if entry[0] < indent and kind != "heading"]
        if kind == "heading":
            headings = [entry for entry in headings if entry[0] < _level(text, passage)]
        # A lead-in covers one list, or one table.
        ends_a_list = kind in ("heading", "text") or (previous, kind) == ("bullet", "row")
        if ends_a_list and not (bare or parents):
            lead_ins = ()
        titles = (*(span for _, span in parents), *lead_ins, *(span for _, span in headings))
        header = header if kind == "row" else None
        yield Place(passage, kind, titles, bare or kind in ("bullet", "row"), header)
        previous, under_title, under_bare_line = kind, kind == "heading", bare and introduces
        if kind == "row":
            header = header or passage
        elif kind == "heading":
            headings.insert(0, (_level(text, passage), passage))
        elif kind == "bullet" and own:
            parents.insert(0, (indent, own[-1] if opens else own[0]))
        elif introduces and not parents:
            lead_ins, under_title = (own[-1], *lead_ins[-1:]), opens
