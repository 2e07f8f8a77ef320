"""Is each value of a claim the one that the evidence has in the same place?"""

import math
from collections.abc import Iterable
from itertools import combinations

from stipule.grounding.claims import SURE, UNSURE, Trace
from stipule.grounding.faults.misplaced import check_place
from stipule.grounding.reading.lexicon import keys_of
from stipule.grounding.reading.places import Place
from stipule.grounding.reading.values import CLOCK, DATE, INTERVAL, NUMBER, Value

_MOST_VALUES, _MOST_PLACES = 200, 5


def check_values(trace: Trace) -> None:
    """Check each number, amount, interval, date and address."""
    pool, sentence = trace.evidence.values, trace.sentence
    if len(pool) > _MOST_VALUES:
        near = trace.evidence.rank(sentence.context, sentence.subject)[:12]
        pool = {value: each for each in near for value in each.values}
    for value in trace.values:
        same = list(filter(value.equals, pool))
        if value.unit is CLOCK and len(same) > 1:
            continue  # A timetable has the same time in many places.
        # A record's number may have no unit, and then its rivals have none.
        kinds = {value.dimension, *(v.dimension for v in same if pool[v].field)}
        others = [v for v in pool if v.dimension in kinds and v not in same]
        claimed = Place(value, sentence)
        stated, rivals = _ranked(same, claimed, trace), _ranked(others, claimed, trace)
        if not (stated := [each for each in stated if not _is_coincidence(value, each)]):
            _check_new(claimed, rivals, trace)
            continue
        _check_details(claimed, stated, trace)
        # The same amount at another interval is a rival like any other.
        if agreeing := [each for each in stated if _agreement(claimed, each)[1]]:
            rivals[:0] = [each for each in stated if _agreement(claimed, each)[1] is False]
            stated = agreeing
        is_attached = any(value is other.interval for other in trace.values)
        if not is_attached and not trace.given.has(value):
            check_place(claimed, stated, rivals, trace)


def _ranked(values: list[Value], claimed: Place, trace: Trace) -> list[Place]:
    """Put the best placed first. Working out a place is dear, so only the likeliest get one."""
    sentences = trace.evidence.values
    if len(values) > _MOST_PLACES:
        values.sort(key=lambda value: -len(claimed.said & sentences[value].context))
    places = map(trace.evidence.place, values[:_MOST_PLACES])
    return sorted(places, key=lambda place: -place.affinity(claimed.ties))


def _is_coincidence(value: Value, stated: Place) -> bool:
    """Neither "type 2 diabetes" nor "bay 2 holds 90 kg" vouches for "2 kg"."""
    if stated.value.unit.base or not value.unit.base or value.unit in (DATE, CLOCK):
        return False
    beside = [other.unit.base for other in stated.phrase.values if not other.equals(value)]
    return bool(stated.noun) or value.unit.base in beside


def _check_new(claimed: Place, rivals: list[Place], trace: Trace) -> None:
    """A value that the evidence lacks may be in the query, or follow from others."""
    value = claimed.value
    alike = [place.value for place in rivals if place.value.unit.base == value.unit.base]
    if (
        trace.given.has(value)
        or any(map(value.admits, alike[:1]))
        or any(math.isclose(value.amount, each) for each in _derived(value, alike, trace))
    ):
        return
    # "Per day" and "every day" are often added to what is so anyway, and "one" is often "a".
    is_wording = value.number == 1 and value.dimension in ("number", "duration")
    is_wording |= value.unit is NUMBER and value.number < 4 and claimed.text.isalpha()
    is_wording |= value.unit is INTERVAL and not any(map(str.isdigit, claimed.text))
    is_wording |= value.dimension == "share" and any(each.spans("fraction") for each in trace.near)
    is_named = value.unit is NUMBER and trace.evidence.index.keys() >= {*keys_of(claimed.text)}
    if rivals and (value.step or value.unit is not INTERVAL) and _is_same_place(claimed, rivals[0]):
        trace.report("wrong_value", SURE, rivals[0].sentence, claimed.text, rivals[0].text)
    elif not (is_wording or is_named):
        is_exact = value.unit not in (NUMBER, DATE, CLOCK) and value.dimension != "duration"
        trace.report("new_value", SURE if is_exact else UNSURE, None, claimed.text)


def _is_same_place(claimed: Place, rival: Place) -> bool:
    if claimed.value.dimension == "number" and claimed.noun not in rival.own:
        own = claimed.own - claimed.subject
        return not claimed.noun and bool(own) and own <= rival.said
    # The same number in another unit needs less to go on.
    least = 0.3 if claimed.value.number == rival.value.number else 0.7
    shared = len(claimed.own & rival.said)
    return shared >= least * len(claimed.own) and bool(shared or claimed.value.unit.base)


def _derived(value: Value, stated: list[Value], trace: Trace) -> Iterable[float]:
    """Give totals and differences, and what "500 mg twice a day" comes to "per day"."""
    if value.interval and not value.interval.step:
        period = value.interval.number
        yield from (v.amount * period / v.interval.number for v in stated if v.interval)
    if trace.sentence.spans("total") or any(phrase.degree for phrase in trace.phrases):
        yield sum(other.amount for other in stated)
        for first, second in combinations([other.amount for other in stated], 2):
            yield from (first + second, abs(first - second))


def _check_details(claimed: Place, stated: list[Place], trace: Trace) -> None:
    """The same amount may differ in its "per kg", in how often, or in the side of its bound."""
    least = stated[0].affinity(claimed.ties) - 1
    details = [_agreement(claimed, each) for each in stated if each.affinity(claimed.ties) > least]
    if any(agree[0] is False and True not in agree for agree in zip(*details, strict=True)):
        quoted = (f"{each.value.bound} {each.text}".strip() for each in (claimed, stated[0]))
        strength = UNSURE if trace.sentence.spans("total") else SURE
        trace.report("wrong_value", strength, stated[0].sentence, *quoted)


def _agreement(claimed: Place, stated: Place) -> tuple[bool | None, ...]:
    """Compare the three details. None stands for not comparable."""
    ours, theirs = claimed.value, stated.value
    by_body = any(each and each.dimension in ("mass", "area") for each in (ours.per, theirs.per))
    by_body &= ours.dimension == theirs.dimension != "duration"
    has_bounds = {ours.bound, theirs.bound} <= {"under", "over"}
    has_bounds &= claimed.phrase.negated == stated.phrase.negated
    return (
        ours.per == theirs.per if by_body or (ours.per and theirs.per) else None,
        ours.interval.equals(theirs.interval) if ours.interval and theirs.interval else None,
        ours.bound == theirs.bound if has_bounds else None,
    )
