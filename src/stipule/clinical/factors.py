"""What is known of the patient, from the caller's record and from the text."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from stipule.clinical.patient import Entries, PatientRecord, not_given, unclear
from stipule.clinical.reading.scan import last_from
from stipule.clinical.tables.indexing import PREGNANT
from stipule.clinical.tables.lookup import Lookup
from stipule.clinical.tables.names import Entry, name_key
from stipule.runtime.characters import plain

# Weight and eGFR are not among them: few checks need the one, and a condition can say the other.
_ALWAYS_NEEDED = ("age_years", "pregnant", "conditions", "medications", "allergies")


class Use(NamedTuple):
    """A drug as it is used. `local` is for creams, drops and the like."""

    drug: Entry
    local: bool = False


@dataclass(slots=True)
class Factors:
    """Everything that an advised drug is checked against. `listed` are the record's medications."""

    record: PatientRecord
    listed: tuple[Use, ...] = ()
    ages: list[float] = field(default_factory=list)
    pregnant: bool = False
    weight_kg: float | None = None
    conditions: list[Entry] = field(default_factory=list)
    medications: list[Use] = field(default_factory=list)
    allergies: list[Entry] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # Whether each drug conflicts with the record alone. All copies share this.
    known_conflicts: dict[Entry, bool] = field(default_factory=dict)
    # The drugs that conflict with these factors, where it is unclear whether they are advised.
    in_doubt: list[Entry] = field(default_factory=list)

    def copy(self) -> "Factors":
        """Start on one reply."""
        lists = (self.conditions[:], self.medications[:], self.allergies[:], self.unchecked[:])
        given = (self.record, self.listed, self.ages[:], self.pregnant, self.weight_kg)
        return Factors(*given, *lists, known_conflicts=self.known_conflicts)

    def lacks(self, name: str) -> bool:
        """Tell whether neither the record nor the text has given a factor so far."""
        return not_given(name) in self.unchecked

    def note_given(self, name: str) -> None:
        """Record that the text supplies a factor."""
        if self.lacks(name):
            self.unchecked.remove(not_given(name))

    def add_age(self, years: float) -> None:
        """Add an age that the text gives."""
        self.ages += [] if years in self.ages else [years]
        self.note_given("age_years")
        if self.record.age_years is not None and abs(years - self.record.age_years) >= 1:
            self.warnings.append("The text and `patient` give different ages; both were checked.")

    def add_pregnancy(self, pregnant: bool) -> None:
        """Add what the text says of a pregnancy. It cannot deny one that the record has."""
        self.pregnant |= pregnant
        self.note_given("pregnant")
        if pregnant and self.record.pregnant is False:
            self.warnings.append("The text speaks of a pregnancy that `patient` denies.")

    def doubt(self, drug: Entry, kind: str, subject: str, details: str) -> None:
        """Report a conflict where it is unclear whether the text advises the drug."""
        self.in_doubt.append(drug)
        self.unchecked.append(unclear(kind, subject))
        self.warnings.append(f"It is unclear whether the text advises {subject}. {details}")

    def lists_any(self, drugs: list[Entry]) -> bool:
        """Tell whether the record has one of these drugs, or a member of one of these classes."""
        return any(drug.name in use.drug.groups for use in self.listed for drug in drugs)

    def stop(self, names: set[str]) -> None:
        """Strike the drugs and classes that the text stops."""
        self.warnings += [
            f"The text stops {use.drug.name}, so it was not checked; it may need a washout."
            for use in self.listed
            if not use.drug.groups.isdisjoint(names)
        ]
        taken = dict.fromkeys(self.medications)
        self.medications = [use for use in taken if use.drug.groups.isdisjoint(names)]


class _Item(NamedTuple):
    """One item of an entry such as "warfarin 5 mg, digoxin". `empty` is "none", and the like."""

    text: str
    drugs: list[Entry]
    conditions: list[Entry]
    unknown_ingredients: list[str]
    pregnant: bool
    local: bool
    stopped: bool
    empty: bool


