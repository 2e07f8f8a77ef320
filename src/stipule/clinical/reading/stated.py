"""Add to the patient's factors what the reply says of one particular person."""

from bisect import bisect, bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from stipule.clinical.codes import DISEASE
from stipule.clinical.factors import Factors, Use
from stipule.clinical.reading.layout import Outline
from stipule.clinical.reading.quantities import numbers_in, units_in, years_in
from stipule.clinical.reading.scan import Cue, ReplyScan, by_sentence, last_from, within
from stipule.clinical.tables.lookup import Lookup
from stipule.clinical.tables.names import Entry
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
# Outside a form or a table, a sentence with none of these is about nobody in particular.
_PERSONAL = (
    *("person", "offspring", "owned", "affirmed_fact", "denied_fact"),
    *("age_label", "reading", "weight"),
)
_OTHER_CUES = ("condition_word", "asserting", "denying", "unreal", "someone_else")


def could_state(drugs: list[Entry], factors: Factors, scan: ReplyScan, tables: Lookup) -> bool:
    """Whether any fact in the text could fill a gap, contradict the record or bear on a drug."""
    if scan["age_mark"] and scan["exact_age"]:
        return True
    if scan["pregnancy_mark"] and not factors.record.pregnant:
        return True
    if factors.lacks("conditions") and scan["condition_name"]:
        return True
    if not drugs:
        return False
    if factors.lacks("medications") or scan["allergy_mark"] or scan["test_name"]:
        return True
    named = tables.conditions.find_all(scan.spellings("condition_name"))
    groups = {name for condition in named for name in condition.groups}
    return any(tables.hazards.factors_of(drug)[DISEASE] & groups for drug in drugs)


def add_stated_factors(
    factors: Factors, scan: ReplyScan, outline: Outline, tables: Lookup
) -> set[int]:
    """Add the facts, and give the places of the drugs that are named as taken or as allergens."""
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
            test = last_from(scan["test_name"], start)
            if test and within(scan["reading"], Span(test.end, end, 0))[0].start == start:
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


@dataclass(slots=True)
class _Frame:
    """What the words so far make of a fact. `held` is a value of `_HOLDS`, up to `reached`."""

    reached: int
    held: str
    own: bool
    other: bool = False
    supposed: bool = False
    denied: bool = False


class _Walk:
    """Goes through each sentence that names a fact, keeping track of whose it would be."""

    def __init__(self, scan: ReplyScan, outline: Outline, factors: Factors) -> None:
        self._scan, self._outline = scan, outline
        adult = any(age >= ADULT_AGE for age in factors.ages)
        self._persons = ("person",) if adult else ("person", "offspring")
        # Beside a record, a plain "Medications:" heads what the reply prescribes.
        self._ignored = "" if factors.record.medications is None else "medication_label"
        self._labelled = bool(scan["fact_sentence"]) and any(scan[name] for name in _LABELS)

    def facts(self) -> Iterator[tuple[Cue, str, bool]]:
        """Yield each fact about the patient, its kind, and whether it holds or is denied."""
        scan = self._scan
        sentences = scan["fact_sentence"]
        if sentences and not (self._labelled or scan["row"]):
            marks = sorted(start for name in _PERSONAL for start, _, _ in scan[name])
            sentences = [s for s in sentences if bisect_left(marks, s[0]) < bisect(marks, s[1])]
        if not sentences:
            return
        facts = scan.cues(_FACTS)
        holding = scan.cues((*_HOLDS, *_OTHER_CUES))
        # "You take" and "she's" name the person and also say what she has, so both cues are kept.
        persons = scan.cues(("person", "offspring"))
        cues = [(start, start, kind) for start, _, kind in persons] + holding + facts
        cues.sort(key=lambda cue: (cue[0], cue[2] in _FACTS, cue[1]))
        for sentence, own in by_sentence(cues, sentences):
            yield from self._sentence(sentence, own)

    def _sentence(self, sentence: Span, cues: list[Cue]) -> Iterator[tuple[Cue, str, bool]]:
        held = self._label_over(sentence.start) if self._labelled else ""
        frame = _Frame(sentence.start, held, own=bool(held))
        for cue in cues:
            if cue[2] not in _FACTS:
                self._shift(frame, cue)
            elif cue[0] not in self._scan.starts("anothers_fact"):
                yield from self._fact(frame, cue)

    def _shift(self, frame: _Frame, cue: Cue) -> None:
        start, end, kind = cue
        if kind in _HOLDS:
            if kind in _LABELS:
                frame.own, frame.denied = kind != self._ignored and not frame.other, False
            frame.denied &= start not in self._scan.starts("resuming")
            frame.held, frame.reached = _HOLDS[kind], end
        elif kind == "condition_word":
            frame.supposed = True
        elif kind == "denying":
            frame.denied = True
        else:
            frame.held = ""
            if kind in self._persons:
                frame.own, frame.other, frame.denied = True, False, False
            elif kind in ("someone_else", "offspring"):
                frame.own, frame.other = False, kind == "someone_else"
            elif kind == "asserting":
                frame.supposed = frame.other = frame.denied = False

    def _fact(self, frame: _Frame, cue: Cue) -> Iterator[tuple[Cue, str, bool]]:
        scan, (start, end, _) = self._scan, cue
        if column := self._outline.column(start):
            frame.held = self._label_in(column) or frame.held
            frame.own |= bool(frame.held)
        elif start - frame.reached > _REACH:
            frame.held = ""
        owned = start in scan.starts("owned")
        kind = self._kind_of(cue, frame.held if frame.own else "", frame.own)
        if kind and not frame.supposed and (owned or not frame.other):
            # "Do not take it with your asthma" denies no asthma.
            denied = (frame.denied and not owned) or start in scan.starts("denied_fact")
            yield cue, kind, not denied
        if start in scan.starts("age_label") and not frame.other:
            frame.own, frame.held = True, "state"
        frame.reached = end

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
        first = within(self._scan["sentence"], place.span)[0]
        return self._label_in(place.titles[0]) if first.start == position else ""

    def _label_in(self, title: Span) -> str:
        for name in _LABELS:
            if name != self._ignored and within(self._scan[name], title):
                return _HOLDS[name]
        return ""
