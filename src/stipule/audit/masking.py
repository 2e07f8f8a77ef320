"""Cover what a mode's rules would mask, in a reply and in the words that quote it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from stipule.runtime.characters import covered, covered_at
from stipule.runtime.context import Context
from stipule.runtime.encoding import encode_json
from stipule.runtime.errors import InputError
from stipule.runtime.mode import Mode
from stipule.runtime.program import Level
from stipule.runtime.repair.edits import Site
from stipule.runtime.result import records_in

_WORD = re.compile(r"[^\W_]+")
_UNQUOTABLE = re.compile("[\0-\x1f\x7f-\x9f]")
_LONGEST_QUOTE = 80  # the kernel cuts `{match}` here
# A shorter piece of a value tells nothing, and would match ordinary words and counts.
_TELLING_DIGITS, _TELLING_LETTERS = 3, 5
_MOST_REPEATED_VALUES = 200


class _Scanned(NamedTuple):
    """A text with its calls after it, and what masks find there. Only `findings` has a cap."""

    whole: str
    mendable: list[Site]
    findings: list[Site]


class MaskedReply:
    """A reply with each masked character covered, so that every offset still holds.

    `Result.covered_text` will not do: a mask that is only a `repair` leaves no finding, and nor
    does one that another rule has quieted.
    """

    def __init__(self, mode: Mode, text: str, context: Context) -> None:
        self._mode, self._context, self._bare = mode, context, text
        self._values: dict[str, None] = {}
        self.text = text
        #: The blocks that were passed apart and the tool calls, each after its name.
        self.attachments = ""
        if mode.grading().masks:
            self.text = self._covered(text, context)[: len(text)]
        if context.blocks or context.tool_calls:
            inline = text + _tagged_blocks(context)
            self.attachments = self._covered(inline, replace(context, blocks=None))[len(text) :]
        if self._values:
            # A rule may know a value only by a word beside it, which its repeat lacks.
            self.text, self.attachments = map(self._without_repeats, (self.text, self.attachments))

    def _covered(self, text: str, context: Context) -> str:
        whole, mendable, findings = _scanned(self._mode, text, context)
        self._values |= dict.fromkeys(whole[start:end] for start, end in mendable)
        # A rule that cannot read some JSON fires with no site, and its value may be anywhere there.
        unread = [(len(text), len(whole))] if len(findings) > len(mendable) else []
        return covered_at(whole, [*mendable, *findings, *unread])

    def _without_repeats(self, text: str) -> str:
        for value in list(self._values)[:_MOST_REPEATED_VALUES]:
            if len(value) >= _TELLING_LETTERS:
                text = text.replace(value, covered(value))
        return text

    def words(self, words: str, span: Site = (0, 0)) -> str:
        """Cover a message, a path or an id. It may quote `span`, or any part of a masked value."""
        if not self._mode.grading().masks:
            return words
        if quote := _quoted(self._bare[slice(*span)]):
            words = words.replace(quote, _quoted(self.text[slice(*span)]))
        sites = _scanned(self._mode, words, Context(given=self._context.given)).mendable
        return covered_at(words, [*sites, *_pieces_of(self._letters, words)])

    @cached_property
    def _letters(self) -> str:
        """The letters and digits of each masked value, between bars."""
        values = ("".join(_WORD.findall(value)).casefold() for value in self._values)
        return f"|{'|'.join(values)}|"


def masked_by_any(modes: Iterable[Mode], words: str, context: Context) -> str:
    """Cover words that belong to no mode, such as the reason why a record is unreadable."""
    sites = []
    for mode in modes:
        if mode.grading().masks:
            given = {**{name: "" for name, _ in mode.spec.givens}, **(context.given or {})}
            with suppress(InputError):  # a given value is unfit, which the words may be saying
                sites += _scanned(mode, words, Context(given=given)).mendable
    return covered_at(words, sites)


def quotes(message: str, span: str) -> bool:
    """Tell whether a message has the first word of its finding's span, as a match or as a key."""
    first = _WORD.search(span, 0, _LONGEST_QUOTE)
    return (first[0] if first else span) in message


def _scanned(mode: Mode, text: str, context: Context) -> _Scanned:
    """Run only the rules that mask, so that no other can quiet them."""
    grading = mode.grading()
    pairs = zip(grading.codes, grading.levels, strict=True)
    levels = bytes(Level.WARNING * (code in grading.masks and level > 0) for code, level in pairs)
    with mode.scan(text, context) as scan:
        found = _Scanned(scan.whole_input(), [], [])
        for level, _, start, end in records_in(scan.report(levels, True)):
            if level != Level.OMITTED:
                (found.findings if level == Level.WARNING else found.mendable).append((start, end))
    return found


def _tagged_blocks(context: Context) -> str:
    return "".join(
        f"\n<{tag}>{encode_json(content, tag).decode('utf-8', 'surrogatepass')}</{tag}>"
        for tag, content in (context.blocks or {}).items()
        if content is not None
    )


def _quoted(text: str) -> str:
    """Write a stretch as the kernel does for `{match}`."""
    return _UNQUOTABLE.sub(" ", text[: 2 * _LONGEST_QUOTE].replace("\r\n", " ")[:_LONGEST_QUOTE])


def _pieces_of(letters: str, words: str) -> Iterable[Site]:
    """Find each run of words that stands in a value, whatever its case, spaces and marks."""
    found = list(_WORD.finditer(words))
    for index, first in enumerate(found):
        run, end = "", first.start()
        for word in found[index : index + _LONGEST_QUOTE]:
            if (longer := run + word[0].casefold()) not in letters:
                break
            run, end = longer, word.end()
        is_cut_off = words[end : end + 1] == "…" and f"|{run}" in letters
        enough = _TELLING_LETTERS if run.isalpha() else _TELLING_DIGITS
        if run and (len(run) >= enough or is_cut_off or f"|{run}|" in letters):
            yield first.start(), end
