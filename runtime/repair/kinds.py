"""Lead each site of a fix to the text that it lies in: the reply, a block, a call or JSON."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property, partial

from stipule.runtime.repair.blocks import visible_end, without
from stipule.runtime.repair.covering import mask, replace
from stipule.runtime.repair.edits import Change, Edit, Site
from stipule.runtime.repair.json_strings import edit_json, is_json, json_stretches
from stipule.runtime.repair.prose import Prose
from stipule.runtime.repair.removing import remove
from stipule.runtime.repair.spacing import breaks_before, line_break_of, removal
from stipule.runtime.scan import Scan
from stipule.runtime.spec import Fix

_EMPHASIS = re.compile(r"\*+|_+(?=\s)")
_JSON_OR_TAG = re.compile(r'[\s\ufeff]*[{\["<]')
_BREAKS = {"new_line": 1, "new_paragraph": 2}


class Reply:
    """A scanned reply that fixes are fitted to."""

    def __init__(self, scan: Scan) -> None:
        self._scan, self._text = scan, scan.text
        self._prose: Prose | None = None
        self._json: list[Site] | None = None

    def is_json_at(self, at: int) -> bool:
        """Tell whether a place is part of a reply that is JSON, perhaps after some blocks."""
        return _may_be_json(self._text, at) and self._stretch_at(at) is not None

    def changes(self, fix: Fix, sites: list[Site]) -> list[Change]:
        """Give the changes that a fix makes at its sites. One that is not sure makes none."""
        if fix.kind == "append":
            return self._append(fix.text or "")
        if fix.kind in _BREAKS and not self.is_json_at(sites[0][0]):
            return breaks_before(self._text, sites, _BREAKS[fix.kind])
        blocks = {start: end for start, end, _ in self._scan.unit("block")}
        changes, in_prose, in_json = [], [], dict[Site, list[Site]]()
        for start, end in sites:
            if fix.kind == "remove" and blocks.get(start) == end:
                changes += self._remove_block(start, end)
            elif stretch := self._stretch_at(start):
                in_json.setdefault(stretch, []).append((start, end))
            elif start < end:
                in_prose.append((start, end))
        covers = fix.kind in ("mask", "replace")
        for stretch, inside in in_json.items():
            changes += edit_json(self._text, stretch, inside, partial(_in_string, fix), covers)
        return changes + (_changes(fix, self._whole(), in_prose) if in_prose else [])

    def is_harmed_by(self, edits: Sequence[Edit]) -> bool:
        """Tell whether edits that are each harmless break the page when they are made together."""
        page = self._prose and self._prose.parsed
        changes = [(edit.start, edit.end, edit.after) for edit in edits]
        return bool(page and page.is_harmed_by(changes))

    def _append(self, paragraph: str) -> list[Change]:
        """Add a last paragraph. JSON has no place for one, nor has a reply that is cut off."""
        scan, end = self._scan, visible_end(self._scan)
        if not end or self._unclosed or is_json(without(self._text, scan.unit("block"))):
            return []
        return [(end, end, f"\n\n{paragraph.strip()}".replace("\n", line_break_of(self._text)))]

    def _whole(self) -> Prose:
        if self._prose is None:
            blocks, code = ([s[:2] for s in self._scan.unit(name)] for name in ("block", "code"))
            self._prose = Prose(self._text, blocks, code)
        return self._prose

    def _stretch_at(self, at: int) -> Site | None:
        if self._json is None:
            self._json = json_stretches(self._scan)
        before = bisect_right(self._json, (at + 1,))
        return self._json[before - 1] if before and at < self._json[before - 1][1] else None

    def _remove_block(self, start: int, end: int) -> list[Change]:
        """Cut a closed block, with the emphasis that holds nothing else."""
        text, matched = self._text, self._text[start:end].lower()
        # With a second opening tag inside, the first was never closed, and prose may follow it.
        opens_again = f"{matched.partition('>')[0].split()[0]}>" in matched[1:]
        if (matched[0] == "<" and opens_again) or start in self._unclosed:
            return []
        marks = found[0] if (found := _EMPHASIS.match(text, end)) else ""
        width = len(marks) * text.endswith(marks, 0, start)
        return [removal(text, start - width, end + width, parts_words=True)]

    @cached_property
    def _unclosed(self) -> set[int]:
        return {span.start for span in self._scan.unit("unclosed")}


def _may_be_json(text: str, at: int) -> bool:
    return bool(_JSON_OR_TAG.match(text)) or ("<" in text and "</" in text[:at])


def plain_changes(text: str, fix: Fix | None, sites: list[Site]) -> list[Change] | None:
    """Give a fix's changes where the text alone decides them, or else None."""
    if fix is None or fix.kind not in _BREAKS or _may_be_json(text, sites[0][0]):
        return None
    return breaks_before(text, sites, _BREAKS[fix.kind])


def changes_in_arguments(fix: Fix, arguments: str, sites: list[Site]) -> list[Change]:
    """Give a fix's changes to a tool's arguments. Only a mask is sure where they are not JSON."""
    if fix.kind in ("mask", "replace", "remove") and is_json(arguments):
        edit, whole = partial(_in_string, fix), (0, len(arguments))
        return list(edit_json(arguments, whole, sites, edit, fix.kind != "remove"))
    return _in_string(fix, arguments, sites) if fix.kind == "mask" else []


def _in_string(fix: Fix, text: str, sites: list[Site]) -> list[Change]:
    return _changes(fix, Prose(text, may_be_data=True), sites)


def _changes(fix: Fix, prose: Prose, sites: list[Site]) -> list[Change]:
    if fix.kind in _BREAKS:
        return breaks_before(prose.text, sites, _BREAKS[fix.kind])
    if fix.kind == "mask":
        return mask(prose, sites, fix.text, fix.kept)
    return remove(prose, sites) if fix.kind == "remove" else replace(prose, sites, fix.text or "")
