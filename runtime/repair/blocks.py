"""Split a reply's tagged blocks from the text that a person sees."""

import json
import re
from typing import Any, NamedTuple

from stipule.runtime.characters import plain
from stipule.runtime.context import LAYOUT_ONLY
from stipule.runtime.mode import Mode
from stipule.runtime.repair.edits import changed
from stipule.runtime.repair.spacing import removal, space_before
from stipule.runtime.scan import Scan, Span

_FENCED = re.compile(r"```[A-Za-z]*+(.*)```", re.DOTALL)


class Split(NamedTuple):
    """The visible text and each tag's last content. `exact` says that nothing else was lost."""

    text: str
    contents: dict[str, str]
    exact: bool

    def blocks(self) -> dict[str, Any]:
        """Parse each block's JSON, fenced or not. Any other content stays text."""
        return {tag: _parsed(content) for tag, content in self.contents.items()}


def split_blocks(mode: Mode, text: str) -> Split:
    """Take every block out of a text, with the gap that it would leave."""
    with mode.scan(text, LAYOUT_ONLY) as scan:
        blocks, bodies = scan.unit("block"), scan.unit("block_body")
        unclosed = {span.start for span in scan.unit("unclosed")}
    contents = {mode.spec.tags[body.tag]: text[body.start : body.end] for body in bodies}
    exact = len(contents) == len(blocks) and not any(block.start in unclosed for block in blocks)
    return Split(without(text, blocks), contents, exact)


def without_thoughts(mode: Mode, text: str) -> str:
    """Take only the reasoning out of a text."""
    with mode.scan(text, LAYOUT_ONLY) as scan:
        return without(text, scan.unit("thought"))


def without(text: str, blocks: list[Span]) -> str:
    """Cut some blocks out of a text."""
    cuts = (removal(text, start, end, parts_words=True) for start, end, _ in blocks)
    return changed(text, cuts).strip() if blocks else text


def visible_end(scan: Scan) -> int:
    """Find where the text ends that a person sees."""
    end = space_before(scan.text, len(scan.text))
    for block in reversed(scan.unit("block")):
        if block.start < end <= block.end:
            end = space_before(scan.text, block.start)
    return end


def for_a_client(mode: Mode, blocks: dict[str, Any]) -> dict[str, Any]:
    """Leave out the reasoning, which no rule has checked."""
    return {tag: content for tag, content in blocks.items() if tag not in mode.spec.thoughts}


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


def _parsed(content: str) -> Any:
    bare = content.strip("".join(c for c in set(content) if not plain(c).strip()))
    fenced = _FENCED.fullmatch(bare)
    try:
        return json.loads(fenced[1] if fenced else bare, parse_constant=_refuse_constant)
    except (ValueError, RecursionError):
        return content
