"""Split a response into claims, and tie each one to the evidence that bears on it."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import zip_longest
from typing import Any

from stipule.grounding.attribution import is_derived, is_respaced, trace_value
from stipule.grounding.comparisons import Comparison, check_comparisons
from stipule.grounding.document import Document, Sentence
from stipule.grounding.entailment import Entailment, premise_for
from stipule.grounding.evidence import Evidence
from stipule.grounding.facts import Fact
from stipule.grounding.faults import Fault, Status
from stipule.grounding.lexicon import WORD, bare, lexicon
from stipule.grounding.names import Name
from stipule.grounding.polarity import check_polarity
from stipule.grounding.scan import scan
from stipule.grounding.values import Value
from stipule.grounding.wording import RESPONSE, Tolerance, check_wording, verbatim_source
from stipule.runtime.scan import Span

_NEAR = 4
_SHORTEST_QUOTE = 3
#: The model's scores crowd near 0 and 1, and a true paraphrase often gets a low one.
_MODEL_ACCEPTS = 0.1
#: It takes more to overrule a negation or an opposite that the exact tier found.
_MODEL_OVERRULES = 0.5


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
    #: "supported", "contradicted", "invented" or "unsupported".
    verdict: Status
    reason: str | None
    evidence: EvidenceSpan | None
    #: The model's probability that the evidence implies the claim, if a model was asked.
    entailment: float | None = None

    @property
    def supported(self) -> bool:
        """Whether the evidence bears the claim out."""
        return self.verdict == "supported"

    def to_dict(self) -> dict[str, Any]:
        """Return the claim as JSON data."""
        return asdict(self)


@dataclass(slots=True)
class Trace:
    """A claim with the working behind it."""

    sentence: Sentence
    near: list[Sentence]
    facts: list[Fact] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    fault: Fault | None = None
    entailment: float | None = None


class Response:
    """A response, with each of its claims traced to the evidence."""

    def __init__(
        self,
        text: str,
        evidence: Evidence,
        *,
        query: Document | None = None,
        tolerance: Tolerance = RESPONSE,
        model: Entailment | None = None,
    ) -> None:
        self.document = evidence.read(text)
        self._evidence, self._query, self._tolerance = evidence, query, tolerance
        self._spans = scan(text, "response")
        self.abstains = bool(self._spans["abstention"])
        self.praises = bool(self._spans["praise"])
        self._asked = {key for s in query.sentences for key in s.keys} if query else set()
        self._has_values = any(sentence.values for sentence in self.document.sentences)
        self._assume_subject()
        self.traces = [self._trace(s) for s in self.document.sentences if self._is_claim(s)]
        self.bare_answer = self._trace_bare_answer()
        if model:
            for trace in self.traces:
                self._ask(model, trace)

    def claims(self) -> tuple[Claim, ...]:
        """Report each claim."""
        traces = [self.bare_answer] if self.bare_answer else []
        return tuple(map(self._claim, traces + self.traces))

    def _claim(self, trace: Trace) -> Claim:
        sentence, fault = trace.sentence, trace.fault
        sources = [fault.source] if fault else [fact.sentence for fact in trace.facts[:1]]
        source, span = next(filter(None, [*sources, *trace.near]), None), None
        if source:
            position = self._evidence.documents.index(source.document)
            span = EvidenceSpan(position, source.start, source.end, source.text)
        return Claim(
            text=sentence.text,
            start=sentence.start,
            end=sentence.end,
            verdict=fault.status if fault else "supported",
            reason=fault.reason if fault else None,
            evidence=span,
            entailment=trace.entailment,
        )

    def _within(self, name: str, sentence: Sentence) -> Sequence[Span]:
        spans = self._spans[name]
        if not spans:
            return ()
        first, last = (bisect_left(spans, (edge,)) for edge in (sentence.start, sentence.end))
        return spans[first:last]

    def _assume_subject(self) -> None:
        """Read "It costs $5" as a claim about the one thing that the query names."""
        asked = [name for name in self._query.names if name.can_own] if self._query else []
        for sentence in self.document.sentences:
            if len(asked) == 1 and not sentence.topic and not sentence.header:
                sentence.topic = (asked[0],)

    def _is_claim(self, sentence: Sentence) -> bool:
        unknown = [name for name in sentence.names if not self._evidence.knows(name)]
        if sentence.kind in ("heading", "header"):
            return bool(sentence.values) or any(map(_is_distinctive, unknown))
        if sentence.values:
            return True
        if self._within("abstention", sentence):
            return False
        if unknown:
            return True
        if self._within("question", sentence):
            return False
        if sentence.kind == "other" or sentence.text.rstrip("*_").endswith(":"):
            return False
        if courtesy := self._within("courtesy", sentence):
            # "Sorry, but it has no touchscreen" still claims something.
            rest = [p for p in sentence.phrases if p.words and p.words[0].start > courtesy[-1].end]
            return any(phrase.opener not in ("", "joiner") and phrase.names for phrase in rest)
        return bool(sentence.keys)

    def _trace(self, sentence: Sentence) -> Trace:
        evidence = self._evidence
        owners = (*sentence.names, *sentence.topic)
        keys = sentence.keys | (set() if sentence.topic else sentence.carried_keys)
        trace = Trace(sentence, evidence.closest(keys, owners, _NEAR))
        if not trace.near and not sentence.words and not sentence.names:
            alike = (evidence.by_dimension.get(value.dimension, []) for value in sentence.values)
            trace.near = [source for found in alike for _, source in found[:_NEAR]]
        # Word for word is not enough where the subject stands in another sentence.
        stands_alone = not sentence.header and (sentence.names or not sentence.topic)
        if stands_alone and (source := verbatim_source(sentence, trace.near)):
            trace.near, trace.facts = [source], [Fact(value, source) for value in source.values]
            return trace
        trace.comparisons = check_comparisons(sentence, evidence)
        trace.fault = (
            self._unknown_name(sentence)
            or self._wrong_value(trace)
            or self._misquote(sentence)
            or next((each.fault for each in trace.comparisons if each.fault), None)
            or self._wrong_words(trace)
        )
        return trace

    def _unknown_name(self, sentence: Sentence) -> Fault | None:
        names = sentence.names
        if sentence.kind in ("heading", "header"):
            names = list(filter(_is_distinctive, names))
        for name in names:
            if not self._evidence.knows(name) and not self._is_occasion(name, sentence):
                written = self.document.text[name.start : name.end]
                return Fault("invented", f'"{written}" is not in the evidence')
        return None

    def _is_occasion(self, name: Name, sentence: Sentence) -> bool:
        """Whether a name comes from the query, and is not what the claim is about."""
        asked = self._query.names if self._query else []
        return name not in sentence.topic and any(name.words == other.words for other in asked)

    def _wrong_value(self, trace: Trace) -> Fault | None:
        sentence, evidence = trace.sentence, self._evidence
        faults = []
        for value in sentence.values:
            claimed = Fact(value, sentence)
            near = trace.near
            if len(sentence.values) > 1:
                near = evidence.closest(claimed.phrase.keys, claimed.owners, _NEAR - 1) + near[:1]
            found = trace_value(claimed, evidence, near)
            if isinstance(found, Fact):
                trace.facts.append(found)
                found = self._holds_for_all(claimed, near) or found
            if isinstance(found, Fault) and not _is_implied(claimed, trace, near):
                faults.append((value, found))
        for value, fault in faults:
            if not self._within("total", sentence) or not is_derived(value, self._parts(trace), 1):
                return fault
        return None

    def _parts(self, trace: Trace) -> list[Value]:
        """Return the values that a total may add up: the others in the response."""
        others = [v for s in self.document.sentences if s is not trace.sentence for v in s.values]
        stated = [fact.value for fact in trace.facts]
        about = [s for name in trace.sentence.names for s in self._evidence.about(name)]
        return stated or others or [value for s in about for value in s.values]

    def _holds_for_all(self, claimed: Fact, near: list[Sentence]) -> Fault | None:
        """Check "both have 16 GB" for each of them."""
        sentence = claimed.sentence
        alike = [value for value in sentence.values if value.dimension == claimed.value.dimension]
        if len(alike) > 1 or not self._within("every", sentence):
            return None
        measured = self._evidence.by_dimension[claimed.value.dimension]
        names = (
            [name for name in sentence.names if name.can_own]
            or [name for name in self.document.names if name.can_own]
            or [name for _, source in measured for name in source.topic]
        )
        for name in {name.words: name for name in names}.values():
            claimed.owners = (name,)
            if isinstance(found := trace_value(claimed, self._evidence, near), Fault):
                return found
        return None

    def _misquote(self, sentence: Sentence) -> Fault | None:
        for span in self._within("quote", sentence):
            quote = self.document.text[span.start : span.end]
            for part in quote.replace("\u2026", "...").split("..."):
                words = [bare(word) for word in WORD.findall(part)]
                if len(words) >= _SHORTEST_QUOTE and not self._evidence.quotes(words):
                    return Fault("invented", f"the quotation {quote} is not in the evidence")
        return None

    def _wrong_words(self, trace: Trace) -> Fault | None:
        sentence, evidence = trace.sentence, self._evidence
        if sentence.kind in ("heading", "header", "other"):
            return None
        settled = {each.word.start for each in trace.comparisons}
        compares_names = any(p.opener == "than" and p.names for p in sentence.phrases)
        for word in sentence.words if compares_names else ():
            is_open = word.cue == "comparative" and word.start not in settled
            if is_open and not evidence.has(word.key):
                return Fault("unsupported", "the evidence has no such comparison", firm=False)
        for span in self._within("absolute", sentence):
            words = self.document.text[span.start : span.end].lower().split()
            absolute = "only" if "only" in words else words[0]
            if not settled and not any(absolute in source.text.lower() for source in trace.near):
                return Fault("unsupported", f'the evidence does not say "{absolute}"', firm=False)
        excused = settled | self._excused(trace)
        near = list(dict.fromkeys([*trace.near, *(fact.sentence for fact in trace.facts)]))
        for phrase in sentence.phrases:
            if phrase.keys and not any(phrase.keys & source.keys for source in near):
                near += evidence.closest(phrase.keys, phrase.owners, 1)
        return check_polarity(sentence, evidence, near, settled) or check_wording(
            sentence, evidence, near, excused, self._tolerance
        )

    def _excused(self, trace: Trace) -> set[int]:
        """Find the words that need no evidence: labels, link texts, courtesies and judgements."""
        sentence, text = trace.sentence, self.document.text
        spans = self._within("courtesy", sentence)
        praise = self._within("praise", sentence)
        has_reasons = self._has_values or any(
            self._evidence.has(word.key) and word.key not in self._asked for word in sentence.words
        )
        graded = {each.word.end + 1 for each in trace.comparisons if sentence.values}
        excused = set()
        for phrase, following in zip_longest(sentence.phrases, sentence.phrases[1:]):
            is_judgement = has_reasons and any(
                span.start <= word.start < span.end for span in praise for word in phrase.words
            )
            linked = following if following and following.opener == "(" else phrase
            is_link = any(value.dimension == "address" for value in linked.values) and (
                linked is phrase or not (phrase.names or phrase.values)
            )
            compares = any(each.word in phrase.words for each in trace.comparisons)
            for word in phrase.words:
                is_label = (
                    bool(phrase.values) and text[word.end : word.end + 3].strip("*_")[:1] == ":"
                )
                if (
                    is_label
                    or any(span.start <= word.start < span.end for span in spans)
                    or (is_link and len(phrase.words) <= 3)
                    or (is_judgement and (word.key in self._asked or len(phrase.words) <= 3))
                    or (compares and (word.key in lexicon().dimensions or word.start in graded))
                ):
                    excused.add(word.start)
        return excused

    def _trace_bare_answer(self) -> Trace | None:
        """Read a "Yes." or "No." that stands alone as the query's own statement, or its denial."""
        denies = bool(self._spans["answer_no"])
        if self.traces or not self._query or not (denies or self._spans["answer_yes"]):
            return None
        asked = self._trace(self._query.sentences[-1])
        fault = asked.fault
        if denies and fault and (fault.status == "contradicted" or (fault.source and fault.firm)):
            asked.near = [fault.source] if fault.source else asked.near
            fault = None
        elif denies and not fault:
            fault = Fault("contradicted", "the evidence affirms what this denies")
        return Trace(self.document.sentences[0], asked.near, fault=fault)

    def _ask(self, model: Entailment, trace: Trace) -> None:
        """Let the model judge the wording. It has no say on values, sums and judgements."""
        sentence, fault = trace.sentence, trace.fault
        if (fault and fault.firm) or sentence.kind != "prose" or not self._evidence.sentences:
            return
        if not fault and (
            trace.comparisons
            or len(trace.facts) < len(sentence.values)
            or verbatim_source(sentence, trace.near)
            or (self._query and self._within("praise", sentence))
            or (sentence.values and len(sentence.words) <= 2)
        ):
            return
        claim = sentence.text
        if sentence.topic and not sentence.names and not sentence.header:
            claim = f"{' '.join(sentence.topic[0].words).title()}: {claim}"
        trace.entailment = score = model.entails(premise_for(sentence, self._evidence), claim)
        if score >= (
            _MODEL_OVERRULES if fault and fault.status == "contradicted" else _MODEL_ACCEPTS
        ):
            trace.fault = None
        elif not fault:
            trace.fault = Fault("unsupported", "the model finds no support for it", firm=False)


def _is_implied(claimed: Fact, trace: Trace, near: list[Sentence]) -> bool:
    """Whether a value holds although no single value of the evidence states it."""
    value, comparisons = claimed.value, trace.comparisons
    if claimed.text.lower() == "one":
        # The evidence may say "a bag" for "one bag".
        counts = (Fact(other, source) for source in near for other in source.values)
        return not any(count.counted == claimed.counted != "" for count in counts)
    # In "the bigger jug: 2 litres against 1.5", the last value is the other side's.
    is_unnamed = not claimed.phrase.names and value is not trace.sentence.values[0]
    if is_unnamed and any(value.equals(f.value) for each in comparisons for f in each.facts[1:]):
        return True
    compared = [fact.value for each in comparisons for fact in each.facts]
    return is_derived(value, compared, -1) or is_respaced(claimed, near)


def _is_distinctive(name: Name) -> bool:
    """Whether capitals in a title mark a name. Any title has them, so it takes a model number."""
    return not all(map(str.isalpha, name.words)) and not lexicon().is_common(name.words[0])
