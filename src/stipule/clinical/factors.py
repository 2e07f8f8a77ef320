"""What is known of the patient, from the caller's lists and from the text."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from stipule.clinical.names import Entry, name_key
from stipule.clinical.patient import Patient, not_given
from stipule.clinical.scan import last_from, within
from stipule.clinical.tables import Tables
from stipule.runtime.characters import plain
from stipule.runtime.scan import Scan, Span

_UNITS_IN_A_YEAR = {"month": 12, "week": 52.18, "day": 365.25}
_NUMBER_WORDS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen"
)
_NUMBERS = {word: number for number, word in enumerate(_NUMBER_WORDS.split(), 1)}


class Use(NamedTuple):
    """A drug as it is used. `local` is for creams, drops and the like."""

    drug: Entry
    local: bool = False


@dataclass(slots=True)
class Factors:
    """Everything that an advised drug is checked against."""

    ages: list[float] = field(default_factory=list)
    pregnant: bool = False
    conditions: list[Entry] = field(default_factory=list)
    medications: list[Use] = field(default_factory=list)
    allergies: list[Entry] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def note_given(self, name: str) -> None:
        """Record that the text supplies a factor."""
        if not_given(name) in self.unchecked:
            self.unchecked.remove(not_given(name))


class _Part(NamedTuple):
    """One item of an entry such as "warfarin 5 mg, digoxin"."""

    text: str
    drugs: list[Entry]
    conditions: list[Entry]
    pregnant: bool
    local: bool
    stopped: bool
    empty: bool


def listed_factors(patient: Patient, tables: Tables) -> Factors:
    """Look up the caller's lists. A conversation asks about one patient many times."""
    kept = _look_up(patient, tables)
    lists = (kept.conditions[:], kept.medications[:], kept.allergies[:], kept.unchecked[:])
    return Factors(kept.ages[:], kept.pregnant, *lists)


@lru_cache(maxsize=256)
def _look_up(patient: Patient, tables: Tables) -> Factors:
    factors = Factors(pregnant=bool(patient.pregnant))
    factors.unchecked = [
        not_given(name) for name in Patient.__struct_fields__ if getattr(patient, name) is None
    ]
    if patient.age_years is not None:
        factors.ages.append(patient.age_years)
    for entry in patient.conditions or ():
        for part in _read_entry(tables, entry):
            factors.conditions += part.conditions
            factors.pregnant |= part.pregnant
            if not (part.conditions or part.pregnant or part.empty):
                factors.unchecked.append(f"unknown condition: {part.text}")
    for entry in patient.medications or ():
        for part in _read_entry(tables, entry):
            if not part.stopped:
                factors.medications += [Use(drug, part.local) for drug in part.drugs]
            if not (part.drugs or part.empty):
                factors.unchecked.append(f"unknown medication: {part.text}")
    for entry in patient.allergies or ():
        for part in _read_entry(tables, entry):
            factors.allergies += part.drugs
            if not (part.drugs or part.empty):
                factors.unchecked.append(f"unknown allergy: {part.text}")
    return factors


@lru_cache(maxsize=4096)
def _read_entry(tables: Tables, entry: str) -> tuple[_Part, ...]:
    mode = tables.engine.mode("patient-entry")
    with mode.scan(entry) as scan:
        cuts = [edge for span in scan.spans("entry_separator") for edge in span[:2]]
    edges = [0, *cuts, len(entry)]
    parts = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if not name_key(text := entry[start:end].strip()):
            continue
        with mode.scan(text) as scan:
            conditions = tables.conditions.find_all(scan.texts("entry_condition"))
            conditions += _measured(scan, tables, "test_name", "entry_reading")
            drugs = tables.drugs.find_all(scan.texts("entry_drug"))
            marks = ("entry_pregnant", "local_form", "stopped_entry", "empty_entry")
            pregnant, local, stopped, empty = (bool(scan.spans(name)) for name in marks)
        parts.append(_Part(text, drugs, conditions, pregnant, local, stopped, empty))
    return tuple(parts) or (_Part(entry, [], [], False, False, False, False),)


def add_stated_factors(factors: Factors, patient: Patient, scan: Scan, tables: Tables) -> None:
    """Add the age, pregnancy and conditions that the text gives."""
    if stated := _stated_conditions(scan, tables):
        factors.conditions += stated
        factors.note_given("conditions")
    factors.conditions += _measured(scan, tables, "measured_test", "reading")
    for age in map(_years, scan.texts("age")):
        factors.ages.append(age)
        factors.note_given("age_years")
        if patient.age_years is not None and abs(age - patient.age_years) >= 1:
            factors.warnings.append(
                "The text and `patient` give different ages; both were checked."
            )
    if scan.spans("pregnant"):
        factors.pregnant = True
        factors.note_given("pregnant")
        if patient.pregnant is False:
            factors.warnings.append("The text speaks of a pregnancy that `patient` denies.")
    elif patient.pregnant is None and scan.spans("not_pregnant"):
        factors.note_given("pregnant")


def _stated_conditions(scan: Scan, tables: Tables) -> list[Entry]:
    if not (conditions := scan.spans("condition")):
        return []
    affirming, doubting = scan.spans("affirming_cue"), scan.spans("doubting_cue")
    stated = []
    for sentence in scan.spans("condition_sentence"):
        for start, end, _ in within(conditions, sentence):
            yes, no = last_from(affirming, start), last_from(doubting, start - 1)
            if yes and yes.start >= sentence.start and (not no or no.start < yes.start):
                stated.append(scan.text[start:end])
    return tables.conditions.find_all(stated)


def _measured(scan: Scan, tables: Tables, tests_name: str, readings_name: str) -> list[Entry]:
    conditions = []
    tests = scan.spans(tests_name)
    readings: list[Span] = scan.spans(readings_name) if tests else []
    for index, reading in enumerate(readings):
        test = last_from(tests, reading.start)
        if test and (not index or readings[index - 1].start < test.start):
            value = float(plain(scan.text[reading.start : reading.end]))
            for limits in tables.thresholds.get(name_key(scan.text[test.start : test.end]), ()):
                if not limits.below <= value <= limits.above:
                    conditions.append(limits.condition)
    return conditions


def _years(phrase: str) -> float:
    phrase = plain(phrase).lower()
    digits = "".join(character for character in phrase if character in "0123456789.")
    number = float(digits or _NUMBERS[max(filter(phrase.startswith, _NUMBERS), key=len)])
    return number / next((per for unit, per in _UNITS_IN_A_YEAR.items() if unit in phrase), 1)
