"""Score the claims that have no sure fault, ask the model about the doubtful, and decide."""

import os

from stipule.grounding.claims import Claim, EvidenceSpan, Response, Status, Trace
from stipule.grounding.entailment import ModelChoice, ask, resolve_model
from stipule.grounding.requests import Threshold
from stipule.grounding.support import Weights, features_of, load_weights
from stipule.io.validation import read

WeightsChoice = str | os.PathLike[str] | None
#: A model is asked about each claim that is more likely false than true, and about the few
#: weakest of those that are not all but certain.
_UNLIKELY, _CERTAIN, _MOST_DOUBTS = 0.5, 0.97, 3


class Scorer:
    """Says how well each claim is supported, and whether that is enough."""

    def __init__(self, model: ModelChoice, threshold: float | None, weights: WeightsChoice) -> None:
        path = os.fspath(weights) if isinstance(weights, os.PathLike) else weights
        self.weights: Weights = load_weights(None if path is None else read(str, path, "weights"))
        given = self.weights.threshold if threshold is None else threshold
        self.threshold: float = read(Threshold, given, "threshold")
        self.model = resolve_model(model)

    def claims(self, response: Response, settle_early: bool = False) -> list[Claim]:
        """Decide on each claim. `settle_early` spares the model once one fault is sure."""
        for trace in response.traces:
            trace.features = features_of(trace, response, self.weights.word_costs)
            trace.entailment = None
            trace.support = self.weights.support(trace)
        doubts = [trace for trace in response.traces if self.model and not trace.sure_fault]
        if self.model and not (settle_early and len(doubts) < len(response.traces)):
            for rank, trace in enumerate(sorted(doubts, key=lambda trace: trace.support)):
                if trace.support < (_CERTAIN if rank < _MOST_DOUBTS else _UNLIKELY):
                    trace.entailment = ask(self.model, trace)
                    trace.support = self.weights.support(trace)
        return list(map(self._claim, response.traces))

    def _claim(self, trace: Trace) -> Claim:
        fault = trace.sure_fault
        if not fault and trace.support < self.threshold:
            # The reason given is the strongest doubt, and new words are one.
            words = ", ".join(f'"{word}"' for word in list(trace.new.values())[:6])
            kind = "new_name" if trace.features["new_names"] else "new_words"
            strength = trace.features["new_share"] / 2
            trace.report(kind if words else "unstated", strength, None, words)
            fault = max(trace.faults, key=lambda fault: fault.strength)
        sentence, span = trace.sentence, None
        if source := (fault and fault.source) or next(iter(trace.near), None):
            at, place = source.page.source, source.field or source
            text = trace.evidence.passages[at].text[place.start : place.end]
            span = EvidenceSpan(at, place.start, place.end, text)
        verdict: Status = fault.verdict if fault else "supported"
        where, reason = (sentence.text, sentence.start, sentence.end), fault and fault.reason
        return Claim(*where, verdict, reason, span, trace.entailment, round(trace.support, 4))
