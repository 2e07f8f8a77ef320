"""A text as the grounding check sees it: sentences, what each is about, and their phrases."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence, Set

from msgspec import Struct

from stipule.grounding.reading.lexicon import Spans, keys_of, meaning, scan, within, words_of
from stipule.grounding.reading.records import Field
from stipule.grounding.reading.values import INTERVAL, Value, find_values
from stipule.runtime.scan import Span

Keys = frozenset[str]
#: The work within a sentence is quadratic, so one that runs on is cut, at a comma if it has one.
_LONGEST = 800
_PIECE = re.compile(rf"\S.{{0,{_LONGEST}}}(?:,(?= )|\Z)|\S.{{0,{_LONGEST}}}", re.DOTALL)
_LINE, _LETTER = re.compile(r"[^\W\d].*\S"), re.compile(r"\w")
_CUES = ("layout", "denial", "hedge", "turn", "rival", "link", "degree", "wording")
_LONGEST_ITEM = 3


class Page(Struct, eq=False):
    """What the sentences of a text share. A link back to them would keep the collector busy."""

    text: str
    spans: Spans
    #: Its position in the evidence.
    source: int
    drugs: set[str]
    #: What the phrases are built from, in order: start, end below zero, kind, and any value.
    events: list[tuple[int, int, str, Value | None]]


class Phrase(Struct, eq=False, gc=False):
    """The stretch of a sentence between two commas, conjunctions or table bars."""

    start: int
    #: The kind of cue that began it, and the number of its clause.
    opener: str
    clause: int
    #: The named thing that it speaks of.
    subject: Keys = frozenset()
    #: None where a negation nearby may cover it: "cats and dogs are not allowed".
    negated: bool | None = None
    #: Its words as written, by key, and how many of them come before its negation.
    words: dict[str, str] = {}
    before_denial: int = 0
    #: The keys of its words, with its row's and column's titles; and those that are names.
    keys: set[str] = set()
    names: set[str] = set()
    values: list[Value] = []
    #: A word of comparison: "cheaper".
    degree: str = ""


class Sentence(Struct, eq=False):
    """A sentence, list item, heading, table header or row."""

    page: Page
    start: int
    end: int
    kind: str
    text: str
    #: The keys of its words: in order, as a set, and with those of its subject and its lead.
    sequence: list[str]
    keys: set[str]
    context: set[str]
    subject: Keys = frozenset()
    #: Its table's header, its list's lead-in, or the sentence that its "it" points to.
    lead: "Sentence | None" = None
    field: Field | None = None
    values: list[Value] = []
    # Not a cached_property, which takes a lock that a fork could copy while it is held.
    parsed: list[Phrase] = []

    def spans(self, cue: str) -> Sequence[Span]:
        """List its spans of one of the names that rules/grounding/reading.stip exposes."""
        spans = self.page.spans[cue]
        return spans and within(spans, self.start, self.end)

    def texts(self, cue: str) -> list[str]:
        """Quote those spans."""
        return [self.page.text[start:end] for start, end, _ in self.spans(cue)]

    @property
    def is_flag(self) -> bool:
        """Whether it is a field that only says yes, no or nothing."""
        return bool(self.field and self.field.answer)

    @property
    def phrases(self) -> list[Phrase]:
        """Its phrases, worked out when first needed."""
        self.parsed = self.parsed or _phrases(self)
        return self.parsed


class Document:
    """A response, a query or a piece of evidence, read in one scan."""

    def __init__(self, text: str, mode: str, proper: Set[str] = Keys(), source: int = 0) -> None:
        self.text, self.spans = text, (spans := scan(text, mode))
        self.drugs = {key for start, end, _ in spans["drug"] for key in keys_of(text[start:end])}
        page = Page(text, spans, source, self.drugs, [])
        self.sentences: list[Sentence] = []
        for start, end, kind in _stretches(text, spans):
            keys = set(sequence := keys_of(written := text[start:end]))
            self.sentences.append(Sentence(page, start, end, kind, written, sequence, keys, keys))
        # A capital that opens a sentence makes a name only of a word that is one elsewhere.
        self.proper = {*proper, *" ".join([text[s:e] for s, e, _ in spans["name"]]).split()}
        names = {s: e for s, e, _ in spans["opening_word"] if not text[s + 1 : e].islower()}
        self.proper.update(*[text[start:end].split()[1:] for start, end in names.items()])
        names |= {s: e for s, e, _ in spans["opening_word"] if text[s:e] in self.proper}
        names |= {start: end for cue in ("drug", "name") for start, end, _ in spans[cue]}
        page.events += [(s, -e, cue, None) for cue in _CUES for s, e, _ in spans[cue]]
        starts, ends = [s.start for s in self.sentences], {e + 1: s for s, e in names.items()}
        for value in find_values(text, spans) if starts else ():
            at = ends.get(value.start, value.start)
            if value.is_count and at < value.start and keys_of(text[at : value.start]):
                names[at] = value.end  # The 14 of "Air 14" is no value.
            else:
                sentence = self.sentences[bisect_right(starts, value.start) - 1]
                sentence.values.append(value)
                sentence.keys.add(value.key)
                page.events.append((value.start, -value.end, "value", value))
        page.events += [(start, -end, "name", None) for start, end in names.items()]
        page.events.sort()
        for start, end, _ in spans["wording"]:
            self.sentences[bisect_right(starts, start) - 1].keys.add(meaning(text[start:end]))
        self._link(names)

    def _link(self, names: dict[int, int]) -> None:
        """Let "it weighs 1 kg", a list item or a row speak of what came before."""
        subject, starts, bullets = Keys(), [*sorted(names), len(self.text)], self.spans["bullet"]
        lead, pronouns = None, {span.start for span in self.spans["opening_pronoun"]}
        for last, sentence in zip([None, *self.sentences], self.sentences, strict=False):
            if sentence.kind == "row":
                has_data = any(v.unit is not INTERVAL and not v.is_count for v in sentence.values)
                is_header = not has_data and not (last and "|" in last.text)
                sentence.kind, sentence.lead = ("header", None) if is_header else ("row", lead)
                sentence.keys.update(sentence.lead.keys if sentence.lead else ())
                subject = Keys()
            elif bullets and within(bullets, last.end if last else 0, sentence.start + 1):
                sentence.kind, sentence.lead = "item", lead
            elif sentence.start in pronouns:
                sentence.lead = last
            at = starts[bisect_left(starts, sentence.start)]
            if at < min(sentence.start + 8, sentence.end) and sentence.kind != "header":
                name = keys_of(self.text[at : names[at]])
                if name and name[:1] == sentence.sequence[:1] and sentence.start not in pronouns:
                    subject = Keys(name)
            if sentence.kind in ("heading", "header") or sentence.text.endswith((":", ":**")):
                lead = sentence
            if subject or sentence.lead:
                sentence.subject = subject
                sentence.context = sentence.keys.union(subject, (sentence.lead or sentence).keys)


def _phrases(sentence: Sentence) -> list[Phrase]:
    text, events, reached = sentence.page.text, sentence.page.events, sentence.start
    phrases = [phrase := Phrase(reached, "", 0, subject := sentence.subject, False)]
    is_rival = False
    inside = events[bisect_left(events, (reached,)) : bisect_left(events, (sentence.end,))]
    for start, end, cue, value in [*inside, (sentence.end, 0, "", None)]:
        if start < reached and not value:
            continue
        if start - reached > 1:
            phrase.words.update(words_of(text[reached:start]))
        # The words of a name or a hedge are read with those that follow.
        reached = start if cue in ("name", "hedge") else max(reached, -end)
        written = text[start:-end]
        if value:
            phrase.values.append(value)
            phrase.keys.add(value.key)
        elif cue == "name" and (name := Keys(keys_of(written))):
            phrase.names |= name
            if phrase.opener == "rival" or (phrase.opener and not (phrase.words or phrase.values)):
                phrase.subject = name
                # In "it has 16 GB and an Intel chip", the chip is a part, not a new subject.
                is_part = phrase.opener == "rival" or text.startswith(("and", "with"), phrase.start)
                subject = subject if is_part else name
        elif cue == "link" and (phrase.opener != "rival" or phrase.words or phrase.values):
            negated = phrase.negated and None
            phrase = Phrase(start, cue, phrase.clause, Keys() if is_rival else subject, negated)
            if written in ("or", "nor"):
                _negate_list(phrases, phrase)
            phrases.append(phrase)
        elif cue == "turn":
            phrases.append(phrase := Phrase(start, cue, phrase.clause + 1, subject, False))
            is_rival = False
        elif cue == "rival":
            phrases.append(phrase := Phrase(start, cue, phrase.clause + 1))
            is_rival = True
        elif cue == "denial" and not phrase.negated:
            for earlier in [each for each in phrases if each.clause == phrase.clause]:
                earlier.negated = earlier.negated or None
            phrase.negated, phrase.before_denial = True, len(phrase.words)
        elif cue == "hedge":
            phrase.negated = None
        elif cue in ("degree", "wording"):
            phrase.words[meaning(written)] = written
            phrase.degree = written if cue == "degree" else phrase.degree
    _settle_keys(sentence, phrases)
    return phrases


def _settle_keys(sentence: Sentence, phrases: list[Phrase]) -> None:
    """Give each phrase its keys, with those that a table or a "respectively" puts elsewhere."""
    header = sentence.lead.phrases if sentence.lead and sentence.kind == "row" else ()
    for phrase in phrases:
        phrase.keys.update(phrase.words)
        phrase.names &= phrase.keys
        for title in header:
            if title.clause == phrase.clause > 0 and (phrase.opener == "turn" or phrase.values):
                phrase.keys.update(title.keys, phrases[1].words)
                phrase.subject = sentence.subject | title.subject
    valued = [phrase for phrase in phrases if phrase.values] if sentence.values else []
    if len(valued) > 1 and sentence.spans("respectively"):
        # In "A and B cost $1 and $2, respectively", each value takes the words of its own item.
        items = phrases[: phrases.index(valued[0]) + 1][-len(valued) :]
        places = [({*item.words}, item.subject) for item in items]
        for phrase, (words, subject) in zip(valued, places, strict=False):
            phrase.keys, phrase.subject = {*words, phrase.values[0].key}, subject


def _negate_list(items: list[Phrase], last: Phrase) -> None:
    """Carry a negation through the short items of a list that ends in "or"."""
    covered = [last]
    for item in reversed(items):
        for each in covered if item.negated else ():
            each.negated = True
        if item.negated or item.opener != "link" or len(item.words) > _LONGEST_ITEM:
            return
        covered.append(item)


def _stretches(text: str, spans: Spans) -> Iterator[tuple[int, int, str]]:
    """Cover all of a text: rows, headings and sentences, and line by line what is not prose."""
    kinds = enumerate(("row", "heading", "sentence"))
    found = [(start, rank, end, kind) for rank, kind in kinds for start, end, _ in spans[kind]]
    reached = 0
    for start, _, end, kind in [*sorted(found), (len(text), 0, len(text), "")]:
        if start - reached > 3:
            yield from ((*line.span(), "code") for line in _LINE.finditer(text, reached, start))
        start, reached = max(start, reached), max(reached, end)
        # The lines of a price list or a data sheet have labels, and no full stops.
        for cut, _, _ in [*within(spans["labelled_line"], start + 1, end), (end, 0, 0)]:
            if cut - start > _LONGEST:
                yield from ((*piece.span(), kind) for piece in _PIECE.finditer(text, start, cut))
            elif _LETTER.search(text, start, cut):
                yield start, start + len(text[start:cut].rstrip()), kind
            start = cut
