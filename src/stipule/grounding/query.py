"""Does the response answer a query or goal, and could the evidence?"""

from stipule.grounding.claims import Response, Trace
from stipule.grounding.reading.document import Keys
from stipule.grounding.reading.evidence import Evidence
from stipule.grounding.reading.lexicon import keys_of, measure_words, scan
from stipule.grounding.reading.values import INTERVAL, NUMBER, Value

#: The cue that asks for a kind of value, with its name and dimensions. None means any amount.
_MEASURES = {
    "asks_money": ("price", ("money",)),
    "asks_mass": ("weight", ("mass",)),
    "asks_moment": ("date or time", ("date", "clock")),
    "asks_amount": ("amount", ()),
}


class Query:
    """What a query or a goal asks for: of which things, which measure, and what else."""

    def __init__(self, text: str, evidence: Evidence) -> None:
        self._evidence, self.document = evidence, evidence.read(text)
        self.cues = scan(text, "query")
        asked = (measure for cue, measure in _MEASURES.items() if self.cues[cue])
        self._measure, self._dimensions = next(asked, ("", ()))
        self._is_choice = bool(self.cues["asks_best"] or self.cues["asks_cheapest"])
        cues = keys_of(" ".join(text[s:e] for spans in self.cues.values() for s, e, _ in spans))
        phrases = [phrase for sentence in self.document.sentences for phrase in sentence.phrases]
        self._names = {k: word for p in phrases for k, word in p.words.items() if k in p.names}
        words = {k: word for p in phrases for k, word in p.words.items() if word != p.degree}
        self._focus = {k: word for k, word in words.items() if k not in (*cues, *self._names)}
        self._known = self._focus.keys() & evidence.index.keys()

    def _fits(self, value: Value) -> bool:
        """A number without a unit, as a record has it, may be anything."""
        return not self._dimensions or value.dimension in self._dimensions or value.unit is NUMBER

    def evidence_gap(self) -> str | None:
        """Say what the evidence lacks, if it could not answer."""
        names, values = self._names.keys() & self._evidence.index.keys(), self._evidence.values
        if self._names and not names:
            return f"nothing on {' '.join(self._names.values())}"
        about = [value for value, sentence in values.items() if names <= sentence.context]
        stated = [v for v in about or values if v.dimension != "number" or values[v].field]
        if self._dimensions and not any(map(self._fits, stated)):
            return f"no {self._measure} for what was asked"
        if self._focus and not (self._known or self._measure or self._is_choice):
            return f'nothing on "{" ".join(self._focus.values())}"'
        return None

    def gap_in(self, response: Response) -> str | None:
        """Say what a response leaves unanswered, if anything."""
        is_silent = all(trace.new for trace in response.traces) and response.spans["abstention"]
        if not response.traces or (is_silent and self.evidence_gap()):
            return "it gives no answer"
        topics = self._evidence.topics
        named = sorted((topic for topic in topics if topic <= self._names.keys()), key=sorted)
        gaps = (self._gap_on(subject, response) for subject in named or [Keys()])
        if gap := next(filter(None, gaps), None):
            return gap
        is_echo = all(trace.words.keys() <= trace.given.keys for trace in response.traces)
        if self.cues["asks_who"] and is_echo:
            return "it does not say who"
        return self._choice_gap(response.traces) if self._is_choice else None

    def _gap_on(self, subject: Keys, response: Response) -> str | None:
        """What is said of another thing is no answer about the one that was named."""
        others = self._evidence.topics - {subject} if subject else set()
        traces = [
            trace
            for trace in response.traces
            if subject <= trace.sentence.context or trace.sentence.subject not in others
        ]
        if not traces:
            name = " ".join(word for key, word in self._names.items() if key in subject)
            return f"it says nothing of {name}"
        if self._measure and not any(map(self._gives_measure, traces)):
            return f"it gives no {self._measure}"
        is_direct = self._is_choice or response.spans["answer_yes"] or response.spans["answer_no"]
        if not is_direct and not any(map(self._is_on_topic, traces)):
            return f'it does not speak of "{" ".join(self._focus.values())}"'
        return None

    def _gives_measure(self, trace: Trace) -> bool:
        """To say that delivery is free, or that there is no fee, answers without a figure."""
        has_none = any(phrase.negated is not False for phrase in trace.phrases)
        has_none |= bool(trace.sentence.spans("gratis"))
        return trace.compares or any(map(self._fits, trace.values)) or has_none

    def _is_on_topic(self, trace: Trace) -> bool:
        """Whether a claim, or the evidence behind it, takes up a word of the query."""
        wanted, values = self._known - measure_words(), self._evidence.values
        if not wanted or wanted <= trace.sentence.context:
            return True
        if self._measure and any(ours.equals(value) for ours in trace.values for value in values):
            # The value that it quotes must be the one that the query's words go with.
            near = self._evidence.rank(wanted, trace.sentence.subject)[:3]
            amounts = [v for s in near for v in s.values if v.unit is not INTERVAL]
            fit = {v: len(wanted & self._evidence.place(v).own) for v in amounts if self._fits(v)}
            best = [value for value in fit if fit[value] == max(fit.values()) > 0]
            return not best or any(ours.equals(value) for ours in trace.values for value in best)
        # An open question is answered from any part of a passage on its subject.
        is_open = not self.cues["asks_whether"] or any(source.field for source in trace.near)
        sentences = [trace.sentence, *trace.near[:1]]
        if trace.near and is_open:
            sentences += self._evidence.sources[trace.near[0].page.source].sentences
        return any((self._known if is_open else wanted) & each.context for each in sentences)

    def _choice_gap(self, traces: list[Trace]) -> str | None:
        """The cheapest needs a comparison of prices, and the best a reason."""
        if self.cues["asks_cheapest"]:
            prices = sum(value.dimension == "money" for t in traces for value in t.values)
            rivals = any(phrase.opener == "rival" for t in traces for phrase in t.phrases)
            stated = sum(value.dimension == "money" for value in self._evidence.values)
            if stated and (not prices or prices + rivals < min(2, stated)):
                return "it shows no price comparison"
        asked = {*self._focus, *self._names}
        reasons = (t.values or t.words.keys() - asked - t.sentence.subject for t in traces)
        return None if any(reasons) else "it gives no reason for its choice"
