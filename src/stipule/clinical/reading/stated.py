"""Add to the patient's factors what the reply says of one particular person."""

from collections.abc import Iterator

from stipule.clinical.factors import Factors, Use
from stipule.clinical.reading.cues import Cue, by_sentence, merged_cues
from stipule.clinical.reading.layout import Outline
from stipule.clinical.reading.quantities import numbers_in, units_in, years_in
from stipule.clinical.reading.scan import ReplyScan, last_from, within
from stipule.clinical.tables.lookup import Lookup
from stipule.runtime.scan import Span

ADULT_AGE = 18
# A cue reaches this many characters past itself, or past the last fact of its list.
_REACH = 45
_FACTS = ("allergen", "drug", "condition", "pregnancy", "age", "reading", "weight")
# What each cue says that the person has.
_HOLDS = {
    "allergy_label": "allergy",
    "current_label": "medication",
    "medication_label": "medication",
    "condition_label": "state",
    "allergy_word": "allergy",
    "taking_now": "medication",
    "having": "state",
}
_LABELS = tuple(name for name in _HOLDS if name.endswith("_label"))
_OTHER_CUES = ("condition_word", "asserting", "denying", "unreal", "someone_else")


def add_stated_factors(
    factors: Factors, scan: ReplyScan, outline: Outline, tables: Lookup
) -> set[int]:
    """Add the facts, and give the places of the drugs that are named as taken or as allergens."""
    if scan.spans("no_allergies"):
        factors.note_given("allergies")
    places = set()
    for (start, end, _), kind, holds in _Walk(scan, outline, factors).facts():
        text = scan.text[start:end]
        if kind == "pregnancy":
            factors.add_pregnancy(holds)
        elif not holds:
            continue
        elif kind == "age":
            factors.add_age(years_in(text))
        elif kind == "weight":
            factors.weight_kg = factors.weight_kg or numbers_in(text)[0] * units_in(text)[0][0]
        elif kind == "reading":
            test = last_from(scan.spans("test_name"), start)
            if test and within(scan.spans("reading"), Span(test.end, end, 0))[0].start == start:
                name = scan.text[test.start : test.end]
                factors.conditions += tables.conditions_at(name, numbers_in(text)[0])
        elif kind == "condition":
            factors.conditions += tables.conditions.find_all([text])
            factors.note_given("conditions")
        elif drug := tables.drugs.find(text):
            places.add(start)
            if kind == "allergy":
                factors.allergies.append(drug)
                factors.note_given("allergies")
            else:
                factors.medications.append(Use(drug, start in scan.starts("local_drug")))
                factors.note_given("medications")
    return places


class _Walk:
    """Goes through each sentence that names a fact, keeping track of whose it would be."""

    def __init__(self, scan: ReplyScan, outline: Outline, factors: Factors) -> None:
        self._scan, self._outline = scan, outline
        adult = any(age >= ADULT_AGE for age in factors.ages)
        self._persons = ("person",) if adult else ("person", "offspring")
        # Beside a record, a plain "Medications:" heads what the reply prescribes.
        self._ignored = "" if factors.record.medications is None else "medication_label"

    def facts(self) -> Iterator[tuple[Cue, str, bool]]:
        """Yield each fact about the patient, its kind, and whether it holds or is denied."""
        scan = self._scan
        sentences = scan.spans("fact_sentence")
        if not sentences:
            return
        facts = merged_cues(scan, _FACTS)
        holding = merged_cues(scan, (*_HOLDS, *_OTHER_CUES))
        # "You take" and "she's" name the person and also say what she has, so both cues are kept.
        persons = merged_cues(scan, ("person", "offspring"))
        cues = [(start, start, kind) for start, _, kind in persons] + holding + facts
        cues.sort(key=lambda cue: (cue[0], cue[2] in _FACTS, cue[1]))
        for sentence, own in by_sentence(cues, sentences):
            yield from self._sentence(sentence, own)

    def _sentence(self, sentence: Span, cues: list[Cue]) -> Iterator[tuple[Cue, str, bool]]:
        scan = self._scan
        held = self._label_over(sentence.start)
        own, other, supposed, denied, reached = bool(held), False, False, False, sentence.start
        for cue in cues:
            start, end, kind = cue
            if kind in _FACTS:
                if start in scan.starts("anothers_fact"):
                    continue
                if column := self._outline.column(start):
                    held, reached = self._label_in(column) or held, start
                    own = own or bool(held)
                if start - reached > _REACH:
                    held = ""
                if not supposed and (not other or start in scan.starts("owned")):
                    found = self._kind_of(cue, held if own else "", own)
                    if found:
                        # "Do not take it with your asthma" denies no asthma.
                        negated = denied and start not in scan.starts("owned")
                        yield cue, found, not (negated or start in scan.starts("denied_fact"))
                if start in scan.starts("age_label") and not other:
                    own, held = True, "state"
                reached = end
            elif kind in self._persons:
                own, other, denied, held = True, False, False, ""
            elif kind in ("someone_else", "offspring"):
                own, other, held = False, kind == "someone_else", ""
            elif kind in _HOLDS:
                if kind in _LABELS:
                    own, denied = kind != self._ignored and not other, False
                denied = denied and start not in scan.starts("resuming")
                held, reached = _HOLDS[kind], end
            elif kind == "condition_word":
                supposed = True
            elif kind == "asserting":
                supposed, other, denied, held = False, False, False, ""
            elif kind == "denying":
                denied = True
            else:
                held = ""

    def _kind_of(self, cue: Cue, held: str, own: bool) -> str:
        """Say what a name is a fact of, if the words before it make it one."""
        start, _, kind = cue
        scan = self._scan
        stands_alone = start in scan.starts("owned") or start in scan.starts("affirmed_fact")
        if kind == "drug":
            if start in scan.starts("measured_drug"):
                return ""
            if held in ("allergy", "medication"):
                return held
            return "medication" if stands_alone else ""
        if kind == "allergen":
            return "allergy" if held or stands_alone else ""
        if kind in ("reading", "weight") or start in scan.starts("age_label"):
            return kind
        if kind == "age" and own:
            return kind
        # A form's "Pregnant: no" needs no person.
        answered = start in scan.starts("denied_fact")
        return kind if held == "state" or stands_alone or answered else ""

    def _label_over(self, position: int) -> str:
        place = self._outline.place(position)
        if not (place.listed and place.titles):
            return ""
        # Only an item's first sentence is the item; the rest is comment.
        first = within(self._scan.spans("sentence"), place.span)[0]
        return self._label_in(place.titles[0]) if first.start == position else ""

    def _label_in(self, title: Span) -> str:
        for name in _LABELS:
            if name != self._ignored and within(self._scan.spans(name), title):
                return _HOLDS[name]
        return ""
