"""Put a mask or a replacement over a site, around the marks that must stay."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby, takewhile
from urllib.parse import quote

from stipule.runtime.characters import MASK, covered
from stipule.runtime.repair.edits import Change, Site, changed
from stipule.runtime.repair.page import EMPHASIS, INLINE, Node, Page
from stipule.runtime.repair.prose import Options, Prose
from stipule.runtime.repair.spacing import line_break_of, space_after, space_before

_WORD_START = re.compile(r"(?<!\S)\w")
_MARK = re.compile(r"[\\`*_\[\]<>|~#+-]")
_SHOWN_LETTER = re.compile(r"<[^<>]*>|\]\([^()]*\)|&#?\w+;|([^\W_])")
_TARGET_END = re.compile(r"[\"'>]")


def keep_capitals(before: str, after: str) -> str:
    """Give a replacement the capitals of what it replaces: none, one, one a word, or all."""
    letters = [character for character in before if character.isalpha()]
    if not letters or not letters[0].isupper():
        return after
    if len(letters) > 1 and before.isupper():
        return after.upper()
    titled = len(before.split()) > 1 and before.istitle()
    return _WORD_START.sub(lambda start: start[0].upper(), after, count=0 if titled else 1)


def replace(prose: Prose, sites: list[Site], new: str) -> list[Change]:
    """Replace each site, with its capitals."""
    new = new.replace("\n", line_break_of(prose.text))
    return _cover(prose, sites, new, lambda old: keep_capitals(old, new), is_mask=False)


def mask(prose: Prose, sites: list[Site], new: str | None, kept: int) -> list[Change]:
    """Cover each site with a text, or else with a sign for each character."""
    if kept:
        sites = [_before_its_last(prose.text, site, kept) for site in sites]
    if new is None:
        return _cover(prose, sites, MASK, covered, is_mask=True)
    return _cover(prose, sites, new, lambda _: new, is_mask=True)


def _before_its_last(text: str, site: Site, kept: int) -> Site:
    """Leave out a site's last letters and digits, unless it has no others."""
    ends = [found.end() for found in _SHOWN_LETTER.finditer(text, *site) if found[1]]
    return (site[0], ends[-kept - 1]) if len(ends) > kept else site


def is_about_markup(text: str, start: int, end: int) -> bool:
    """Tell whether a rule went for marks or tags themselves, and so means to change the page."""
    return text[start] + text[end - 1] == "<>" or not any(map(str.isalnum, text[start:end]))


def marks_between(page: Page, first: Node, last: Node, site: Site) -> list[tuple[slice, bool]]:
    """List the marks in a site whose partners may lie outside it, and whether each one opens."""
    (start, end), marks = site, []
    for node in first.lineage():
        if _has_marks(node) and node.start < start and node.end <= end:
            marks.append((node.children[-1].end, node.end, False))
    for node in last.lineage():
        if _has_marks(node) and start <= node.start and end < node.end:
            marks.append((node.start, node.children[0].start, True))
    for tag in page.leaves_in(start, end):
        if tag.kind == "Tag":
            marks.append((tag.start, tag.end, page.outline[tag.start + 1] != "/"))
    return [(slice(start, end), opens) for start, end, opens in sorted(marks)]


def _has_marks(node: Node) -> bool:
    return node.kind in INLINE and node.kind != "Element" and bool(node.children)


def _cover(
    prose: Prose, sites: list[Site], new: str, fitted: Callable[[str], str], is_mask: bool
) -> list[Change]:
    text = prose.text
    if prose.is_plain(sites, new) or (prose.may_be_data and not prose.page.elements()):
        return [(start, end, fitted(text[start:end])) for start, end in sites]
    meant, edits = [], []
    for start, end in sites:
        if is_about_markup(text, start, end):
            meant.append((start, end, fitted(text[start:end])))
        elif options := _options(prose, (start, end), fitted, new == MASK, is_mask):
            edits.append(options)
    return sorted(meant + prose.harmless(edits, new))


def _options(
    prose: Prose, site: Site, fitted: Callable[[str], str], by_character: bool, is_mask: bool
) -> Options:
    text, (start, end) = prose.text, site
    if link := prose.page.link_around(start, start + 1):
        closer = _TARGET_END.search(text, start, min(end, link.end))
        end = min(closer.start() if closer else end, link.end - 1)
    pieces = list(_pieces(prose.page, site, by_character))
    if link or not pieces:
        new = fitted(text[start:end])
        return [(start, end, new), (start, end, quote(new))]
    start, end = pieces[0].start, pieces[-1].end
    one_by_one = [
        (piece.start, piece.end, fitted(text[piece.start : piece.end])) for piece in pieces
    ]
    ways = [one_by_one] if is_mask else []
    flows = [list(group) for _, group in groupby(pieces, lambda piece: piece.flow)]
    if not by_character and (is_mask or len(flows) == 1):

        def escaped(old: str) -> str:
            return _MARK.sub(r"\\\g<0>", fitted(old))

        ways[:0] = [[_joined(prose, flow, way) for flow in flows] for way in (fitted, escaped)]
    options = [(start, end, changed(text, way, start, end)) for way in ways]
    bare = [n for n in pieces[0].lineage() if n.kind in EMPHASIS and n.lies_in(start - 2, end + 2)]
    options += [(node.start, node.end, fitted(text[start:end])) for node in bare if node.end > end]
    return options if len(flows) == 1 or is_mask else [(*site, fitted(text[slice(*site)]))]


def _pieces(page: Page, site: Site, keeps_emphasis: bool) -> Iterator[Node]:
    """Give the text that a site covers, and the links and code that it covers whole."""
    (start, end), reached = site, 0
    for leaf in page.leaves_in(start, end):
        whole = [
            node
            for node in leaf.lineage()
            if (node.kind in INLINE or node.kind == "CodeBlock")
            and node.kind not in ("Text", "Tag")
            and not (keeps_emphasis and node.kind in EMPHASIS)
            # The angle brackets of an address are nothing without it.
            and (node.lies_in(start, end) or page.is_autolink(node, start, end))
        ]
        if whole and whole[-1].start >= reached:
            reached = whole[-1].end
            yield Node("Text", whole[-1].start, reached, whole[-1].parent)
        elif not whole and leaf.kind == "Text":
            first = space_after(page.outline, max(leaf.start, start))
            last = space_before(page.outline, min(leaf.end, end))
            if first < last:
                yield Node("Text", first, last, leaf.parent)


def _joined(prose: Prose, pieces: list[Node], fitted: Callable[[str], str]) -> Change:
    """Write one text for several pieces: after the marks that open, and before the others."""
    text, start, end = prose.text, pieces[0].start, pieces[-1].end
    marks = marks_between(prose.page, pieces[0], pieces[-1], (start, end))
    opening = len(list(takewhile(lambda mark: mark[1], marks)))
    written = [text[place] for place, _ in marks]
    shown = " ".join(text[piece.start : piece.end] for piece in pieces)
    return start, end, "".join([*written[:opening], fitted(shown), *written[opening:]])
