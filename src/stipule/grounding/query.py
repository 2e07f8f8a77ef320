"""Does the response answer a query or goal, and could the evidence?"""

from typing import NamedTuple

from stipule.grounding.claims import Response, Trace
from stipule.grounding.document import Sentence
from stipule.grounding.evidence import Evidence
from stipule.grounding.lexicon import WORD, lexicon
from stipule.grounding.names import Name, any_match
from stipule.grounding.scan import scan
from stipule.grounding.values import Value


class _Measure(NamedTuple):
    """A kind of value that a query can ask for. No dimensions means any amount."""

    cue: str
    noun: str
    dimensions: tuple[str, ...]

    def fits(self, value: Value) -> bool:
        if self.dimensions:
            return value.dimension in self.dimensions
        return value.dimension != "address"


_MEASURES = (
    _Measure("asks_money", "price", ("money",)),
    _Measure("asks_mass", "weight", ("mass",)),
    _Measure("asks_moment", "date or time", ("date", "clock")),
    _Measure("asks_amount", "amount", ()),
)


class Answer(NamedTuple):
    """How far a response answers. `gap` says what is missing, if anything is."""

    quality: float
    gap: str | None


class Query:
    """What a query or a goal asks for: of which things, which measures, and what else."""

    def __init__(self, text: str, evidence: Evidence) -> None:
        self.document = evidence.read(text)
        self._evidence = evidence
        spans = scan(text, "query")
        self._measures = [measure for measure in _MEASURES if spans[measure.cue]]
        self._cheapest, self._best = bool(spans["asks_cheapest"]), bool(spans["asks_best"])
        self._is_polar = bool(spans["asks_whether"])
        self._who = any(span.start == 0 for span in spans["asks_who"])
        names = [name for name in self.document.names if name.can_own]
        self._names = [name for name in names if evidence.knows(name)]
        self._unknown = [name for name in names if name not in self._names]
        cues = [span for name, found in spans.items() if name != "asks_kind" for span in found]
        kinds = {span.end + 1 for span in spans["asks_kind"]}
        words = [
            word
            for sentence in self.document.sentences
            for word in sentence.words
            if word.key and not word.cue and not any(c.start <= word.start < c.end for c in cues)
        ]
        # In "which laptop", the noun is the kind of thing, and an answer need not repeat it.
        self._kinds = {word.key for word in words if word.start in kinds} | self._kinds_named()
        self._degrees = {word.key for word in words if text[: word.start].lower().endswith("how ")}
        self._focus = {word.key: text[word.start : word.end] for word in words}
        self._focus |= {
            lexicon()[name.words[0]]: text[name.start : name.end]
            for name in self.document.names
            if not name.can_own
        }
        self._on_topic = bool(self._names) or any(map(evidence.has, self._focus))
        for key in self._kinds:
            self._focus.pop(key, None)

    def _kinds_named(self) -> set[str]:
        """Find nouns that the evidence sets beside a name: "the Air 14 laptop costs"."""
        kinds = set()
        for document in self._evidence.documents:
            for sentence in document.sentences[:1]:
                for name in sentence.names[:1]:
                    after = WORD.findall(document.text, name.end, min(name.end + 40, sentence.end))
                    if len(after) > 2 and not after[0].endswith(("s", "ed")):
                        kinds.add(lexicon()[after[0]])
        return kinds

    def evidence_gap(self) -> str | None:
        """Say what the evidence lacks, if it could not answer."""
        evidence = self._evidence
        if self._unknown and not self._names:
            return f"nothing on {self._written(self._unknown[0])}"
        if not self._on_topic and (self._focus or self._kinds) and not self._measures:
            return "nothing on what was asked"
        about = [s for name in self._names for s in evidence.about(name)] or evidence.sentences
        missing = [measure for measure in self._measures if not self._is_available(measure)]
        found = [key for key in self._focus if any(key in sentence.keys for sentence in about)]
        if missing and not (found and len(found) == len(self._focus)):
            return f"no {missing[0].noun} for what was asked"
        is_general = self._best or any(measure.dimensions for measure in self._measures)
        if self._focus and not found and not self._cheapest and not (is_general and self._on_topic):
            return f'nothing on "{" ".join(self._focus.values())}"'
        return None

    def _is_available(self, measure: _Measure) -> bool:
        about = [s for name in self._names for s in self._evidence.about(name)]
        sentences = about or self._evidence.sentences
        return any(measure.fits(value) for sentence in sentences for value in sentence.values)

    def _written(self, name: Name) -> str:
        return self.document.text[name.start : name.end]

    def answered_by(self, response: Response) -> Answer:
        """Judge the response against each thing that is asked for."""
        if response.bare_answer:
            return Answer(1, None)
        if not response.traces or (response.abstains and self.evidence_gap()):
            return Answer(0, "it gives no answer")
        gaps = [
            self._comparison_gap(response),
            self._reason_gap(response),
            self._person_gap(response),
        ]
        quality = 1.0
        # In "the flight from Oslo", Oslo only picks out the subject, and need not be repeated.
        named = [name for name in self._names if self._evidence.is_subject(name)]
        subjects: list[Name | None] = [*named]
        if len(subjects) > 1 and not self._measures:
            gaps += [self._subject_gap(name, response) for name in named]
            subjects = []
        for name in subjects or [None]:
            traces = [trace for trace in response.traces if name is None or _is_about(trace, name)]
            share = self._share_covered(traces if len(subjects) < 2 else response.traces)
            quality = min(quality, share)
            gaps += [name and self._subject_gap(name, response), self._measure_gap(name, traces)]
            if share <= 0.5:
                gaps.append(f'it does not speak of "{" ".join(self._focus.values())}"')
        gap = next(filter(None, gaps), None)
        return Answer(round(quality * 0.4 if gap else quality, 2), gap)

    def _subject_gap(self, name: Name, response: Response) -> str | None:
        if any(_is_about(trace, name) for trace in response.traces):
            return None
        return f"it says nothing of {self._written(name)}"

    def _measure_gap(self, name: Name | None, traces: list[Trace]) -> str | None:
        values = [value for trace in traces for value in trace.sentence.values]
        values += [f.value for t in traces for each in t.comparisons for f in each.facts]
        for measure in self._measures:
            if any(map(measure.fits, values)):
                continue
            # "Delivery is free" and "on Mondays" answer without a figure.
            if self._focus and self._share_covered(traces) == 1 and not self._has_figure(measure):
                continue
            return f"it gives no {measure.noun}" + (f" for {self._written(name)}" if name else "")
        return None

    def _has_figure(self, measure: _Measure) -> bool:
        closest = self._evidence.closest(self._focus, self._names, 1)
        return any(measure.fits(value) for sentence in closest for value in sentence.values)

    def _share_covered(self, traces: list[Trace]) -> float:
        """Return the share of the query's own words that the claims, or their facts, take up."""
        said = set[str]().union(*(t.sentence.keys | t.sentence.carried_keys for t in traces))
        for trace in traces:
            topics = [name for s in (trace.sentence, *trace.near[:1]) for name in s.topic]
            said.update(lexicon()[word] for name in topics for word in name.words)
            # "It is closed" answers "Is it open?".
            said.update(
                *(lexicon().contrasts(key) for key in trace.sentence.keys if self._is_polar)
            )
            for fact in trace.facts:
                said.update(key for key, tie in fact.ties.items() if tie == 1)
        wanted = [key for key in self._focus if key in said or self._is_stated(key)]
        if wanted and not self._best:
            return sum(key in said for key in wanted) / len(wanted)
        return 0 if self._focus and not wanted and self.evidence_gap() else 1

    def _is_stated(self, key: str) -> bool:
        """Whether the evidence has the word. In "how common", it only asks for a degree."""
        return self._evidence.has(key) and key not in self._degrees

    def _comparison_gap(self, response: Response) -> str | None:
        if not self._cheapest:
            return None
        sentences = [trace.sentence for trace in response.traces]
        prices = sum(v.dimension == "money" for sentence in sentences for v in sentence.values)
        compares = any(p.opener == "than" for sentence in sentences for p in sentence.phrases)
        if prices and prices + compares >= min(2, len(self._evidence.by_dimension["money"])):
            return None
        return "it shows no price comparison"

    def _person_gap(self, response: Response) -> str | None:
        def names_someone(sentence: Sentence) -> bool:
            known = (*self._names, *sentence.topic[: sentence.document is not response.document])
            return any(not any_match((name,), known) for name in sentence.names)

        if not self._who or any(names_someone(trace.sentence) for trace in response.traces):
            return None
        closest = self._evidence.closest(self._focus, self._names, 1)
        return "it does not say who" if any(map(names_someone, closest)) else None

    def _reason_gap(self, response: Response) -> str | None:
        if not self._best:
            return None
        asked = self._focus.keys() | self._kinds | {lexicon()["best"], lexicon()["recommend"]}
        for trace in response.traces:
            said = {word.key for word in trace.sentence.words} - asked
            if trace.facts or trace.comparisons or any(map(self._evidence.has, said)):
                return None if response.praises or self._chooses(response) else "it makes no choice"
        return "it gives no reason for its choice"

    @staticmethod
    def _chooses(response: Response) -> bool:
        """Whether a response with no word of praise still singles one thing out."""
        words = [word for trace in response.traces for word in trace.sentence.words]
        openers = [p.opener for trace in response.traces for p in trace.sentence.phrases]
        return any(word.cue == "comparative" for word in words) or "clause_break" in openers


def _is_about(trace: Trace, name: Name) -> bool:
    sentence = trace.sentence
    names = (*sentence.names, *sentence.topic, *(sentence.header.names if sentence.header else ()))
    return any_match((name,), names) or {lexicon()[word] for word in name.words} <= sentence.keys
