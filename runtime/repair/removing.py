"""Remove a site, with the marks and elements that it would leave empty."""

import re
from itertools import groupby

from stipule.runtime.repair.covering import is_about_markup, marks_between
from stipule.runtime.repair.edits import Change, Site, changed
from stipule.runtime.repair.page import INLINE, WORDY, Node
from stipule.runtime.repair.prose import Prose
from stipule.runtime.repair.spacing import (
    line_break_of,
    line_start,
    removal,
    space_after,
    space_before,
)

_LOWER_CASE_WORD = re.compile(r"[a-z]+\b")
_LABEL = re.compile(r" *\[[^\[\]]+\]: *")
_REST_OF_LINE = re.compile(r"[ \t]*(?:\r\n?|\n|\Z)")
_BLANK_LINES = re.compile(r"(?:[ \t>]*(?:\r\n?|\n))*")
_NOTHING_BUT_MARKS = re.compile(r"[\s>#*_~|\[+•-]*(?:\d+[.)]\s[\s*_~\[]*)?")


def remove(prose: Prose, sites: list[Site]) -> list[Change]:
    """Remove each site that can go without harm."""
    if prose.is_plain(sites):
        return [_without_words(prose.text, start, end) for start, end in sites]
    return _Remover(prose, sites).changes()


def _without_words(text: str, start: int, end: int) -> Change:
    """Cut words, and leave neither a stranded comma nor a sentence without its capital."""
    if start and text[start - 1] + text[end : end + 1] in ("()", '""', "“”"):
        start, end = start - 1, end + 1
    matched, left, following = text[start:end], space_before(text, start), text[end : end + 1]
    before = text[line_start(text, start) : start]
    opens = before.rstrip(' *_"').endswith((".", "!", "?")) or _NOTHING_BUT_MARKS.fullmatch(before)
    after_comma = text[left - 1 : left] == ","
    if following and following in ".!?,;:" and (opens or after_comma):
        if after_comma and following != ",":
            return left - 1, end, ""
        end += 1
    start, end, joiner = removal(text, start, end)
    word = _LOWER_CASE_WORD.match(text, end)
    if word and opens and matched.lstrip("*_~[")[:1].isupper():
        return start, end + 1, joiner + word[0][0].upper()
    return start, end, joiner


def _without_lines(text: str, start: int, end: int, is_part: bool) -> Change | None:
    """Cut whole lines and one of the gaps beside them. A part of a list or table leaves no gap."""
    first, rest = line_start(text, start), _REST_OF_LINE.match(text, end)
    if text[first:start].strip(" \t>") or not rest:
        return None
    blank = _BLANK_LINES.match(text, rest.end())
    after = blank.end() if blank else rest.end()
    if after == len(text):
        return space_before(text, len(text[:first].rstrip("> \t\r\n"))), end, ""
    if not first or not text[line_start(text, first - 1) : first].strip("> \t\r\n"):
        return first, after, ""
    is_parted = is_part or after > rest.end()
    return first, rest.end(), "" if is_parted else text[first:start].rstrip() + line_break_of(text)


