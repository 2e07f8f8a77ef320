"""A text as the grounding check sees it: sentences, their subjects, and their phrases."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from stipule.grounding.lexicon import WORD, bare, lexicon
from stipule.grounding.names import Name, find_names
from stipule.grounding.scan import Spans
from stipule.grounding.values import Value, find_values

_TOKEN = re.compile(WORD.pattern + r"|[,;|(\u2014]")
_BEFORE_LABEL = re.compile(r"\n[ \t]*(?=[*_]{0,3}[^\Wa-z][^\n:]{0,40}:[*_]{0,3} )")
_CUES = (
    "pronoun",
    "speculation",
    "joiner",
    "than",
    "clause_break",
    "comparative",
    "negation",
    "layout",
)
_STARTS_CLAUSE = {"clause_break", "than", ";", "|", "\u2014"}
_STARTS_PHRASE = {"joiner", ",", "("}
_LONGEST_SUBJECT = 3
_MOST_VALUES = 24
_MOST_CHARACTERS = 1200


class Word(NamedTuple):
    """A word that carries meaning. `cue` names the list of cues that holds it, if one does."""

    start: int
    end: int
    key: str
    negated: bool
    cue: str = ""


@dataclass(slots=True, eq=False)
class Phrase:
    """The stretch of a sentence between two commas, conjunctions or table bars."""

    #: The mark or the kind of cue that began it.
    opener: str
    words: list[Word] = field(default_factory=list)
    names: list[Name] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)
    #: The keys of its words, and of its column's title in a table.
    keys: set[str] = field(default_factory=set)
    negated: bool = False
    #: The named things that it speaks of.
    owners: tuple[Name, ...] = ()


@dataclass(eq=False)
class Sentence:
    """A sentence, heading or table row. Its phrases are worked out when first needed."""

    document: "Document"
    start: int
    end: int
    kind: str
    names: list[Name]
    values: list[Value]
    #: The keys of all that is written in it, and in its table's header.
    keys: set[str]
    #: The row with the titles of this row's columns.
    header: "Sentence | None" = None
    #: What it is about, and the sentence that named that: itself, or an earlier one.
    topic: tuple[Name, ...] = ()
    antecedent: "Sentence | None" = None

    @property
    def text(self) -> str:
        """The sentence as written."""
        return self.document.text[self.start : self.end]

    @cached_property
    def words(self) -> list[Word]:
        """The words of all its phrases."""
        return [word for phrase in self.phrases for word in phrase.words]

    @cached_property
    def phrases(self) -> list[Phrase]:
        """Its phrases, each with its owners."""
        phrases = self._split()
        if self.header:
            self._add_titles(phrases, self.header)
        phrases = [p for p in phrases if p.keys or p.names or p.values or p.negated]
        self._assign_owners(phrases)
        return phrases

    @cached_property
    def carried_keys(self) -> set[str]:
        """The keys of the subject that it takes over from an earlier sentence or a heading."""
        earlier = self.antecedent
        if earlier is None or earlier is self or not earlier.phrases:
            return set()
        return {word.key for word in earlier.phrases[0].words[:_LONGEST_SUBJECT]}

    def _split(self) -> list[Phrase]:
        known, cues, text = lexicon(), self.document.cues, self.document.text
        things: dict[int, Name | Value] = {value.start: value for value in self.values}
        things.update((name.start, name) for name in self.names)
        pending = sorted(things, reverse=True)
        phrase = Phrase("")
        phrases, reached, negated = [phrase], 0, False
        for token in _TOKEN.finditer(text, self.start, self.end):
            start, end = token.span()
            while pending and pending[-1] < end:
                thing = things[pending.pop()]
                reached = max(reached, thing.end)
                if isinstance(thing, Value):
                    phrase.values.append(thing)
                else:
                    phrase.names.append(thing)
                    if not thing.can_own:
                        phrase.keys.add(known[thing.words[0]])
            if start < reached:
                continue
            written = token[0]
            cue, reached = cues.get(start) or (written, end)
            if cue in _STARTS_CLAUSE or cue in _STARTS_PHRASE:
                negated = negated and cue == "joiner" and not phrase.words
                phrases.append(phrase := Phrase(cue, negated=negated))
            elif cue == "negation" and start in cues:
                negated = phrase.negated = True
            elif cue in ("comparative", "speculation") and start in cues:
                key = known[WORD.findall(text, start, reached)[-1]]
                phrase.words.append(Word(start, reached, key, negated, cue))
                phrase.keys.add(key)
            elif (key := known[written]) and start not in cues:
                phrase.words.append(Word(start, end, key, negated))
                phrase.keys.add(key)
        for phrase in phrases:
            phrase.keys.discard("")
        return phrases

    def _add_titles(self, phrases: list[Phrase], header: "Sentence") -> None:
        titles = header.cells
        for cell, title in zip(_by_cell(phrases), titles, strict=False):
            for phrase in cell:
                phrase.keys.update(*(part.keys for part in title))
                phrase.owners = tuple(name for part in title for name in part.names if name.can_own)

    @cached_property
    def cells(self) -> list[list[Phrase]]:
        """The phrases of a table row, by column."""
        return _by_cell(self._split())

    def _assign_owners(self, phrases: list[Phrase]) -> None:
        subject = self.topic
        if not self.names:
            for phrase in phrases:
                phrase.owners += subject
            return
        measured: set[str] = set()
        for phrase in phrases:
            named = tuple(name for name in phrase.names if name.can_own)
            dimensions = {value.dimension for value in phrase.values}
            if named and (_leads(named[0], phrase) or dimensions & measured):
                # In "it has 16 GB and an Intel chip", the chip is a part, not a new subject.
                is_part = phrase.opener in _STARTS_PHRASE and not dimensions & measured
                phrase.owners += named + subject if is_part and not dimensions else named
                subject = (
                    named[:1] if phrase.words or phrase.values or not is_part else phrase.owners
                )
            else:
                phrase.owners += subject + named
                subject = subject or named[:1]
            measured |= dimensions


def _by_cell(phrases: list[Phrase]) -> list[list[Phrase]]:
    cells: list[list[Phrase]] = []
    for phrase in phrases:
        if phrase.opener == "|" or not cells:
            cells.append([])
        cells[-1].append(phrase)
    return cells


def _leads(name: Name, phrase: Phrase) -> bool:
    """Whether nothing of substance comes before the name in its phrase."""
    starts = [word.start for word in phrase.words[:1]] + [v.start for v in phrase.values[:1]]
    return all(start > name.start for start in starts)


class Document:
    """A response, a query or a piece of evidence, read once."""

    def __init__(self, text: str, spans: Spans, proper: set[str], as_evidence: bool) -> None:
        self.text = text
        self.cues = {span.start: (cue, span.end) for cue in _CUES for span in spans[cue]}
        values = find_values(text, spans, as_evidence)
        self.names, values = find_names(text, spans, values, proper)
        name_starts = [name.start for name in self.names]
        value_starts = [value.start for value in values]
        key_of = lexicon().__getitem__
        self.sentences = [
            Sentence(
                self,
                start,
                end,
                kind,
                self.names[bisect_left(name_starts, start) : bisect_left(name_starts, end)],
                values[bisect_left(value_starts, start) : bisect_left(value_starts, end)],
                set(filter(None, map(key_of, WORD.findall(text, start, end)))),
            )
            for first, last, kind in _stretches(text, spans)
            for line in _labelled_lines(text, first, last)
            for start, end in _pieces(text, *line, value_starts)
        ]
        self._link_rows()
        self._follow_topics()

    @cached_property
    def running_text(self) -> str:
        """Its bare words, with a space on both sides of each."""
        return f" {' '.join(map(bare, WORD.findall(self.text)))} "

    def _link_rows(self) -> None:
        header, reached = None, 0
        for sentence in self.sentences:
            if sentence.kind != "row":
                header = None
            elif header is None or "\n\n" in self.text[reached : sentence.start].replace("\r", ""):
                header = None if sentence.values else sentence
                sentence.kind = "header" if header else "row"
            else:
                sentence.header = header
                sentence.keys |= header.keys
            reached = sentence.end

    def _follow_topics(self) -> None:
        """Let "it weighs 1 kg", or a bullet under a heading, speak of the last named subject."""
        topic: tuple[Name, ...] = ()
        antecedent = None
        for sentence in self.sentences:
            subject, refers_back = self._subject(sentence)
            if subject or sentence.kind in ("heading", "header"):
                topic, antecedent = subject, sentence
            elif (
                not refers_back and not topic and (antecedent is None or antecedent.kind == "prose")
            ):
                antecedent = sentence
            sentence.topic = subject if sentence.kind == "row" else topic
            sentence.antecedent = antecedent
            if not (topic or refers_back) and (named := [n for n in sentence.names if n.can_own]):
                topic, antecedent = (named[0],), sentence

    def _subject(self, sentence: Sentence) -> tuple[tuple[Name, ...], bool]:
        """Return the name that opens the sentence, and whether a pronoun opens it instead."""
        if not sentence.names and self.text[sentence.start].isalpha():
            return (), self.cues.get(sentence.start, ("",))[0] == "pronoun"
        name = next((name for name in sentence.names if name.can_own), None)
        if sentence.kind == "header":
            return (), False
        opening = WORD.finditer(self.text, sentence.start, name.start if name else sentence.end)
        if name is None:
            first = next(opening, None)
            return (), first is not None and self.cues.get(first.start(), ("",))[0] == "pronoun"
        content = 0
        for word in islice(opening, 12):
            if self.cues.get(word.start(), ("",))[0] == "pronoun":
                return (), True
            content += bool(lexicon()[word[0]])
        after_comma = self.text[sentence.start : name.start].rpartition(",")[2].lower().split()
        is_subject = not content or after_comma in ([], ["the"]) or sentence.kind == "heading"
        return ((name,) if is_subject else ()), False


def _labelled_lines(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Part the lines of a price list or a data sheet, which have labels and no full stops."""
    for gap in _BEFORE_LABEL.finditer(text, start, end):
        if line := text[start : gap.start()].rstrip():
            yield start, start + len(line)
        start = gap.end()
    yield start, end


