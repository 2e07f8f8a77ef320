"""The evidence: its passages, an index of their sentences, and retrieval."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence, Set
from functools import cache, lru_cache
from itertools import accumulate, chain

from stipule.grounding.reading.document import Document, Keys, Sentence
from stipule.grounding.reading.lexicon import keys_of, opposites_of
from stipule.grounding.reading.places import Place
from stipule.grounding.reading.records import read_fields
from stipule.grounding.reading.values import Value
from stipule.grounding.requests import Passage
from stipule.runtime.errors import InputError

MAX_EVIDENCE_CHARACTERS, MAX_RESPONSE_CHARACTERS = 5_000_000, 500_000
#: A search follows a key to this many sentences. Beyond that, it goes by the subject too.
_COMMON = 60


class Evidence:
    """All the passages, read once. Nothing in it depends on a response."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages
        #: The fields that say yes, no or nothing, with the keys that name each, by the first key.
        self.flags: dict[str, list[tuple[Sentence, Keys]]] = {}
        self.sources = [self._read(passage.text, at) for at, passage in enumerate(passages)]
        self.sentences = [sentence for document in self.sources for sentence in document.sentences]
        self.values = {value: sentence for sentence in self.sentences for value in sentence.values}
        self._places: dict[Value, Place] = {}
        self.drugs = set[str]().union(*(document.drugs for document in self.sources))
        self.proper = set[str]().union(*(document.proper for document in self.sources))
        index, about = defaultdict(list), defaultdict(list)
        for sentence in self.sentences:
            about[sentence.subject].append(sentence)
            for key in sentence.keys:
                index[key].append(sentence)
        #: The sentences that have each key, and those on each subject.
        self.index, self.about = dict(index), dict(about)
        self._excluded_by: dict[str, tuple[str, ...]] = {}
        for key in filter(opposites_of, index):
            for other in opposites_of(key):
                self._excluded_by[other] = (*self._excluded_by.get(other, ()), key)
        #: The named things that have a passage, a heading, a row or a record of their own.
        self.topics = {s.subject for s in self.sentences if s.field or s.kind in ("row", "heading")}
        self.topics |= {d.sentences[0].subject for d in self.sources if d.sentences}
        self.topics.discard(Keys())

    def _read(self, text: str, source: int) -> Document:
        if (fields := read_fields(text)) is None:
            return Document(text, "text", source=source)
        lines = [f"{f.group} {f.label}: {f.answer or f.value}\n\n".lstrip(" :") for f in fields]
        document = Document("".join(lines), "text", source=source)
        starts, keys_in = [0, *accumulate(map(len, lines))], cache(keys_of)
        for sentence in document.sentences:
            sentence.field = field = fields[bisect_right(starts, sentence.start) - 1]
            titles = list(chain.from_iterable(field.titles))[:4]
            sentence.subject = Keys(keys_in(titles[0] if titles else ""))
            # `TakeOut` is "take out" and "takeout".
            for keys in map(keys_in, dict.fromkeys([field.label, field.label.replace(" ", "")])):
                sentence.keys = set() if field.answer == "unknown" else sentence.keys.union(keys)
                if keys and field.answer:
                    self.flags.setdefault(keys[0], []).append((sentence, Keys(keys)))
            sentence.context = sentence.keys.union(keys_in(" ".join(titles)))
        return document

    def read(self, text: str, mode: str = "text") -> Document:
        """Read a response or a query, knowing the names that the evidence has."""
        if len(text) > MAX_RESPONSE_CHARACTERS:
            limit = f"the limit of {MAX_RESPONSE_CHARACTERS:,} characters"
            raise InputError(f"a response, query or summary is over {limit}")
        return Document(text, mode, self.proper)

    def place(self, value: Value) -> Place:
        """Work out the place of one of its values, once."""
        if value not in self._places:
            self._places[value] = Place(value, self.values[value])
        return self._places[value]

    def opposites(self, key: str) -> tuple[str, ...]:
        """Give the keys that exclude a key. Of those with an "un-", only the evidence's own."""
        return opposites_of(key) + self._excluded_by.get(key, ())

    def rank(self, keys: Set[str], subject: Keys) -> list[Sentence]:
        """Order the sentences by how many of the keys they have, where a rare key counts more."""
        worth, size = dict[Sentence, float](), len(self.sentences) + 1
        for key in sorted(self.index.keys() & keys):
            having = self.index[key]
            weight = math.log(1 + size / (len(having) + 1))
            if len(having) > _COMMON:
                own = [each for each in self.about.get(subject, [])[:_COMMON] if key in each.keys]
                having = list(dict.fromkeys(own + having[:_COMMON]))
            for sentence in having:
                worth[sentence] = worth.get(sentence, 0) + weight
        for sentence in self.about.get(subject, [])[:_COMMON] if subject else ():
            if sentence in worth:
                worth[sentence] += 0.1 if subject <= sentence.keys else 1
        return sorted(worth, key=worth.__getitem__, reverse=True)


_remembered = lru_cache(maxsize=8)(Evidence)


def read_evidence(passages: Sequence[Passage]) -> Evidence:
    """Read the passages. The last few short ones are kept, as each new attempt brings them back."""
    if (size := sum(len(passage.text) for passage in passages)) > MAX_EVIDENCE_CHARACTERS:
        limit = f"the limit of {MAX_EVIDENCE_CHARACTERS:,} characters"
        raise InputError(f"the evidence is over {limit}")
    return _remembered(tuple(passages)) if size < 100_000 else Evidence(passages)
