"""How well the evidence supports a claim: a logistic model over features that can be read."""

import math
import os
from collections.abc import Mapping
from functools import lru_cache
from itertools import pairwise, repeat
from operator import mul

from msgspec import Struct

from stipule.grounding.claims import Response, Trace
from stipule.grounding.reading.lexicon import FOLDER
from stipule.io.files import read_text
from stipule.io.json import parse_json
from stipule.io.validation import read

#: A model's scores crowd near 0 and 1, where their differences stop meaning anything.
_LEAST_SCORE = 0.001


class Weights(Struct):
    """A fitted model, as benches/refit_grounding.py writes it."""

    threshold: float
    plain: dict[str, float]
    #: What is added for a claim that an entailment model has read.
    with_model: dict[str, float]
    #: The share of a word that a new word counts for, where true answers often add it.
    word_costs: dict[str, float]

    def support(self, trace: Trace) -> float:
        """Give the chance that the evidence bears a claim out."""
        if trace.sure_fault:
            return 0
        features = trace.features
        total = sum(map(mul, map(self.plain.get, features, repeat(0)), features.values()))
        if trace.entailment is not None:
            score = min(max(trace.entailment, _LEAST_SCORE), 1 - _LEAST_SCORE)
            features["entailment"] = logit = math.log(score / (1 - score))
            features["entailment_alone"] = logit * features["alone"]
            features["entailment_brief"] = logit * features["brief"]
            total += sum(self.with_model.get(name, 0) * size for name, size in features.items())
        return (1 + math.tanh(total / 2)) / 2


def load_weights(path: str | None) -> Weights:
    """Read a file of weights, or the built-in one. A file that has changed is read again."""
    changed = os.path.getmtime(path) if path and os.path.isfile(path) else 0
    return _read(path, changed, None) if path else _read(f"{FOLDER}weights.json", 0, "utf-8")


@lru_cache(maxsize=8)
def _read(path: str, _changed: float, encoding: str | None) -> Weights:
    return read(Weights, parse_json(read_text(path, encoding), path), path)


def features_of(trace: Trace, response: Response, costs: Mapping[str, float]) -> dict[str, float]:
    """Measure a claim. docs/grounding.md says what each feature means."""
    known, near = trace.evidence.index, trace.near
    size, claims = len(trace.words) + len(trace.values), len(response.traces) + response.others
    new, run, names, phrase = _novelty(trace, costs) if trace.new else (0, 0, 0, 0)
    scattered = len((trace.words.keys() & known.keys()) - near[0].context) / size if near else 0
    pairs = set(pairwise(trace.sentence.sequence))
    broken = pairs.difference(*[pairwise(sentence.sequence) for sentence in near])
    copied = (1 - len(broken) / len(pairs)) ** 2 if pairs else 0
    faults: dict[str, float] = {}
    for fault in trace.faults:
        faults[fault.kind] = max(fault.strength, faults.get(fault.kind, 0))
    doubt = max(faults.values()) if faults else 0
    # Each of these is near 1 in one setting, where some of the signs count for more or less.
    brief, terse = math.exp(-len(known) / 100), response.is_answer / math.sqrt(claims)
    digest = 0 if response.is_answer else (1 - brief) / claims
    return faults | {
        "base": 1,
        "claims": math.log(claims),
        "alone": 1 / claims,
        "length": math.log(size),
        "item": trace.sentence.kind == "item",
        "copied": copied,
        "scattered": scattered,
        "new_share": new / size,
        "new_run": math.log1p(run),
        "new_names": min(names, 2),
        "new_phrase": min(phrase, 1.5),
        "brief": brief,
        "brief_new": brief * math.log1p(new),
        "brief_scattered": brief * scattered,
        "brief_stitched": brief * copied * bool(scattered),
        "brief_fault": brief * doubt,
        "terse": terse,
        "terse_fault": terse * doubt,
        "digest": digest,
        "digest_new": digest * new / size,
        "digest_scattered": digest * scattered,
        "digest_stitched": digest * copied * bool(scattered),
        "digest_edited": digest * copied * bool(broken or scattered),
    }


def _novelty(trace: Trace, costs: Mapping[str, float]) -> tuple[float, float, float, float]:
    """Add up what the new words cost: in all, in a row, in names, and in a phrase of their own."""
    cost = {key: costs.get(key, 1.0) for key in trace.new}
    run = longest = names = phrase = 0.0
    for key in trace.words:
        run = run + cost[key] if key in cost else 0
        longest = run if run > longest else longest
    for each in trace.phrases:
        names += sum([cost[key] for key in each.names if key in cost]) if each.names else 0
        if not each.values and cost.keys() >= each.words.keys():
            phrase = max(phrase, sum(map(cost.__getitem__, each.words)))
    return sum(cost.values()), longest, names, phrase
