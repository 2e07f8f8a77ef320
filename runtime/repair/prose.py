"""One text that fixes work on: a reply, or a string of its JSON."""

import re
from collections.abc import Sequence

from stipule.runtime.repair.edits import Change, Site
from stipule.runtime.repair.page import Page, outline_of

#: The ways to make one edit, the best first.
Options = Sequence[Change]

_AFTER_A_WORD = re.compile(r"(?<=[^\W\d_] )|(?<=[^\W\d_][,.:;!?] )")
_PLAIN = re.compile(r"(?:[^\W_]|[ ,.'@:/+=$%█-])*+")
_GOES_ON = re.compile(r"[,.:;!?]?(?: [^\W_]|\r?\n|\Z)")
# Each trial reads the whole text, so a long one gets few.
_TRIED_CHARACTERS, _FEWEST_TRIALS = 1 << 19, 96


class Prose:
    """A text, with the blocks and code in it. It is parsed only if an edit comes near a mark."""

    def __init__(
        self,
        text: str,
        blocks: Sequence[Site] = (),
        code: Sequence[Site] = (),
        may_be_data: bool = False,
    ) -> None:
        self.text, self._blocks, self._code = text, blocks, code
        #: A string of JSON is taken for Markdown only if it has some.
        self.may_be_data = may_be_data
        self.parsed: Page | None = None

    @property
    def page(self) -> Page:
        """The text as Markdown."""
        self.parsed = self.parsed or Page(outline_of(self.text, self._blocks, self._code))
        return self.parsed

    def is_plain(self, sites: Sequence[Site], new: str = "") -> bool:
        """Tell whether each site is plain words among plain words, and so is what replaces it."""
        text = self.text
        return bool(_PLAIN.fullmatch(new.removeprefix("[").removesuffix("]"))) and all(
            _AFTER_A_WORD.match(text, start)
            and _PLAIN.fullmatch(text, start, end)
            and _GOES_ON.match(text, end)
            for start, end in sites
        )

    def harmless(self, edits: Sequence[Options], new: str = "") -> list[Change]:
        """Choose a way to make each edit that does the page no harm, or else leave it out."""
        trials = allowed = max(_FEWEST_TRIALS, _TRIED_CHARACTERS // (len(self.text) + 1))

        def passes(changes: list[Change]) -> bool:
            nonlocal trials
            trials -= 1
            return trials >= 0 and not self.page.is_harmed_by(changes, new)

        def chosen(group: Sequence[Options]) -> list[Change]:
            # Once trials are few, a whole group takes a lesser way, whether it needs to or not.
            ranks = max(map(len, group)) if len(group) == 1 or trials < allowed / 2 else 1
            for rank in range(ranks):
                if passes(changes := _apart([ways[min(rank, len(ways) - 1)] for ways in group])):
                    return changes
            if len(group) == 1 or trials < 0:
                return []
            first, second = chosen(group[: len(group) // 2]), chosen(group[len(group) // 2 :])
            return _apart(first + second)

        if not edits:
            return []
        changes = chosen(sorted(edits, key=lambda ways: ways[0]))
        if trials < allowed - 1 and changes and not passes(changes):
            # Some are harmless only apart. The next round sees the first one made.
            changes = changes[:1] if passes(changes[:1]) else []
        return changes


def _apart(changes: list[Change]) -> list[Change]:
    """Keep the leftmost and longest of changes that overlap. A later round makes the others."""
    kept: list[Change] = []
    for change in sorted(changes, key=lambda change: (change[0], -change[1])):
        if not kept or change[0] >= kept[-1][1]:
            kept.append(change)
    return kept
