"""A text as Markdown renders it, so that an edit can be fitted to its marks and then tried."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from stipule.runtime.characters import is_letter
from stipule.runtime.repair.edits import Change, Site, changed

#: An "Element" is a pair of HTML tags, with what stands between them.
EMPHASIS = {"Emphasis", "Strong", "Strikethrough", "Element"}
INLINE = EMPHASIS | {"Link", "Image", "Code", "Text", "Tag"}
TAG = re.compile(r"</?([A-Za-z][\w-]*+)[^<>]*+>")
WORDY = re.compile(r"[A-Za-z0-9]")

# Whether a list is tight, and where one list ends and the next begins, is no damage.
_UNCOUNTED = {"Text", "Paragraph", "List", "HtmlBlock", "Page"}
_NEED_CONTENT = EMPHASIS | {"Item", "Heading", "Link", "BlockQuote", "TableHead"}
_UNUSUAL = re.compile(r"[^\t\n\r -~]")
_ROUND_BULLET = re.compile(r"(?m)^([ \t>]*)•(?= )")
_FENCE_LINE = re.compile(r"(?m)^[ \t]*(?:`{3,}|~{3,})\w*(?=[ \t\r]*$)")


class Node(Struct, eq=False):
    """An element, a tag or a run of text, and where it is written."""

    kind: str
    start: int
    end: int
    parent: "Node | None" = None
    children: list["Node"] = []
    depth: int = 0

    def lineage(self) -> Iterator["Node"]:
        """Walk from the node up to the child of the page that holds it."""
        node = self
        while node.parent:
            yield node
            node = node.parent

    def lies_in(self, start: int, end: int) -> bool:
        """Tell whether all of the node is within a stretch."""
        return start <= self.start and self.end <= end

    @property
    def flow(self) -> "Node":
        """The paragraph, heading, item or cell whose text this is part of."""
        return next((node for node in self.lineage() if node.kind not in INLINE), self)


def outline_of(text: str, blocks: Sequence[Site] = (), code: Sequence[Site] = ()) -> str:
    """Restate a text in ASCII of the same length, without blocks or a fence around its prose."""
    text = _UNUSUAL.sub(_stand_in, _ROUND_BULLET.sub(r"\1-", text))
    blanks = {
        start: (start, end, " \n"[text[start - 1 : start] in "\n"] * (end - start))
        for start, end in blocks
    }
    text = changed(text, blanks.values())
    starts = [start for start, _ in code]

    def blanked(line: re.Match[str]) -> str:
        before = bisect_left(starts, line.end())
        return line[0] if before and line.end() <= code[before - 1][1] else "\n" * len(line[0])

    opening = _FENCE_LINE.match(text, len(text) - len(text.lstrip("\r\n")))
    is_wrapped = opening and blanked(opening) != opening[0] and text.count(opening[0][:3]) > 1
    return _FENCE_LINE.sub(blanked, text) if is_wrapped else text


def _stand_in(found: re.Match[str]) -> str:
    return "a" if is_letter(found[0]) else " " if found[0].isspace() else "%"


class Page:
    """The nodes of an outline."""

    def __init__(self, outline: str) -> None:
        import pyromark

        self.outline, self.nodes = outline, list[Node]()
        self._opened: dict[tuple[Node, str], list[tuple[int, Node]]] = {}
        options = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH
        events: Any = pyromark.events_with_range(outline, options=options)
        inside = Node("Page", 0, len(outline))
        for event, place in events:
            kind, detail = (event, "") if isinstance(event, str) else next(iter(event.items()))
            start, end = place["start"], place["end"]
            if kind == "Start":
                name = detail if isinstance(detail, str) else next(iter(detail))
                inside = self._add(name, start, start + len(outline[start:end].rstrip()), inside)
            elif kind == "End":
                inside = inside.parent or inside
            elif not kind.endswith("Break"):
                self._add_leaf(kind, start, end, inside)
        self._leaves = [node for node in self.nodes if not node.children and node.start < node.end]
        # A line that turns into the definition of a label is no longer shown.
        self.labels = len(pyromark.reference_definitions(outline)) if "]:" in outline else 0
        self._ends = [leaf.end for leaf in self._leaves]

    def _add(self, kind: str, start: int, end: int, parent: Node) -> Node:
        depth = parent.depth + (parent.kind in ("Item", "BlockQuote"))
        parent.children.append(node := Node(kind, start, end, parent, [], depth))
        self.nodes.append(node)
        return node

    def _add_leaf(self, kind: str, start: int, end: int, parent: Node) -> None:
        if kind == "Code":
            marks = end - start - len(self.outline[start:end].lstrip("`"))
            self._add("Text", start + marks, end - marks, self._add(kind, start, end, parent))
        elif kind.endswith("Html"):
            for tag in TAG.finditer(self.outline, start, end):
                self._add("Text", start, tag.start(), parent)
                start = self._add_tag(tag, parent).end
            self._add("Text", start, end, parent)
        else:
            reached = parent.children[-1].end if parent.children else parent.start
            is_escaped = start > reached and self.outline[start - 1] == "\\"
            self._add(kind, start - is_escaped, end, parent)

    def _add_tag(self, tag: re.Match[str], parent: Node) -> Node:
        node = self._add("Tag", *tag.span(), parent)
        opened = self._opened.setdefault((parent, tag[1].lower()), [])
        if tag[0][1] != "/":
            opened.append((len(parent.children) - 1, node))
        elif opened and tag[1].lower() not in ("td", "th"):
            at, opener = opened.pop()
            if opener.parent is parent:
                inside, parent.children[at:] = parent.children[at:], []
                element = self._add("Element", opener.start, node.end, parent)
                element.children = inside
                for child in inside:
                    child.parent = element
        return node

    def leaves_in(self, start: int, end: int) -> list[Node]:
        """List the runs of text, and the other nodes with no child, that overlap a stretch."""
        first = last = bisect_right(self._ends, start)
        while last < len(self._leaves) and self._leaves[last].start < end:
            last += 1
        return self._leaves[first:last]

    def link_around(self, start: int, end: int) -> Node | None:
        """Find the link, image or tag of whose target or attributes a stretch is part."""
        at = bisect_right(self._ends, start)
        for leaf in self._leaves[max(at - 1, 0) : at + 1]:
            for node in leaf.lineage():
                after_text = node.children[-1].end if node.children else node.start + 1
                if node.kind in ("Link", "Image", "Tag") and after_text <= start < end < node.end:
                    return node
        return None

    def is_autolink(self, node: Node, start: int, end: int) -> bool:
        """Tell whether a node is an address in angle brackets, all of which a stretch covers."""
        is_angled = node.kind == "Link" and self.outline[node.start] == "<"
        return is_angled and node.lies_in(start - 1, end + 1)

    def content_without(self, sites: Sequence[Site]) -> str:
        """Give the outline with all but its shown text blanked, and the sites too."""
        shown = [" "] * len(self.outline)
        for node in self.nodes:
            if node.kind == "Text":
                shown[node.start : node.end] = self.outline[node.start : node.end]
            elif node.kind == "Image" or self.outline.startswith("<img", node.start, node.end):
                shown[node.start] = "a"
        for start, end in sites:
            shown[start:end] = " " * (end - start)
        return "".join(shown)

    def elements(self, changes: Sequence[Change] = ()) -> Counter[tuple[str, int]]:
        """Count the elements by kind and depth, less those that some changes take whole."""
        starts = [start for start, _, _ in changes]
        return Counter(
            (node.kind, node.depth)
            for node in self.nodes
            if node.kind not in _UNCOUNTED
            and not ((at := bisect_right(starts, node.start)) and node.end <= changes[at - 1][1])
        )

    def flaws(self) -> tuple[int, int]:
        """Count the elements that are left empty, and the stars that are shown as stars."""
        empty = sum(
            sum(child.kind != "List" and child.start < child.end for child in node.children)
            <= 2 * (node.kind == "Element")
            for node in self.nodes
            if node.kind in _NEED_CONTENT
        )
        texts = (leaf for leaf in self._leaves if leaf.kind == "Text")
        return empty, sum(self.outline.count("*", leaf.start, leaf.end) for leaf in texts)

    def is_harmed_by(self, changes: Sequence[Change], new: str = "") -> bool:
        """Tell whether changes break an element, empty one, or make one that `new` lacks."""
        plain = [(start, end, _UNUSUAL.sub(_stand_in, text)) for start, end, text in changes]
        after = Page(changed(self.outline, plain))
        elements, (empty, stars), (were_empty, had_stars) = (
            after.elements(),
            after.flaws(),
            self.flaws(),
        )
        if self.elements(changes) - elements or empty > were_empty or after.labels > self.labels:
            return True
        if stars > had_stars and "*" not in new:
            return True
        is_marked_up = "\n" in new or Page(outline_of(f"a {new} a")).elements()
        return bool(elements - self.elements() and not is_marked_up)