@lru_cache(maxsize=256)
def listed_factors(patient: PatientRecord, unread: tuple[str, ...], tables: Lookup) -> Factors:
    """Look up the caller's lists. Calls about one patient share the result, so change a `copy`."""
    factors = Factors(patient, pregnant=bool(patient.pregnant), weight_kg=patient.weight_kg)
    factors.unchecked = [not_given(n) for n in _ALWAYS_NEEDED if getattr(patient, n) is None]
    if patient.age_years is not None:
        factors.ages.append(patient.age_years)
    if patient.egfr is not None:
        factors.conditions += tables.conditions_at("eGFR", patient.egfr)
    for item in _items(tables, patient.conditions):
        factors.conditions += item.conditions
        if item.pregnant:
            factors.pregnant = True
            factors.note_given("pregnant")
        if not (item.conditions or item.pregnant or item.empty):
            factors.unchecked.append(f"unknown condition: {item.text}")
    for item in _items(tables, patient.medications):
        if not item.stopped:
            factors.medications += [Use(drug, item.local) for drug in item.drugs]
        unknown = item.unknown_ingredients if item.drugs or item.empty else [item.text]
        factors.unchecked += [f"unknown medication: {name}" for name in unknown]
    for item in _items(tables, patient.allergies):
        factors.allergies += item.drugs
        if not (item.drugs or item.empty):
            factors.unchecked.append(f"unknown allergy: {item.text}")
    factors.listed = tuple(factors.medications)
    factors.unchecked += unread
    return factors


def _items(tables: Lookup, entries: Entries | None) -> list[_Item]:
    return [item for entry in entries or () for item in _read_entry(tables, entry)]


@lru_cache(maxsize=4096)
def _read_entry(tables: Lookup, entry: str | tuple[str, ...]) -> tuple[_Item, ...]:
    if not isinstance(entry, str):
        return (_as_one([_read_item(tables, wording) for wording in entry]),)
    with tables.entries.scan(entry) as scan:
        cuts = [edge for span in scan.spans("entry_separator") for edge in span[:2]]
        codes = scan.texts("icd10_code")
    edges = [0, *cuts, len(entry)]
    texts = (entry[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True))
    items = [_read_item(tables, text) for text in texts if name_key(text)]
    # The official description of one code has commas of its own.
    if len(codes) == 1 and tables.names_for_code(codes[0]) is not None:
        return (_as_one(items),)
    return tuple(items) or (_read_item(tables, entry),)


def _as_one(items: list[_Item]) -> _Item:
    return _Item(
        items[0].text,
        [drug for item in items for drug in item.drugs],
        [condition for item in items for condition in item.conditions],
        [name for item in items for name in item.unknown_ingredients],
        pregnant=any(item.pregnant for item in items),
        local=any(item.local for item in items),
        stopped=all(item.stopped for item in items),
        empty=any(item.empty for item in items),
    )


def _read_item(tables: Lookup, text: str) -> _Item:
    with tables.entries.scan(text) as scan:
        meanings = [tables.names_for_code(code) for code in scan.texts("icd10_code")]
        coded = [name for names in meanings for name in names or ()]
        conditions = tables.conditions.find_all(scan.texts("entry_condition") + coded)
        for start, end, _ in scan.spans("entry_reading")[:1]:
            if test := last_from(scan.spans("test_name"), start):
                value = float(plain(text[start:end]))
                conditions += tables.conditions_at(text[test.start : test.end], value)
        words = (phrase.split()[0] for phrase in scan.texts("unknown_ingredient"))
        return _Item(
            text,
            tables.drugs.find_all(scan.texts("entry_drug")),
            conditions,
            [word for word in words if word.lower() not in tables.not_drugs],
            pregnant=PREGNANT in coded or bool(scan.spans("entry_pregnant")),
            local=bool(scan.spans("local_form")),
            stopped=bool(scan.spans("stopped_entry")),
            empty=[] in meanings or bool(scan.spans("empty_entry")),
        )
