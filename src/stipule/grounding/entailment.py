"""The model tier: what an entailment model is asked, and which model that is."""

import os
from typing import Protocol, runtime_checkable

from stipule.grounding.claims import Trace
from stipule.grounding.classifier import DEFAULT_MODEL, load_classifier
from stipule.grounding.reading.document import Sentence
from stipule.runtime.errors import InputError, wrong_type

#: A model's time grows with the premise, and its accuracy hardly does beyond this.
_PREMISE_WORDS, _RETRIEVED = 120, 10
_FLAGS = {"yes": "It has {}.", "no": "It does not have {}.", "unknown": "No information on {}."}


@runtime_checkable
class Entailment(Protocol):
    """Anything that says how surely a premise implies a claim."""

    def entails(self, premise: str, claim: str) -> float:
        """Return a probability."""


ModelChoice = Entailment | str | os.PathLike[str] | bool | None


def resolve_model(model: ModelChoice) -> Entailment | None:
    """Turn the `model` argument into a model. True means the default one."""
    if model is None or model is False:
        return None
    if model is True or isinstance(model, str | os.PathLike):
        return load_classifier(DEFAULT_MODEL if model is True else os.fspath(model))
    if isinstance(model, Entailment):
        return model
    raise wrong_type("model", "a name, a folder, True, or an object with `entails`", model)


def ask(model: Entailment, trace: Trace) -> float:
    """Have the model read a claim, without its citations or emphasis, and under its header."""
    sentence, text = trace.sentence, trace.sentence.text
    for start, end, _ in reversed(trace.sentence.spans("mark")):
        text = f"{text[: start - sentence.start]} {text[end - sentence.start :]}"
    is_fragment = sentence.kind == "row" or (sentence.kind == "item" and len(trace.words) < 4)
    if sentence.lead and is_fragment:
        text = f"{sentence.lead.text} {text}"
    text = " ".join(text.replace("*", "").split()).replace("( )", "").replace(" .", ".")
    score = model.entails(_premise(trace), text.lstrip(", #"))
    if not (hasattr(score, "__float__") and 0 <= float(score) <= 1):
        raise InputError(f"`entails` must return a probability from 0 to 1, not {score!r:.60}")
    return float(score)


def _premise(trace: Trace) -> str:
    """Gather the sentences that bear on a claim, from anywhere in the evidence, in their order."""
    wanted = [fault.source for fault in trace.faults if fault.source and fault.source.field]
    evidence, claim = trace.evidence, trace.sentence
    found = [*trace.near, *evidence.rank(claim.keys.union(trace.words), claim.subject)[:_RETRIEVED]]
    # The opening sentence tends to say what it is all about.
    opening = [evidence.sources[sentence.page.source].sentences[0] for sentence in found[:1]]
    for sentence in [*found[:3], *opening, *found[3:], *evidence.sentences[:_RETRIEVED]]:
        wanted += [sentence, sentence.lead or sentence]
    chosen: dict[Sentence, str] = {}
    room = _PREMISE_WORDS
    for sentence in dict.fromkeys(wanted):
        text, field = " ".join(sentence.text.split()), sentence.field
        if field and field.answer:
            text = _FLAGS[field.answer].format(f"{field.label} {field.group}".strip())
        if field and len(evidence.topics) > 1 and field.titles[0]:
            text = f"{field.titles[0][0]}: {text}"
        if (size := text.count(" ") + 1) <= room or not chosen:
            chosen[sentence], room = text if text[-1] in '.!?"' else f"{text}.", room - size
    return " ".join(chosen[sentence] for sentence in evidence.sentences if sentence in chosen)
