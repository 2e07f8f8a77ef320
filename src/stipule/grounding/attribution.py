"""Is each value of a claim in the evidence, and said there of the same thing?"""

from itertools import combinations, pairwise

from stipule.grounding.document import Sentence
from stipule.grounding.evidence import Evidence
from stipule.grounding.facts import Fact
from stipule.grounding.faults import Fault
from stipule.grounding.lexicon import lexicon
from stipule.grounding.names import any_match
from stipule.grounding.values import ADDRESS, PLAIN_NUMBER, Value

#: How much better another value must fit the claim's words before it counts as the one meant.
_CLEAR_LEAD = 0.45
#: Of a value that the evidence repeats, this many mentions are read in full.
_MOST_MENTIONS = 4
_SHORT_PHRASE = 5


def trace_value(claimed: Fact, evidence: Evidence, near: list[Sentence]) -> Fact | Fault:
    """Find the fact that states a claimed value, or say why there is none."""
    value = claimed.value
    rivals = [
        Fact(other, sentence)
        for sentence in near
        for other in sentence.values
        if other.dimension == value.dimension and not value.equals(other)
    ]
    rivals = [
        fact
        for fact in rivals
        if _competes(claimed, fact) and not _has_other_owner(claimed, fact, evidence)
    ]
    rival = max(rivals, key=lambda fact: _fit(claimed, fact), default=None)
    stated = [fact for fact in _mentions(claimed, evidence, near) if _same_kind(claimed, fact)]
    owned = [fact for fact in stated if not _has_other_owner(claimed, fact, evidence)]
    best = max(owned, key=lambda fact: _fit(claimed, fact), default=None)
    if best and (rival is None or _fit(claimed, rival) - _fit(claimed, best) < _CLEAR_LEAD):
        if {value.bound, best.value.bound} == {"below", "above"}:
            reason = f"the evidence puts it {best.value.bound} {best.text}, not {value.bound}"
            return Fault("contradicted", reason, best.sentence)
        if named := next((fact for fact in rivals if _is_meant_instead(claimed, best, fact)), None):
            rival = named
        elif not _describes_something_else(claimed, best, evidence):
            return best
    if rival and value.admits(rival.value):
        return rival
    if rival and _fit(claimed, rival) > 0 and (stated or value.unit is not ADDRESS):
        reason = f"the evidence gives {rival.text} here, not {claimed.text}"
        return Fault("contradicted", reason, rival.sentence)
    if stated:
        reason = f"the evidence gives {claimed.text} for something else"
        return Fault("contradicted", reason, stated[0].sentence)
    return Fault("invented", f"{claimed.text} is not in the evidence")


def is_derived(claimed: Value, operands: list[Value], sign: int) -> bool:
    """Whether the value is the difference (sign -1) or the sum (1) of two others, or of all."""
    alike = [value for value in operands if value.unit.base == claimed.unit.base]
    amounts = [abs(a.amount + sign * b.amount) for a, b in combinations(alike, 2)]
    if sign > 0 and len(alike) > 2:
        amounts.append(sum(value.amount for value in alike))
    results = [Value(0, 0, claimed.unit, amount / claimed.unit.factor) for amount in amounts]
    return any(abs(claimed.number - r.number) < 1e-9 or claimed.equals(r) for r in results)


def _mentions(claimed: Fact, evidence: Evidence, near: list[Sentence]) -> list[Fact]:
    value = claimed.value
    dimensions = [value.dimension, "number"]
    if value.unit is PLAIN_NUMBER:
        dimensions = list(evidence.by_dimension)
    factor = value.unit.factor
    is_loose = bool(value.bound) or value.dimension == "date"
    found = [
        (other, sentence)
        for dimension in dimensions
        for other, sentence in evidence.by_dimension.get(dimension, ())
        if (other.number == value.number or other.unit.factor != factor or is_loose)
        and value.equals(other)
    ]
    if len(found) > _MOST_MENTIONS:
        keys = claimed.sentence.keys
        about = [evidence.about(name) for name in claimed.owners]
        found.sort(
            key=lambda pair: (
                any(pair[1] in sentences for sentences in about),
                pair[1] in near,
                len(keys & pair[1].keys),
            ),
            reverse=True,
        )
    return [Fact(*pair) for pair in found[:_MOST_MENTIONS]]


