"""The evidence, indexed by word, name and value."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from stipule.grounding.document import Document, Sentence
from stipule.grounding.lexicon import lexicon
from stipule.grounding.names import Name, any_match, proper_words
from stipule.grounding.scan import scan
from stipule.grounding.values import Value
from stipule.runtime.errors import InputError

MAX_EVIDENCE_CHARACTERS = 5_000_000
MAX_RESPONSE_CHARACTERS = 500_000

_OWNER_WEIGHT = 2.0
_COMMON = 20


class _Profile(NamedTuple):
    """Where a named thing occurs, and the kinds of value that it has."""

    documents: set[Document]
    measures: set[str]


class Evidence:
    """Answers "where is this said?" for any number of claims."""

    def __init__(self, texts: Sequence[str]) -> None:
        if sum(map(len, texts)) > MAX_EVIDENCE_CHARACTERS:
            raise InputError(
                f"the evidence is over the limit of {MAX_EVIDENCE_CHARACTERS:,} characters"
            )
        scans = [(text, scan(text, "text")) for text in texts]
        self._proper = set[str]().union(*(proper_words(*scanned) for scanned in scans))
        self.documents = [Document(*scanned, self._proper, as_evidence=True) for scanned in scans]
        self.sentences = [s for document in self.documents for s in document.sentences]
        self.by_key: defaultdict[str, list[Sentence]] = defaultdict(list)
        self.by_dimension: defaultdict[str, list[tuple[Value, Sentence]]] = defaultdict(list)
        self._by_name_word: defaultdict[str, dict[tuple[str, ...], Name]] = defaultdict(dict)
        self._by_name: defaultdict[tuple[str, ...], list[Sentence]] = defaultdict(list)
        self._about: dict[tuple[str, ...], dict[Sentence, None]] = {}
        self._profiles: dict[tuple[str, ...], _Profile] = {}
        by_key = self.by_key
        for sentence in self.sentences:
            for key in sentence.keys:
                by_key[key].append(sentence)
            for value in sentence.values:
                self.by_dimension[value.dimension].append((value, sentence))
            columns = sentence.header.names if sentence.header else ()
            for name in (*sentence.names, *sentence.topic, *columns):
                if name.words not in self._by_name:
                    for word in name.words:
                        self._by_name_word[word][name.words] = name
                self._by_name[name.words].append(sentence)

    def read(self, text: str) -> Document:
        """Read a response or a query, knowing the evidence's names."""
        if len(text) > MAX_RESPONSE_CHARACTERS:
            raise InputError(
                f"a response, query or summary is over the limit of "
                f"{MAX_RESPONSE_CHARACTERS:,} characters"
            )
        spans = scan(text, "text")
        return Document(text, spans, self._proper | proper_words(text, spans), as_evidence=False)

    def has(self, key: str) -> bool:
        """Whether some word of the evidence has this key."""
        return key in self.by_key

    def weight(self, key: str) -> float:
        """How much a key says about where a claim comes from: rare ones say most."""
        return math.log(1 + len(self.sentences) / len(self.by_key.get(key) or "1"))

    def names_like(self, name: Name) -> list[Name]:
        """Return the evidence's spellings of a name."""
        near = {k: v for word in name.words for k, v in self._by_name_word.get(word, {}).items()}
        return [other for other in near.values() if name.matches(other)]

    def about(self, name: Name) -> dict[Sentence, None]:
        """Return, as an ordered set, the sentences with the name in them or as their topic."""
        if name.words not in self._about:
            like = self.names_like(name)
            found = (sentence for other in like for sentence in self._by_name[other.words])
            self._about[name.words] = dict.fromkeys(found)
        return self._about[name.words]

    def closest(self, keys: Iterable[str], owners: Iterable[Name], count: int) -> list[Sentence]:
        """Return the sentences that share most with a claim, best first."""
        scores: defaultdict[Sentence, float] = defaultdict(float)
        for name in {name.words: name for name in owners}.values():
            for sentence in self.about(name):
                scores[sentence] += _OWNER_WEIGHT
        for _, key in sorted((len(self.by_key[key]), key) for key in keys if key in self.by_key):
            weight, holders = self.weight(key), self.by_key[key]
            if len(holders) > max(len(scores), _COMMON) and len(scores) > count:
                # A common word ranks the candidates that rarer ones found, and adds none.
                holders = [sentence for sentence in scores if key in sentence.keys]
            for sentence in holders:
                scores[sentence] += weight
        return sorted(scores, key=scores.__getitem__, reverse=True)[:count]

    def knows(self, name: Name) -> bool:
        """Whether the evidence has the name: whole, in part, in any case, or as initials."""
        if name.words in self._by_name:
            return True
        ours, known = set(name.words), lexicon()
        for other in self.names_like(name):
            added = ours - set(other.words)
            if (
                all(
                    not word.isdigit() and (not known[word] or self.has(known[word]))
                    for word in added
                )
                and len(added) <= 1
                and not (added & self._by_name_word.keys())
            ):
                return True
        if len(name.words) == 1 and self.has(known[name.words[0]]):
            return True
        if self.quotes(name.words):
            return True
        if len(name.words) == 1:
            return self._resembles(name.words[0])
        if "".join(word[0] for word in name.words) in self._by_name_word:
            return True
        keys = {known[word] for word in name.words} - {""}
        if not keys or not all(map(self.has, keys)):
            return not keys
        # Words taken from two names make a third that nobody mentioned.
        return len(ours & self._by_name_word.keys()) < 2 or (
            not any(map(str.isdigit, ours))
            and any(keys <= sentence.keys for sentence in self.by_key[min(keys)])
        )

    def _resembles(self, word: str) -> bool:
        """Match `Russian` to `Russia`, and `EU` to `European Union`."""
        if len(word) >= 5 and word.isalpha():
            return any(
                other.startswith(word[: max(len(word) - 3, 5)]) and abs(len(other) - len(word)) <= 3
                for other in self._by_name_word
            )
        return any(word == "".join(part[0] for part in words) for words in self._by_name)

    def quotes(self, words: Sequence[str]) -> bool:
        """Whether these bare words stand in the evidence in this order."""
        known, wanted = lexicon(), f" {' '.join(words)} "
        holders = [self.by_key.get(key, []) for word in words if (key := known[word])]
        documents = dict.fromkeys(s.document for s in min(holders, key=len, default=self.sentences))
        return any(wanted in document.running_text for document in documents)

    def is_about_another(
        self, ours: tuple[Name, ...], theirs: tuple[Name, ...], at: Sentence
    ) -> bool:
        """Whether a statement about `theirs` cannot be one about `ours`.

        Carried topics are guesses, so different names are not enough. Ours must be absent from that
        piece of evidence, or be a thing of the same kind: one that is measured in the same way.
        """
        if not ours or not theirs or any_match(ours, theirs):
            return False
        profiles = [self._profile(name) for name in ours]
        if not any(at.document in profile.documents for profile in profiles):
            return any(profile.documents for profile in profiles)
        return any(
            profile.measures & self._profile(name).measures
            for profile in profiles
            for name in theirs
        )

    def is_subject(self, name: Name) -> bool:
        """Whether the evidence says things of the name, and does not merely mention it."""
        return any(any_match((name,), sentence.topic) for sentence in self.about(name))

    def _profile(self, name: Name) -> _Profile:
        if name.words not in self._profiles:
            about = self.about(name)
            measures = {
                value.dimension
                for sentence in about
                for value in sentence.values
                if sentence.kind == "row"
                or len(sentence.values) > 1
                or any_match((name,), sentence.topic)
            }
            documents = {sentence.document for sentence in about}
            self._profiles[name.words] = _Profile(documents, measures - {"number", "date"})
        return self._profiles[name.words]
