"""Split a reply's tagged blocks from the text that a person sees."""

import json
import re
from typing import Any, NamedTuple

from stipule.runtime.characters import plain
from stipule.runtime.mode import Mode
from stipule.runtime.repair.kinds import removal

_FENCED = re.compile(r"```[A-Za-z]*+(.*)```", re.DOTALL)


class Split(NamedTuple):
    """The visible text and each tag's last content. `exact` says that nothing else was lost."""

    text: str
    contents: dict[str, str]
    exact: bool


def split_blocks(mode: Mode, text: str) -> Split:
    """Take every block out of a text, with the gap that it would leave."""
    scanner = mode.borrow()
    scanner.read(text)
    blocks, bodies = scanner.unit("block"), scanner.unit("block_body")
    unclosed = {span.start for span in scanner.unit("unclosed")}
    mode.give_back(scanner)

    contents = {mode.spec.tags[body.tag]: text[body.start : body.end] for body in bodies}
    pieces: list[str] = []
    kept_from = 0
    for block in blocks:
        start, end, joiner = removal(text, block.start, block.end, parts_words=True)
        pieces += (text[kept_from:start], joiner)
        kept_from = end
    visible = "".join([*pieces, text[kept_from:]])
    exact = len(contents) == len(blocks) and not any(block.start in unclosed for block in blocks)
    return Split(visible.strip() if blocks else visible, contents, exact)


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


def parse_block(content: str) -> Any:
    """Parse a block's JSON, fenced or not. Any other content stays text."""
    bare = content.strip("".join(c for c in set(content) if not plain(c).strip()))
    fenced = _FENCED.fullmatch(bare)
    try:
        return json.loads(fenced[1] if fenced else bare, parse_constant=_refuse_constant)
    except (ValueError, RecursionError):
        return content
