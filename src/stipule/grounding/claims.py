"""Split a response into claims, and set each beside the evidence that bears on it."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple

from stipule.grounding.reading.document import Document, Keys, Phrase, Sentence
from stipule.grounding.reading.evidence import Evidence
from stipule.grounding.reading.lexicon import keys_of
from stipule.grounding.reading.values import INTERVAL, NUMBER, Value
from stipule.runtime.builtin import policy

Status = Literal["supported", "contradicted", "invented", "unsupported"]
#: A fault that is sure fails its claim whatever the threshold.
SURE, UNSURE = 1.0, 0.5


@dataclass(frozen=True, slots=True)
class EvidenceSpan:
    """A passage of the evidence. `source` is the position of its text in the caller's list."""

    source: int
    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class Claim:
    """A sentence or table row of the response, and what the evidence says of it."""

    text: str
    start: int
    end: int
    verdict: Status
    reason: str | None
    evidence: EvidenceSpan | None
    #: The model's probability that the evidence implies the claim, if a model was asked.
    entailment: float | None = None
    #: The fitted chance that the evidence bears the claim out. A sure fault makes it 0.
    support: float = 1.0

    @property
    def supported(self) -> bool:
        """Whether the evidence bears the claim out."""
        return self.verdict == "supported"

    def to_dict(self) -> dict[str, Any]:
        """Return the claim as JSON data."""
        return asdict(self)


class Fault(NamedTuple):
    """A reason not to accept a claim. One that is less than sure only lowers its support."""

    kind: str
    strength: float
    verdict: Status
    reason: str
    source: Sentence | None


class Given(NamedTuple):
    """The words and values of the query, which need no evidence."""

    keys: set[str]
    values: list[Value]

    def has(self, value: Value) -> bool:
        """Whether the query has a value, if only as part of a name: "LDL 88"."""
        return any(map(value.equals, self.values)) or f"{value.number:g}" in self.keys


class Trace:
    """A claim, with the evidence that was retrieved for it and what the checks found."""

    def __init__(self, sentence: Sentence, evidence: Evidence, given: Given) -> None:
        self.sentence, self.evidence, self.given = sentence, evidence, given
        #: The phrases that assert something, their words by key, and their values.
        self.phrases = phrases = self._asserted()
        self.words = words = {key: word for p in phrases for key, word in p.words.items()}
        self.values = [value for phrase in phrases for value in phrase.values]
        for key in keys_of(" ".join(sentence.texts("praise"))) if sentence.spans("praise") else ():
            words.pop(key, None)
        keys = set[str]().union(*[phrase.keys for phrase in phrases])
        self.near = evidence.rank(keys, sentence.subject)[:3]
        self.near.sort(key=lambda each: -len(keys & each.context))
        #: The words that the evidence and the query both lack.
        new = [key for key in words if key not in evidence.index and key not in given.keys]
        self.new = {key: words[key] for key in new if not self._is_respelt(key)}
        self.faults: list[Fault] = []
        self.sure_fault: Fault | None = None
        #: Whether the evidence's values bear out a comparison in it.
        self.compares = False
        self.features: dict[str, float] = {}
        self.entailment: float | None = None
        self.support = 0.0

    def report(self, kind: str, strength: float, source: Sentence | None, *quoted: object) -> None:
        """Record one of the faults of rules/grounding/faults.toml, with a strength from 0 to 1."""
        verdict, reason = policy("grounding/faults")[kind]
        self.faults.append(fault := Fault(kind, strength, verdict, reason.format(*quoted), source))
        self.sure_fault = self.sure_fault or (fault if strength >= SURE else None)

    def _asserted(self) -> list[Phrase]:
        """Leave out what claims nothing: labels, lead-ins, questions, courtesies and the like."""
        sentence, phrases = self.sentence, self.sentence.phrases
        for start, end, _ in sentence.page.spans["source_list"]:
            # The list is over where a paragraph of prose begins.
            above, _, line = sentence.page.text[start : sentence.start + 1].rpartition("\n")
            if start <= sentence.start < end and not (above.endswith("\n") and line[0].isalpha()):
                return []
        is_label = sentence.kind == "heading" and not sentence.spans("asserting")
        is_lead_in = sentence.text.endswith((":", ":**"))
        if is_label or is_lead_in or sentence.kind == "header" or sentence.spans("question"):
            # A heading that names another drug spoils all that stands under it.
            strange = set() if sentence.spans("question") else sentence.page.drugs
            strange = strange.difference(self.evidence.drugs, self.given.keys)
            return [phrase for phrase in phrases if _has_measure(phrase) or phrase.keys & strange]
        for cue in sentence.spans("aside"):
            aside = [phrase for phrase in sentence.phrases if phrase.start <= cue.start][-1]
            # A condition goes with its advice: "if it hurts, see a doctor".
            conditions = [span.start for span in sentence.spans("condition")]
            ifs = {phrase.clause for phrase in phrases if phrase.start in conditions}
            kept = [p for p in phrases if p.start < aside.start or p.clause > aside.clause]
            kept = [p for p in kept if p.clause not in ifs & {aside.clause, aside.clause + 1}]
            phrases = [phrase for phrase in phrases if phrase in kept or _has_measure(phrase)]
        return phrases

    def _is_respelt(self, key: str) -> bool:
        """Whether the evidence has it with or without "un-", or written out (AF, CrCl)."""
        word, known = self.words[key], self.evidence.index
        if word[1:].islower():
            opposites = self.evidence.opposites(key)
            return any(other in known and (key in other or other in key) for other in opposites)
        capitals = "".join(filter(str.isupper, word)).lower()
        initials = ("".join(w[0] for w in s.text.lower().split() if len(w) > 3) for s in self.near)
        return len(capitals) > 1 and word.isalpha() and any(capitals in each for each in initials)


class Response:
    """A response, with a trace for each of its claims."""

    def __init__(self, text: str, evidence: Evidence, query: Document | None = None) -> None:
        self.document, self.evidence = evidence.read(text, "response"), evidence
        self.spans, asked = self.document.spans, query.sentences if query else []
        keys = set[str]().union(*(sentence.keys for sentence in asked))
        given = Given(keys, [value for sentence in asked for value in sentence.values])
        # "It costs $9" speaks of what the query named.
        names = {key for sentence in asked for phrase in sentence.phrases for key in phrase.names}
        named = next((each for each in evidence.about if each and each <= names), Keys())
        for sentence in self.document.sentences:
            sentence.subject = sentence.subject or named
        #: How many more claims the same answer makes elsewhere, as a summary does in key points.
        self.others, self.is_answer = 0, query is not None
        traces = (Trace(sentence, evidence, given) for sentence in self.document.sentences)
        self.traces = [trace for trace in traces if trace.words or trace.values]


def _has_measure(phrase: Phrase) -> bool:
    """Whether it has a price, a dose or the like, which is checked wherever it stands."""
    return any(value.unit not in (NUMBER, INTERVAL) for value in phrase.values)