def _same_kind(claimed: Fact, stated: Fact) -> bool:
    """A number without a unit can stand for one with a unit, unless it counts something else."""
    if (claimed.value.unit is PLAIN_NUMBER) == (stated.value.unit is PLAIN_NUMBER):
        return True
    unitless, measured = (
        (claimed, stated) if claimed.value.unit is PLAIN_NUMBER else (stated, claimed)
    )
    if unitless.value.is_year and measured.value.dimension == "date":
        return True
    return unitless.counted in ("", measured.counted)


def _competes(claimed: Fact, rival: Fact) -> bool:
    """Two plain numbers are rivals only when they may count the same thing."""
    if claimed.value.dimension != "number" or claimed.counted:
        return True
    return not rival.counted and not any(v.equals(rival.value) for v in claimed.sentence.values)


def is_respaced(claimed: Fact, near: list[Sentence]) -> bool:
    """Whether the evidence has the number as "3, 500", which is how extracted text often does."""
    digits = claimed.text.split()[0].lstrip("$€£")
    spaced = digits.replace(",", ", ").replace(".", ". ")
    if spaced == digits:
        return False
    return any(
        source.document.text.startswith(spaced, at)
        and not source.document.text[at + len(spaced) : at + len(spaced) + 1].isdigit()
        for source in near
        for value in source.values
        for at in range(value.start, value.end)
        if not source.document.text[at - 1 : at].isdigit()
    )


def _has_other_owner(claimed: Fact, stated: Fact, evidence: Evidence) -> bool:
    return evidence.is_about_another(claimed.owners, stated.owners, stated.sentence)


def _fit(claimed: Fact, stated: Fact) -> float:
    """Score how surely two values are said of the same thing."""
    fit = stated.affinity(claimed.ties)
    dimensions = lexicon().dimensions
    # "Costs" fits every price, whether or not the evidence uses the word.
    for key, tie in claimed.ties.items():
        if dimensions.get(key) == stated.value.dimension:
            fit += tie * (1 - stated.ties.get(key, 0)) * 0.7
    # At the start of a line, the evidence's capital did not mark the word as a name.
    spelled = any(
        {lexicon()[word] for word in name.words} <= stated.phrase.keys for name in claimed.owners
    )
    return fit + (spelled or any_match(claimed.owners, stated.owners))


def _is_meant_instead(claimed: Fact, stated: Fact, rival: Fact) -> bool:
    """In "cut admissions by 30% and deaths by 12%", a claim about deaths means the second."""
    if rival.sentence is not stated.sentence or rival.phrase.opener not in ("joiner", ","):
        return False
    ours, theirs = claimed.phrase.keys, rival.phrase.keys
    return (
        bool(theirs - stated.phrase.keys)
        and theirs <= ours
        and bool(stated.phrase.keys - claimed.sentence.keys)
        and not any(value.equals(rival.value) for value in claimed.sentence.values)
    )


def _describes_something_else(claimed: Fact, stated: Fact, evidence: Evidence) -> bool:
    """Whether the claim's words belong to another place in the evidence than its value does."""
    dimensions = lexicon().dimensions
    ours = {key for key in claimed.phrase.keys if key not in dimensions}
    theirs = {key for key in stated.phrase.keys if key not in dimensions}
    source = stated.sentence
    foreign = ours - source.keys - (source.antecedent.keys if source.antecedent else set())
    if not foreign or not theirs - claimed.sentence.keys or claimed.value.unit is ADDRESS:
        return False
    if claimed.counted and claimed.counted == stated.counted:
        return False
    if foreign == ours and not claimed.phrase.keys & stated.phrase.keys:
        return all(map(evidence.has, ours))
    # "Raised bus use by 27%" against "raised cycling by 27%": the same verb, another object.
    said, written = claimed.words_before[-2:], stated.words_before[-2:]
    if len(said) == 2 and said[:1] == written[:1] and said[1] in foreign and evidence.has(said[1]):
        return True
    # Two words in a row that stand together somewhere else name another quantity.
    keys = [word.key for word in claimed.phrase.words]
    return len(keys) <= _SHORT_PHRASE and any(
        {one, other} <= foreign and any(other in s.keys for s in evidence.by_key.get(one, ()))
        for one, other in pairwise(keys)
    )
