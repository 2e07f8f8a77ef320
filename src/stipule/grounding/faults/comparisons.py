"""Do the evidence's values bear out a comparison: "cheaper than", "the lightest", "more RAM"?"""

from stipule.grounding.claims import SURE, Trace
from stipule.grounding.reading.document import Keys, Phrase
from stipule.grounding.reading.lexicon import meaning, measure_words, plain, table
from stipule.grounding.reading.places import OWN, Place

_MOST_PLACES = 1000
_SIGNS = {"more": 1, "less": -1, "same": 0}


def check_comparisons(trace: Trace) -> None:
    """Work out each comparison for which the evidence has the values of both sides."""
    for phrase in trace.phrases:
        row = table("comparisons").get(plain(phrase.degree)) if phrase.degree else None
        # Where the evidence has the word itself, it may simply say so.
        if not row or (not row["dimension"] and meaning(phrase.degree) in trace.evidence.index):
            continue
        if len(sides := _sides(phrase, row, trace)) < 2:
            continue
        ours, *rivals = sides
        is_inverse = ours.value.dimension == row["or_inverse_of"]
        sign, size = _SIGNS[row["direction"]] * (-1 if is_inverse else 1), ours.value.amount
        allowed = {sign, 0 if row["superlative"] else sign}
        against = [rival for rival in rivals if _sign(size - rival.value.amount) not in allowed]
        if bool(against) == bool(phrase.negated):
            trace.compares = True
            trace.new.pop(meaning(phrase.degree), None)
        else:
            rival = (against or rivals)[0]
            trace.report("comparison", SURE, rival.sentence, phrase.degree, ours.text, rival.text)


def _sign(number: float) -> int:
    return (number > 0) - (number < 0)


def _sides(phrase: Phrase, row: dict[str, str], trace: Trace) -> list[Place]:
    """Find the value of the thing that is compared, and then those of its rivals."""
    evidence, measured = trace.evidence, phrase.keys - phrase.subject - {meaning(phrase.degree)}
    other = next((p for p in trace.phrases if p.opener == "rival" and p.start > phrase.start), None)
    # What is measured follows from "cheaper", from "costs more", or from a value that is quoted.
    dimensions = [each["dimension"] for each in table("dimensions").values()]
    kinds = [dimension for dimension in dimensions if measure_words(dimension) & measured]
    kinds += [v.dimension for v in trace.values if v.unit.base and (other or row["superlative"])]
    kinds = [row["dimension"], row["or_inverse_of"]] if row["dimension"] else kinds[:1]
    values = [value for value in evidence.values if value.dimension in kinds]
    if measured and not kinds:
        values = [v for v, s in evidence.values.items() if v.unit.base and measured <= s.keys]
    places = list(map(evidence.place, values[:_MOST_PLACES]))
    ours = _best(places, measured | phrase.subject, phrase)
    if ours is None or not (kinds or measured <= ours.own):
        return []
    places = [p for p in places if p is not ours and p.value.unit.base == ours.value.unit.base]
    if other and not row["superlative"]:
        named = [place for place in places if other.keys & place.own - ours.own]
        theirs = _best(named, other.keys | measured, other)
        return [ours, theirs] if theirs and not other.keys & ours.own - theirs.own else []
    # Each other thing is represented by its value that is worded most like ours.
    rivals: dict[Keys, Place] = {}
    for place in sorted(places, key=lambda place: -place.affinity(ours.ties)):
        subject, differ = place.subject, place.own ^ ours.own
        is_parallel = subject in evidence.topics or differ <= subject | ours.subject
        if subject and subject != ours.subject and is_parallel:
            rivals.setdefault(subject, place)
        elif not subject and place.own & ours.own and len(differ) == 2:
            rivals[Keys(place.own)] = place  # "The basic plan" and "the premium plan".
    return [ours, *rivals.values()] if row["superlative"] or len(rivals) == 1 else []


def _best(places: list[Place], keys: set[str], phrase: Phrase) -> Place | None:
    """Pick the value that fits a side best, or that the side itself quotes."""
    ties = dict.fromkeys(keys, OWN)
    fit = {p: p.affinity(ties) + any(v.equals(p.value) for v in phrase.values) for p in places}
    most = max([OWN, *fit.values()])
    top = [place for place in places if fit[place] == most]
    is_one = len({place.subject for place in top}) == 1
    return min(top, key=lambda place: len(place.own - keys)) if is_one else None
