"""Are a claim's words in the evidence, together, and about the same thing?"""

from itertools import pairwise
from typing import NamedTuple

from stipule.grounding.document import Phrase, Sentence, Word
from stipule.grounding.evidence import Evidence
from stipule.grounding.faults import Fault
from stipule.grounding.lexicon import WORD, bare, lexicon
from stipule.grounding.values import Unit


class Tolerance(NamedTuple):
    """How far a claim's wording may stray from the evidence. All three are shares."""

    #: How much of a claim's content may be words that the evidence lacks.
    new: float
    #: How much of it two sentences of the evidence must hold between them.
    together: float
    #: With this much of its word pairs in the evidence, a claim was copied and not reworded.
    copied: float
    #: A strict reading allows no speculation, and makes no allowance for a long claim.
    strict: bool = False


RESPONSE = Tolerance(new=0.3, together=0.8, copied=0.5)
PARAPHRASE = Tolerance(new=0.4, together=0.55, copied=0.8)
STATED = Tolerance(new=0.1, together=0.8, copied=0.5, strict=True)
#: A long claim sums up several passages, in its own words.
_DIGEST = Tolerance(new=0.5, together=0.3, copied=0.9)

_LONG_CLAIM = 11
_SHORT_CLAIM = 2


def check_wording(
    claim: Sentence,
    evidence: Evidence,
    near: list[Sentence],
    excused: set[int],
    tolerance: Tolerance,
) -> Fault | None:
    """Look for what a claim adds to the evidence. Words that start at `excused` add nothing."""
    words = [word for word in claim.words if word.key and word.start not in excused]
    keys = {word.key for word in words}
    if len(keys) > _LONG_CLAIM and not tolerance.strict:
        tolerance = _DIGEST
    new = [word for word in words if not _is_known(word, claim, evidence)]
    source = near[0] if near else None
    anchors = len(claim.values) + len(claim.names)
    for phrase in claim.phrases:
        if _is_addition(phrase, new, excused, len(words) + anchors):
            return _lacks(claim, [word for word in phrase.words if word in new], source)
        if fault := _misattributed(phrase, excused, evidence):
            return fault
    if len(new) > tolerance.new * (len(words) + anchors) + _slack(claim, new, tolerance):
        return _lacks(claim, new, source)
    is_guess = tolerance.strict or (new and not claim.values and tolerance is not _DIGEST)
    if is_guess and _speculates(claim) and not any(map(_speculates, near[:1])):
        return Fault("unsupported", "it speculates where the evidence does not", source, False)
    if len(keys) <= _SHORT_CLAIM and not tolerance.strict:
        return None
    passages = _passages(claim, evidence, near)
    needed = {word.key for word in words if word in new or evidence.has(word.key)}
    apart = min(
        (needed - one - other for one in passages for other in passages), key=len, default=needed
    )
    if len(apart) > (1 - tolerance.together) * (len(keys) + anchors) + 1e-9:
        if new:
            return _lacks(claim, new, source)
        return Fault("unsupported", "no passage of the evidence says this", source, False)
    return _altered_copy(claim, evidence, near, passages, tolerance)


def _slack(claim: Sentence, new: list[Word], tolerance: Tolerance) -> int:
    """Allow one new word as the verb that links a thing to its value: "it runs to 9 hours"."""
    return not tolerance.strict and any(
        word in new and word.start < phrase.values[0].start
        for phrase in claim.phrases
        if phrase.values and len(phrase.keys) <= 2
        for word in phrase.words
    )


def _speculates(sentence: Sentence) -> bool:
    return any(word.cue == "speculation" for word in sentence.words)


def _passages(claim: Sentence, evidence: Evidence, near: list[Sentence]) -> list[set[str]]:
    """Return the keys of each nearby sentence. Those about one named thing count as one."""
    about = (s for name in (*claim.topic, *claim.names) for s in evidence.about(name))
    joined = set[str]().union(*(claim.keys & sentence.keys for sentence in about))
    return [claim.keys & (sentence.keys | sentence.carried_keys) | joined for sentence in near]


