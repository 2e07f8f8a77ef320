"""Does the evidence bear out a comparison: "cheaper than", "the lightest", "more RAM"?"""

from typing import NamedTuple

from stipule.grounding.document import Phrase, Sentence, Word
from stipule.grounding.evidence import Evidence
from stipule.grounding.facts import Fact
from stipule.grounding.faults import Fault
from stipule.grounding.lexicon import lexicon, plain, table
from stipule.grounding.names import Name, any_match

_CANDIDATES = 4
_MOST_RIVALS = 200


class Comparison(NamedTuple):
    """A comparison that the evidence's values decide."""

    word: Word
    facts: list[Fact]
    fault: Fault | None


class _Side(NamedTuple):
    owners: tuple[Name, ...]
    keys: set[str]


def check_comparisons(claim: Sentence, evidence: Evidence) -> list[Comparison]:
    """Work out each comparison in a claim for which the evidence has the values."""
    found = (
        _compare(claim, at, word, evidence)
        for at, phrase in enumerate(claim.phrases)
        for word in phrase.words
        if word.cue == "comparative"
    )
    return [comparison for comparison in found if comparison]


def _compare(claim: Sentence, at: int, word: Word, evidence: Evidence) -> Comparison | None:
    text, phrase = claim.document.text, claim.phrases[at]
    written = plain(text[word.start : word.end])
    row = table("comparisons.csv").get(written)
    is_bound = any(v.bound and 0 < v.start - word.end <= len(" than ") for v in claim.values)
    if row is None or is_bound:
        return None
    keys = phrase.keys - {word.key}
    other = next((p for p in claim.phrases[at + 1 :] if p.opener == "than"), None)
    if not row["dimension"] and not other and not phrase.owners:
        return None
    if not row["dimension"] and evidence.has(word.key):
        follows_amount = any(value.end < word.start for value in phrase.values)
        if not (other or claim.values) or (follows_amount and not phrase.owners):
            return None  # The evidence may simply say so.
    if row["or_inverse_of"] and not evidence.by_dimension.get(row["dimension"]):
        # Without speeds, the faster one is the one that takes less time.
        direction = "less" if row["direction"] == "more" else "more"
        row = row | {"dimension": row["or_inverse_of"], "direction": direction}
    dimension = row["dimension"] or _implied_dimension(claim, at, keys, evidence)
    subject = _Side(phrase.owners[:1], keys | (claim.carried_keys if not phrase.owners else set()))
    ours = _fact_for(subject, dimension, evidence)
    if ours is None:
        return None
    if other:
        theirs = _fact_for(_other_side(subject, other, ours), ours.value.dimension, evidence, ours)
        rivals = [theirs] if theirs else []
    elif row["superlative"] or row["dimension"] or not evidence.has(word.key):
        rivals = _rivals(ours, claim, evidence, everyone=bool(row["superlative"]))
    else:
        return None
    rivals = [fact for fact in rivals if fact.value.unit.base == ours.value.unit.base]
    if not rivals:
        return None
    against = [fact for fact in rivals if not _holds(ours, fact, row)]
    if bool(against) == word.negated:
        return Comparison(word, [ours, *rivals], None)
    rival = (against or rivals)[0]
    reason = f'the evidence does not bear out "{written}": {ours.text} against {rival.text}'
    return Comparison(word, [ours, *rivals], Fault("contradicted", reason, rival.sentence))


def _implied_dimension(claim: Sentence, at: int, keys: set[str], evidence: Evidence) -> str:
    """Say what "more" measures, from a word such as "costs" or from a value given as the reason."""
    dimensions = lexicon().dimensions
    if named := [dimensions[key] for key in sorted(keys) if key in dimensions]:
        return named[0]
    values = [value for phrase in claim.phrases[at:] for value in phrase.values]
    is_explained = values and (claim.phrases[at].values or not any(map(evidence.has, keys)))
    return values[0].dimension if is_explained else ""


def _holds(ours: Fact, theirs: Fact, row: dict[str, str]) -> bool:
    difference = ours.value.amount - theirs.value.amount
    if difference == 0:
        return row["direction"] == "same" or bool(row["superlative"])
    return row["direction"] == ("more" if difference > 0 else "less")


def _other_side(subject: _Side, phrase: Phrase, ours: Fact) -> _Side:
    named = tuple(name for name in phrase.names if name.can_own)
    return _Side(named[:1], phrase.keys | (subject.keys & ours.ties.keys() if named else set()))


def _fact_for(
    side: _Side, dimension: str, evidence: Evidence, but: Fact | None = None
) -> Fact | None:
    """Pick the value that one side of a comparison stands for."""
    if side.owners:
        sentences = list(evidence.about(side.owners[0]))
    else:
        sentences = evidence.closest(side.keys, (), _CANDIDATES * 2)
        sentences += [s for _, s in evidence.by_dimension.get(dimension, ())[: _CANDIDATES * 2]]
    sentences = [s for s in sentences if any(dimension in ("", v.dimension) for v in s.values)]
    sentences.sort(key=lambda sentence: -len(side.keys & sentence.keys))
    facts = [
        Fact(value, sentence)
        for sentence in sentences[: _CANDIDATES * (1 if side.owners else 4)]
        for value in sentence.values
        if dimension in ("", value.dimension) and value.dimension != "address"
    ]
    facts = [f for f in facts if not side.owners or any_match(side.owners, f.owners)]
    if but and side.owners:
        facts = [fact for fact in facts if fact.value is not but.value]
    ties = dict.fromkeys(side.keys, 1.0)
    best = max(facts, key=lambda fact: fact.affinity(ties), default=None)
    if best is None or (but and best.value is but.value):
        return None
    return best if (dimension and side.owners) or best.affinity(ties) >= 0.5 else None


def _rivals(ours: Fact, claim: Sentence, evidence: Evidence, everyone: bool) -> list[Fact]:
    """Find the same measure for each other thing: those in the claim, or else all there are."""
    dimension = ours.value.dimension
    facts = [Fact(*pair) for pair in evidence.by_dimension[dimension][:_MOST_RIVALS]]
    facts = [fact for fact in facts if fact.value is not ours.value]
    if not ours.owners:
        return [f for f in facts if f.phrase.keys & ours.phrase.keys and f.sentence.topic == ()]
    best: dict[tuple[str, ...], Fact] = {}
    for fact in sorted(facts, key=lambda fact: -fact.affinity(ours.ties)):
        if fact.owners and not any_match(ours.owners, fact.owners):
            best.setdefault(fact.owners[0].words, fact)
    mentioned = [f for f in best.values() if any_match(claim.document.names, f.owners)]
    return mentioned if mentioned and not everyone else list(best.values())


def swapped_sides(claim: Sentence, source: Sentence) -> bool:
    """Whether "A ... than B" in the claim is "B ... than A" in the source, to the same effect."""
    ours, theirs = _sides(claim), _sides(source)
    if not ours or not theirs:
        return False
    kept = len(ours[0] & theirs[0]) + len(ours[1] & theirs[1])
    only_left, only_right = theirs[0] - theirs[1], theirs[1] - theirs[0]
    crossed = bool((ours[0] - ours[1]) & only_right and (ours[1] - ours[0]) & only_left)
    return crossed and kept > 0


def _sides(sentence: Sentence) -> tuple[set[str], set[str]] | None:
    for at, phrase in enumerate(sentence.phrases):
        if phrase.opener == "than" and at:
            left, right = (
                part.keys.union(*(name.words for name in part.names))
                for part in (sentence.phrases[at - 1], phrase)
            )
            return left, right
    return None