def _pieces(text: str, start: int, end: int, values: list[int]) -> Iterator[tuple[int, int]]:
    """Cut up a sentence that runs on and on, since the work within one is quadratic."""
    while end - start > 2 * _MOST_VALUES:
        beyond = bisect_left(values, start) + _MOST_VALUES
        limit = min([start + _MOST_CHARACTERS, *values[beyond : beyond + 1]])
        if limit >= end:
            break
        space = text.rfind(" ", start + 1, limit)
        yield start, (cut := space if space > 0 else limit)
        start = cut + (space > 0)
    yield start, end


def _stretches(text: str, spans: Spans) -> Iterator[tuple[int, int, str]]:
    """Cover all of a text: rows, headings and sentences, and line by line what is not prose."""
    found = [
        (span.start, rank, span.end, kind)
        for rank, (name, kind) in enumerate(
            (("row", "row"), ("heading", "heading"), ("sentence", "prose"))
        )
        for span in spans[name]
    ]
    reached = 0
    for start, _, end, kind in [*sorted(found), (len(text), 0, len(text), "")]:
        if start - reached > 1 and not text[reached:start].isspace():
            for line in text[reached:start].splitlines(keepends=True):
                if WORD.search(line) and not line.strip().rstrip(".)").isdigit():
                    yield reached, reached + len(line.rstrip()), "other"
                reached += len(line)
        start = max(start, reached)
        if start < end and WORD.search(text, start, end):
            yield start, end, kind
        reached = max(reached, end)