def _lacks(claim: Sentence, words: list[Word], source: Sentence | None) -> Fault:
    listed = ", ".join(f'"{claim.document.text[word.start : word.end]}"' for word in words[:6])
    return Fault("unsupported", f"the evidence says nothing of {listed}", source, firm=False)


def _is_known(word: Word, claim: Sentence, evidence: Evidence) -> bool:
    if evidence.has(word.key):
        return True
    known = lexicon()
    # "Costs" adds nothing to a price, nor "unavailable" to "not available".
    if any(known.dimensions.get(word.key) == value.dimension for value in claim.values):
        return True
    if word.negated and any(map(evidence.has, known.contrasts(word.key))):
        return True
    return evidence.has(known.denied_by_prefix(claim.document.text[word.start : word.end]))


def _is_addition(phrase: Phrase, new: list[Word], excused: set[int], content: int) -> bool:
    """Whether a whole phrase is new, as in "costs $5 and is waterproof"."""
    words = [word for word in phrase.words if word.key and word.start not in excused]
    if not words or phrase.values or any(word not in new for word in words):
        return False
    # In a long sentence, one new word between two commas is more often a synonym.
    return len(words) > 1 or (content <= 8 and not (phrase.names and phrase.opener))


def _misattributed(phrase: Phrase, excused: set[int], evidence: Evidence) -> Fault | None:
    """Catch a feature that the evidence mentions only for another thing."""
    keys = [w.key for w in phrase.words if w.start not in excused and evidence.has(w.key)]
    if not phrase.owners or phrase.values or not keys:
        return None
    about = [evidence.about(name) for name in phrase.owners]
    foreign = [key for key in keys if _only_of_others(key, phrase, about, evidence)]
    if 2 * len(foreign) < len(keys):
        return None
    source = evidence.by_key[foreign[0]][0]
    return Fault("unsupported", "the evidence says this of something else", source, firm=False)


def _only_of_others(
    key: str, phrase: Phrase, about: list[dict[Sentence, None]], evidence: Evidence
) -> bool:
    for sentence in (s for sentences in about for s in sentences if key in s.keys):
        for other in [part for part in sentence.phrases if key in part.keys] or [Phrase("")]:
            if not evidence.is_about_another(phrase.owners, other.owners, sentence):
                return False
    return all(
        any(sentence in sentences for sentences in about)
        or evidence.is_about_another(phrase.owners, sentence.topic, sentence)
        for sentence in evidence.by_key[key]
    )


def _altered_copy(
    claim: Sentence,
    evidence: Evidence,
    near: list[Sentence],
    passages: list[set[str]],
    tolerance: Tolerance,
) -> Fault | None:
    """Catch a copied sentence with a part that is taken from somewhere else."""
    clauses: list[set[str]] = []
    for phrase in claim.phrases:
        if not clauses or phrase.opener in ("joiner", "clause_break", ";"):
            clauses.append(set())
        clauses[-1].update(w.key for w in phrase.words if evidence.has(w.key) and not w.negated)
    if claim.kind != "prose" or not near:
        return None
    if all(any(clause <= passage for passage in passages) for clause in clauses):
        return None
    ours = _pairs(claim)
    theirs = {pair for sentence in near for pair in _pairs(sentence)}
    if sum(pair in theirs for pair in ours) < tolerance.copied * len(ours):
        return None
    reason = "it joins parts of sentences that the evidence keeps apart"
    return Fault("unsupported", reason, near[0], firm=False)


def _pairs(sentence: Sentence) -> list[tuple[str, str]]:
    return list(pairwise(WORD.findall(sentence.text.lower())))


def _values(sentence: Sentence) -> list[tuple[Unit, float, str]]:
    return [(value.unit, value.number, value.address) for value in sentence.values]


def verbatim_source(claim: Sentence, near: list[Sentence]) -> Sentence | None:
    """Find the sentence of the evidence that is the claim, word for word."""
    ours = None
    for sentence in near:
        # Words alone cannot tell $89 from €89, or 1.5 from 1,5.
        if sentence.keys == claim.keys and _values(sentence) == _values(claim):
            ours = ours or list(map(bare, WORD.findall(claim.text)))
            if ours == list(map(bare, WORD.findall(sentence.text))):
                return sentence
    return None
