"""Split a reply's tagged blocks from the text that a person sees."""

import json
import re
from typing import Any, NamedTuple

from stipule.runtime.characters import plain
from stipule.runtime.mode import Mode
from stipule.runtime.repair.edits import changed
from stipule.runtime.repair.spacing import removal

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
    with mode.scan(text) as scan:
        blocks, bodies = scan.unit("block"), scan.unit("block_body")
        unclosed = {span.start for span in scan.unit("unclosed")}
    contents = {mode.spec.tags[body.tag]: text[body.start : body.end] for body in bodies}
    cuts = (removal(text, start, end, parts_words=True) for start, end, _ in blocks)
    visible = changed(text, cuts)
    exact = len(contents) == len(blocks) and not any(block.start in unclosed for block in blocks)
    return Split(visible.strip() if blocks else visible, contents, exact)


def without_thoughts(mode: Mode, text: str) -> str:
    """Take only the reasoning out of a text."""
    with mode.scan(text) as scan:
        cuts = [
            removal(text, start, end, parts_words=True) for start, end, _ in scan.unit("thought")
        ]
    return changed(text, cuts).strip() if cuts else text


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
