"""A fact is a value with what it is said of: its owners, and the words that describe it."""

from functools import cached_property

from stipule.grounding.document import Phrase, Sentence
from stipule.grounding.names import Name
from stipule.grounding.values import Value

_CARRIED = 0.5
_ELSEWHERE_IN_SENTENCE = 0.5
_DESCRIBES_ANOTHER = 0.1


class Fact:
    """A value in its sentence."""

    def __init__(self, value: Value, sentence: Sentence) -> None:
        self.value = value
        self.sentence = sentence
        self.phrase = next(
            (phrase for phrase in sentence.phrases if value in phrase.values), Phrase("")
        )

    @property
    def text(self) -> str:
        """The value as written."""
        return self.sentence.document.text[self.value.start : self.value.end]

    @cached_property
    def owners(self) -> tuple[Name, ...]:
        """The named things that it may belong to."""
        alike = [value for value in self.sentence.values if value.dimension == self.value.dimension]
        names = [name for name in self.sentence.names if name.can_own]
        if len(alike) == len(names) > 1 and names[-1].end <= alike[0].start:
            # "A and B cost $1 and $2" pairs them in order.
            return (names[alike.index(self.value)],)
        if len(alike) == 1 and self.phrase.opener in ("than", ",", "clause_break"):
            return self.phrase.owners + self.sentence.topic * (not self._has_own_subject)
        return self.phrase.owners

    @property
    def _has_own_subject(self) -> bool:
        return bool(self.phrase.names and self.phrase.words and self.phrase.opener != "than")

    @cached_property
    def ties(self) -> dict[str, float]:
        """How closely each key of the sentence describes this value, from 0 to 1."""
        ties = dict.fromkeys(self.sentence.carried_keys, _CARRIED)
        first: Phrase | None = None
        for phrase in self.sentence.phrases:
            alike = [v for v in phrase.values if v.dimension == self.value.dimension]
            if phrase is self.phrase:
                if first:
                    ties.update(dict.fromkeys(self._left_unsaid(first), 1.0))
                ties.update(dict.fromkeys(phrase.keys, 1.0))
                if len(alike) > 1:
                    self._share_out(ties, alike)
                continue
            tie = _DESCRIBES_ANOTHER if alike else _ELSEWHERE_IN_SENTENCE
            for key in phrase.keys:
                ties[key] = max(tie, ties.get(key, 0))
            if phrase.values and not first and not self.sentence.header:
                first = phrase
        return ties

    def _left_unsaid(self, first: Phrase) -> list[str]:
        """In "nausea hit 8% of patients, and headache 5%", the second borrows from the first."""
        own_before = sum(word.start < self.value.start for word in self.phrase.words)
        before = [word.key for word in first.words if word.start < first.values[0].start]
        after = [word.key for word in first.words[len(before) :]]
        is_parallel = first.values[0].dimension == self.value.dimension
        if not is_parallel:
            return [] if own_before else before
        return before[own_before:] + (after if own_before == len(self.phrase.keys) > 0 else [])

    def _share_out(self, ties: dict[str, float], alike: list[Value]) -> None:
        """In "240 adults from three clinics", a word describes the value before it."""
        ours = set()
        for word in self.phrase.words:
            before = [value for value in alike if value.start < word.start]
            if not before or before[-1] is self.value:
                ours.add(word.key)
            elif word.key not in ours:
                ties[word.key] = _DESCRIBES_ANOTHER
        ties.update(dict.fromkeys(ours, 1.0))

    @property
    def counted(self) -> str:
        """The key of the word right after the value: what a plain number counts."""
        after = (word for word in self.phrase.words if 0 <= word.start - self.value.end <= 1)
        return next((word.key for word in after), "")

    @property
    def words_before(self) -> list[str]:
        """The keys of the words that lead up to the value in its phrase."""
        return [word.key for word in self.phrase.words if word.start < self.value.start]

    def affinity(self, ties: dict[str, float]) -> float:
        """How well the words around another value describe this one."""
        return sum(tie * self.ties.get(key, 0) for key, tie in ties.items())
