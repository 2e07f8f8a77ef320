"""A value in its place: the words that say what it is a value of."""

import math

from stipule.grounding.reading.document import Sentence
from stipule.grounding.reading.lexicon import WORD, key_of, measure_words
from stipule.grounding.reading.values import INTERVAL, Value

#: How closely a value is tied to the words of its own phrase, to the rest of its sentence, and to
#: the words that go with another value of its kind.
OWN, NEARBY, ANOTHER = 1.0, 0.5, 0.2


class Place:
    """What a sentence says around one of its values."""

    def __init__(self, value: Value, sentence: Sentence) -> None:
        self.value, self.sentence, self.phrase = value, sentence, sentence.phrases[0]
        end = max(value.end, (value.interval or value).end)
        self.text, self.noun = sentence.page.text[value.start : end], _noun(value, sentence)
        ties, own = dict.fromkeys(sentence.context - sentence.keys, NEARBY), set[str]()
        for phrase in sentence.phrases:
            has_rival = value.dimension in [other.dimension for other in phrase.values]
            ties |= dict.fromkeys(phrase.keys | phrase.subject, ANOTHER if has_rival else NEARBY)
            if phrase.start <= value.start:
                # A value alone in brackets belongs to the phrase before it.
                is_alone = phrase.opener == "link" and len(phrase.keys) <= len(phrase.values)
                self.phrase, own = phrase, own if is_alone else phrase.keys
        self.subject = self.phrase.subject
        if sentence.field and len(sentence.phrases) == 1:
            own = set(ties)
        elif own <= {value.key, *measure_words()}:
            # "The kit, with a case, costs $9" says what it is a value of where its clause begins.
            first = next(each for each in sentence.phrases if each.clause == self.phrase.clause)
            own = own if first.values else own | first.keys
        if not self.subject and not self.phrase.names:
            ties |= {name: NEARBY for phrase in sentence.phrases for name in phrase.names}
        theirs = {_noun(other, sentence) for other in self.phrase.values} - {self.noun, ""}
        kinds = value.dimension, INTERVAL.dimension
        alike = {other.key for other in sentence.values if other.dimension in kinds}
        #: What it is a value of. That a price is a "cost" goes without saying.
        self.own = (own | self.subject) - theirs - alike - measure_words(value.dimension)
        ties |= dict.fromkeys(theirs, ANOTHER) | dict.fromkeys(self.own, OWN)
        self.ties = {key: tie for key, tie in ties.items() if key not in alike}
        self.said = {key for key, tie in self.ties.items() if tie >= NEARBY}

    def affinity(self, ties: dict[str, float]) -> float:
        """Measure how much of another place this one shares."""
        return math.fsum([ties[key] * self.ties[key] for key in ties.keys() & self.ties.keys()])


def _noun(value: Value, sentence: Sentence) -> str:
    """Return the key of what a value counts: "books" in "12 books", "iron" in "5 mg of iron"."""
    text = sentence.page.text
    gap = 4 if text.startswith(" of ", value.end) else 1
    word = WORD.match(text, value.end + gap, sentence.end)
    return key_of(word[0]) if word and word[0].isalpha() else ""
