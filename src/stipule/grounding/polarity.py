"""Does a claim affirm what the evidence denies, or say the opposite?"""

from stipule.grounding.comparisons import swapped_sides
from stipule.grounding.document import Phrase, Sentence, Word
from stipule.grounding.evidence import Evidence
from stipule.grounding.faults import Fault
from stipule.grounding.lexicon import lexicon
from stipule.grounding.names import any_match

#: A source phrase speaks of the same matter when it has this share of the claimed phrase's keys.
_ALIGNED = 0.5
#: An opposite counts where this many of the phrase's other words stand beside it, or half of them.
_CONTEXT = 2
_LONG_CLAIM = 9


def check_polarity(
    claim: Sentence, evidence: Evidence, near: list[Sentence], settled: set[int]
) -> Fault | None:
    """Compare each phrase with the phrases of the evidence that are most like it."""
    for phrase in claim.phrases:
        if not phrase.keys or any(word.start in settled for word in phrase.words):
            continue
        sources = [
            (other, sentence)
            for sentence in near
            for other in sentence.phrases
            if not evidence.is_about_another(phrase.owners, other.owners, sentence)
        ]
        fault = _opposite(claim, phrase, sources, evidence) or _flipped(claim, phrase, sources)
        if fault:
            return fault
    if near and not settled and swapped_sides(claim, near[0]) and not _reverses(claim, near[0]):
        return Fault("contradicted", "the evidence compares them the other way", near[0], False)
    return None


def _likeness(phrase: Phrase, other: Phrase, sentence: Sentence) -> float:
    if phrase.keys.isdisjoint(other.keys):
        return 0
    # "It did not help" takes its subject from the sentence before.
    keys = other.keys if sentence.topic else other.keys | sentence.carried_keys
    return len(phrase.keys & keys) + 0.5 * any_match(phrase.owners, other.owners)


def _denied(phrase: Phrase) -> set[str]:
    """Return the keys under a negation. "Touchscreen: no" denies what came before it."""
    if not phrase.negated:
        return set()
    after = {word.key for word in phrase.words if word.negated}
    return after or (set() if phrase.values or phrase.names else phrase.keys)


def _opening(phrase: Phrase) -> set[str]:
    """Return the keys that a negation bears on most: the first two after it."""
    return set([word.key for word in phrase.words if word.negated][:2]) or phrase.keys


def _flipped(
    claim: Sentence, phrase: Phrase, sources: list[tuple[Phrase, Sentence]]
) -> Fault | None:
    likeness = [_likeness(phrase, *source) for source in sources]
    best = max(likeness, default=0)
    aligned = [source for source, like in zip(sources, likeness, strict=True) if like == best > 0]
    ours = _denied(phrase)
    if not aligned or best < _ALIGNED * len(phrase.keys):
        return _unfounded_denial(ours, sources)
    for other, sentence in aligned:
        theirs = _denied(other)
        if ours:
            agrees = other.negated or not ours & other.keys or _excludes(ours, other, sentence)
        else:
            agrees = (
                phrase.negated
                or len(theirs & phrase.keys) < _ALIGNED * min(len(theirs), len(phrase.keys))
                or not theirs
                or not _opening(other) & phrase.keys
                # A bare noun phrase in a long claim affirms nothing of the denial's subject.
                or (
                    len(claim.keys) > _LONG_CLAIM
                    and phrase.keys & other.keys <= theirs
                    and not any_match(phrase.names, other.owners)
                )
                or _excludes(theirs, phrase, claim)
            )
        if agrees:
            return None
    reason = "the evidence affirms what this denies" if ours else "the evidence denies this"
    return Fault("contradicted", reason, aligned[0][1], firm=False)


def _unfounded_denial(denied: set[str], sources: list[tuple[Phrase, Sentence]]) -> Fault | None:
    if not denied or not sources:
        return None
    if any(other.negated or _excludes(denied, other, sentence) for other, sentence in sources):
        return None
    return Fault("unsupported", "the evidence does not deny this", sources[0][1], firm=False)


def _excludes(denied: set[str], phrase: Phrase, sentence: Sentence) -> bool:
    """Whether a phrase denies it without a negation: "is unavailable", "is closed"."""
    known, text = lexicon(), sentence.document.text
    return any(
        word.key not in denied
        and (
            known.contrasts(word.key) & denied
            or known.denied_by_prefix(text[word.start : word.end]) in denied
        )
        for word in phrase.words
    )


def _opposite(
    claim: Sentence, phrase: Phrase, sources: list[tuple[Phrase, Sentence]], evidence: Evidence
) -> Fault | None:
    """Find a word whose opposite fits the claim's other words better than it does itself."""
    for word in phrase.words:
        written = claim.document.text[word.start : word.end]
        opposites = _opposites(word, written, evidence) - phrase.keys
        if not opposites:
            continue
        rest = phrase.keys - {word.key} or claim.keys - {word.key}
        same, contrary, found = -1.0, 0.0, None
        for other, sentence in sources:
            shared = len(rest & other.keys)
            fit = shared + 0.25 * len(claim.keys & sentence.keys - {word.key})
            fit += 0.5 * any_match(phrase.owners, other.owners)
            rivals = [w for w in other.words if w.key in opposites and w.negated == word.negated]
            if word.key in other.keys:
                same = max(same, fit)
            elif rivals and fit > contrary and shared >= min(_CONTEXT, len(rest) // 2):
                contrary, found = fit, (rivals[0], sentence)
        if found and contrary >= max(same + 1, 0.5) and not swapped_sides(claim, found[1]):
            rival, sentence = found
            theirs = sentence.document.text[rival.start : rival.end]
            reason = f'the evidence says "{theirs}", not "{written}"'
            return Fault("contradicted", reason, sentence, firm=False)
    return None


def _opposites(word: Word, written: str, evidence: Evidence) -> set[str]:
    known = lexicon()
    keys = (*known.contrasts(word.key), *known.with_negative_prefix(word.key))
    return set(filter(evidence.has, (*keys, known.denied_by_prefix(written))))


def _reverses(claim: Sentence, source: Sentence) -> bool:
    """Whether the claim has the opposite of a word in the source, as "B is slower than A" does."""
    theirs = {word.key for word in source.words}
    return any(lexicon().contrasts(w.key) & theirs for w in claim.words if w.key not in theirs)