class _Remover:
    def __init__(self, prose: Prose, sites: list[Site]) -> None:
        self._prose, self._page, self._text, self._sites = prose, prose.page, prose.text, sites
        self._links = {site: prose.page.link_around(*site) for site in sites}
        images = [(n.start, n.end) for n in self._links.values() if n and n.kind != "Link"]
        self._left = prose.page.content_without([*sites, *set(images)])
        self._elements: list[Node] = []
        self._emptied: dict[Node, bool] = {}

    def changes(self) -> list[Change]:
        meant, cuts = [], []
        for start, end in self._sites:
            if link := self._links[start, end]:
                cuts += self._unlink(link, start, end)
            elif is_about_markup(self._text, start, end) and not self._shows(start, end):
                meant.append(removal(self._text, start, end))
            else:
                cuts += self._cut(start, end)
        edits = [[cut] for cut in cuts]
        # Only a blank line lets a list start at 2.
        gap = line_break_of(self._text)
        edits += [[cut, (cut[0], cut[1], gap)] for cut in self._cut_elements()]
        return sorted(meant + self._prose.harmless(edits))

    def _shows(self, start: int, end: int) -> bool:
        kinds = {leaf.kind for leaf in self._page.leaves_in(start, end)}
        return bool(kinds & {"Text", "Image"}) or self._text.startswith("<img", start)

    def _is_emptied(self, node: Node) -> bool:
        if node not in self._emptied:
            self._emptied[node] = not WORDY.search(self._left, node.start, node.end)
        return self._emptied[node]

    def _unlink(self, link: Node, start: int, end: int) -> list[Change]:
        """Without its target a link is its text, and an image is nothing."""
        text, lead = self._text, self._text[start - 1]
        if lead not in "(<\"'= ":
            return [(start, end, "")]
        if link.kind == "Link" and not self._is_emptied(link):
            return [(link.start, link.end, text[link.children[0].start : link.children[-1].end])]
        pair = link.parent
        if link.kind == "Tag" and pair and pair.start == link.start and pair.kind == "Element":
            link = pair
            if not self._is_emptied(pair):
                return [
                    (pair.start, pair.end, text[pair.children[0].end : pair.children[-1].start])
                ]
        return self._cut(link.start, link.end)

    def _cut(self, start: int, end: int) -> list[Change]:
        """Cut a site's share of each paragraph, item or cell, as one change."""
        cuts: list[Change] = []
        leaves = self._page.leaves_in(start, end)
        for flow, group in groupby(leaves, lambda leaf: leaf.flow):
            inside = list(group)
            emptied = [node for node in flow.lineage() if self._is_emptied(node)]
            if emptied and emptied[-1].kind == "TableHead":
                return []
            if emptied and emptied[-1].kind != "TableCell":
                self._elements.append(emptied[-1])
            elif emptied and not self._is_between_bars(flow):
                return []
            else:
                cuts.append(self._cut_inline(inside[0], inside[-1], start, end))
        label = _LABEL.fullmatch(self._text, line_start(self._text, start), start)
        if not leaves and label:
            self._elements.append(Node("Item", label.start(), end))
        elif not leaves:
            return [removal(self._text, start, end)]
        return (
            [(cuts[0][0], cuts[-1][1], changed(self._text, cuts, cuts[0][0], cuts[-1][1]))]
            if cuts
            else []
        )

    def _is_between_bars(self, cell: Node) -> bool:
        return self._text[cell.start - 1 : cell.start] == "|"

    def _outermost(self, leaf: Node, start: int, end: int) -> Site:
        """Give a leaf's share of a site, or the inline element around it that goes as well."""
        around = [
            node
            for node in leaf.lineage()
            if node.kind in INLINE and node.kind != "Text"
            if node.lies_in(start, end) or self._is_emptied(node)
        ]
        return (
            (around[-1].start, around[-1].end)
            if around
            else (max(leaf.start, start), min(leaf.end, end))
        )

    def _cut_inline(self, first: Node, last: Node, start: int, end: int) -> Change:
        text = self._text
        start, end = self._outermost(first, start, end)[0], self._outermost(last, start, end)[1]
        start, end = space_after(text, start), space_before(text, end)
        closers, openers = "", list[str]()
        for place, opens in marks_between(self._page, first, last, (start, end)):
            mark = text[place]
            if opens and not mark.lower().startswith(("<br", "<img")):
                openers.append(mark)
            elif not opens and openers and mark.startswith("</"):
                openers.pop()
            elif not opens:
                closers += mark
        if start >= end or not (closers or openers):
            return _without_words(text, start, end) if start < end else (start, start, "")
        gap = " " * bool(closers and openers)
        start = space_before(text, start) if closers else start
        return start, space_after(text, end) if openers else end, closers + gap + "".join(openers)

    def _cut_elements(self) -> list[Change]:
        """Cut the emptied items, headings and rows. Those that follow one another go as one."""
        runs: list[tuple[int, int, bool]] = []
        for node in sorted(self._elements, key=lambda node: node.start):
            start = space_after(self._text, node.start)
            is_part = node.kind in ("Item", "TableRow") or (node.kind == "List" and node.depth > 0)
            if runs and not self._text[runs[-1][1] : start].strip("> \t\r\n"):
                start, reached, was_part = runs.pop()
                runs.append((start, max(reached, node.end), is_part and was_part))
            else:
                runs.append((start, node.end, is_part))
        return [cut for run in runs if (cut := _without_lines(self._text, *run))]
