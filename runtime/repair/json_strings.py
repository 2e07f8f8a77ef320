"""Find the JSON in a reply, and edit its values so that it stays JSON."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import islice, takewhile

from stipule.runtime.repair.edits import Change, Site, changed
from stipule.runtime.repair.spacing import space_after
from stipule.runtime.scan import Scan

_read_value = json.JSONDecoder(strict=False, parse_int=str, parse_float=str).raw_decode
_OPENING = re.compile(r'[\s\ufeff]*(?:[`~]{3,}\w*\s*)?(?=[{\["])')
_OWN_LINE = re.compile(r'[:\n] *(?=(?:\[\s*)?\{\s*")')
_MOST_TRIED = 32
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"(?P<key>(?=\s*:))?|[\w.+-]+', re.DOTALL)
_CHARACTER = re.compile(r"(?i)\\ud[89ab]..\\ud[c-f]..|\\u....|\\.|.", re.DOTALL)
_PIECE = re.compile(_TOKEN.pattern + r"|[`~]+\w*|[{}\[\],]", re.DOTALL)
_SKIPPED = "\u200b"
_LONE_HALF = re.compile("[\ud800-\udfff]")


def json_stretches(scan: Scan) -> list[Site]:
    """List the JSON that makes up the reply, a block or a fence, or that follows a lead-in."""
    text, opening = scan.text, 0
    if "{" not in text and "[" not in text and '"' not in text[:8]:
        return []
    for block in scan.unit("block"):
        opening = block.end if space_after(text, opening) >= block.start else opening
    holders = [(opening, len(text)), *(span[:2] for span in scan.unit("block_body"))]
    holders += [(start, end) for start, end, _ in scan.unit("code") if text[start + 1] in "`~"]
    holders += [(line.end(), len(text)) for line in islice(_OWN_LINE.finditer(text), _MOST_TRIED)]
    found: list[Site] = []
    for start, end in sorted(holders):
        if not found or start >= found[-1][1]:
            found += _values_in(text[start:end], start)
    return sorted(found)


def is_json(text: str) -> bool:
    """Tell whether a text is one value of JSON, bare or in a fence."""
    whole = next(_values_in(text, 0), None)
    return whole is not None and not text[whole[1] :].strip("`~ \t\r\n")


def as_prose(text: str) -> str:
    """Write JSON as `key: value` paragraphs, with each character where it was."""

    def shown(piece: re.Match[str]) -> str:
        if not (token := piece[0]).startswith('"'):
            return "\n" * len(token) if token[0] in "{}[],`~" else token
        closing = _SKIPPED if piece["key"] is not None else "\n"
        return _SKIPPED + _CHARACTER.sub(_unescaped, token[1:-1]) + closing

    return _PIECE.sub(shown, text)


def _unescaped(written: re.Match[str]) -> str:
    if len(written[0]) == 1:
        return written[0]
    return str(_read_value(f'"{written[0]}"')[0]).ljust(len(written[0]), _SKIPPED)


def _values_in(text: str, offset: int) -> Iterator[Site]:
    """Give the values that open a text. If more follows, they must have a key: `[1]` is none."""
    at = 0
    while opening := _OPENING.match(text, at):
        try:
            _, at = _read_value(text, start := opening.end())
        except (ValueError, RecursionError):
            return
        if text.find('":', start, at) < 0 and text[at:].strip("`~ \t\r\n")[:1] not in ("", "<"):
            return
        yield offset + start, offset + at


def edit_json(
    text: str,
    stretch: Site,
    sites: list[Site],
    edit: Callable[[str, list[Site]], list[Change]],
    covers_numbers: bool,
) -> Iterator[Change]:
    """Make each edit inside one value. A number that is covered becomes a string."""
    tokens = list(_TOKEN.finditer(text, *stretch))
    starts, ends = [token.start() for token in tokens], [token.end() for token in tokens]
    by_token: dict[int, list[Site]] = {}
    for start, end in sites:
        touched = range(bisect_right(ends, start), bisect_left(starts, end))
        # A pattern that runs on into the next member has only met it by chance. The items of a
        # list may be the lines of one text.
        values = [at for at in touched if tokens[at]["key"] is None]
        own = (
            takewhile(lambda at: tokens[at]["key"] is None, range(values[0], touched.stop))
            if values
            else ()
        )
        for at in (values if start == stretch[0] else list(own)) or touched[:1]:
            by_token.setdefault(at, []).append((start, end))
    for at, inside in by_token.items():
        token = tokens[at]
        if token[0].startswith('"'):
            yield from _edit_string(token, inside, edit)
        elif covers_numbers and (changes := edit(token[0], [(0, len(token[0]))])):
            yield *token.span(), f'"{_encoded(changed(token[0], changes))}"'


def _edit_string(
    token: re.Match[str], sites: list[Site], edit: Callable[[str, list[Site]], list[Change]]
) -> Iterator[Change]:
    written = _CHARACTER.finditer(token.string, token.start() + 1, token.end() - 1)
    edges = [*(character.start() for character in written), token.end() - 1]
    inside = [
        (max(bisect_right(edges, start) - 1, 0), min(bisect_left(edges, end), len(edges) - 1))
        for start, end in sites
    ]
    decoded = _read_value(token[0])[0]
    for start, end, new in edit(decoded, [(start, end) for start, end in inside if start < end]):
        yield edges[start], edges[end], _encoded(new)


def _encoded(text: str) -> str:
    return json.dumps(text, ensure_ascii=bool(_LONE_HALF.search(text)))[1:-1]
