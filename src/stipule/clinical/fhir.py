"""Read a patient from a FHIR R4 Bundle.

Real exports break the specification in small ways, so nothing here validates: each field is read
if it has the expected shape, and a resource that matters and cannot be read is named as unread.
"""

import os
from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime
from functools import cache, cached_property
from typing import Any, Literal

from msgspec import Struct

from stipule.clinical.patient import (
    MAPPINGS,
    MAX_AGE,
    MAX_EGFR,
    MAX_ENTRY_CHARACTERS,
    MAX_WEIGHT_KG,
    Entries,
    PatientRecord,
    checked_patient,
)
from stipule.clinical.reading.quantities import units_in
from stipule.clinical.tables.rows import FOLDER
from stipule.io.tables import read_table
from stipule.io.validation import read
from stipule.runtime.errors import InputError

Resource = Mapping[str, Any]

_LISTS = {
    "Condition": "conditions",
    "MedicationRequest": "medications",
    "MedicationStatement": "medications",
    "AllergyIntolerance": "allergies",
}
# Any other status, or none, is taken as current: a missed drug costs more than a stale one.
_OVER = {"completed", "stopped", "cancelled", "not-taken", "inactive", "remission", "resolved"}
_VOID = {"entered-in-error", "refuted"}
_NOT_NOW = {"on-hold", "draft", "intended"}
_KILOGRAMS = {"g": 0.001, "[oz_av]": 0.02835}
_DAYS_IN_A_YEAR = 365.25
_DEEPEST_NESTING = 8


class FhirBundle(Struct, rename="camel"):
    """A FHIR R4 Bundle of one patient's resources."""

    resource_type: Literal["Bundle"]
    entry: list[Any] = []


def read_patient(patient: object) -> tuple[PatientRecord, tuple[str, ...]]:
    """Read a bundle, or else the plain fields."""
    if isinstance(patient, MAPPINGS) and "resourceType" in patient:
        record, unread = read_bundle(patient)
        return record, tuple(unread)
    return checked_patient(patient), ()


def read_bundle(bundle: Resource, today: date | None = None) -> tuple[PatientRecord, list[str]]:
    """Give the patient, and a line for each part of the record that could not be used."""
    if bundle["resourceType"] != "Bundle":
        raise InputError("`patient.resourceType` must be Bundle; put single resources in one")
    record = _Record(bundle)
    person = record.person()
    patient = PatientRecord(
        age_years=record.age(person, today or datetime.now(UTC).date()),
        pregnant=record.pregnant(person),
        conditions=record.entries("conditions"),
        medications=record.entries("medications"),
        allergies=record.entries("allergies"),
        weight_kg=record.measurement("weight", MAX_WEIGHT_KG),
        egfr=record.measurement("egfr", MAX_EGFR),
    )
    return patient, record.unread


def _at(value: object, *path: str) -> list[Any]:
    """Follow a path of keys, through any lists on the way."""
    found = [value]
    for key in path:
        holders, found = found, []
        for holder in holders:
            if isinstance(holder, MAPPINGS) and (member := holder.get(key)) is not None:
                found += member if isinstance(member, list) else (member,)
    return [item for item in found if item is not None] if None in found else found


def _texts(value: object, *path: str) -> list[str]:
    return [item.strip() for item in _at(value, *path) if isinstance(item, str) and item.strip()]


def _wordings(concept: object) -> list[str]:
    """List what a CodeableConcept says in words, and its ICD-10 codes."""
    coded = [c for c in _at(concept, "coding") if "icd-10" in "".join(_texts(c, "system")).lower()]
    codes = [code for coding in coded for code in _texts(coding, "code")]
    return _texts(concept, "text") + _texts(concept, "coding", "display") + codes


def _statuses(resource: Resource) -> set[str]:
    found = _texts(resource, "status")
    for field in ("clinicalStatus", "verificationStatus"):
        found += _texts(resource, field) + _texts(resource, field, "coding", "code")
        found += _texts(resource, field, "text")
    return {status.lower() for status in found}


@cache
def _observation_codes() -> dict[str, str]:
    rows = read_table(
        os.path.join(FOLDER, "lists", "observations.csv"), ("codes", "meaning"), "utf-8"
    )
    return {code.strip(): row["meaning"] for _, row in rows for code in row["codes"].split(";")}


def _taken_at(observation: Resource) -> datetime:
    paths = (["effectiveDateTime"], ["effectiveInstant"], ["effectivePeriod", "start"], ["issued"])
    moments = (_moment(text) for path in paths for text in _texts(observation, *path))
    return next(filter(None, moments), datetime.min.replace(tzinfo=UTC))


def _moment(text: str) -> datetime | None:
    """Read a FHIR date, which may stop at its year or month."""
    try:
        moment = datetime.fromisoformat(text + "-01" * (2 - text[:10].count("-")))
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


class _Record:
    """The resources of a bundle, by type and by the references that name them."""

    def __init__(self, bundle: Resource) -> None:
        self.unread: list[str] = []
        self._by_type: dict[str, list[tuple[str, Resource]]] = {}
        self._entries: list[tuple[Resource, str, Resource]] = []
        self._observed: dict[str, list[tuple[str, Resource]]] = {}
        self._collect(bundle, "patient", 0)
        for place, observation in self._by_type.get("Observation", ()):
            for code in _texts(observation, "code", "coding", "code"):
                meaning = _observation_codes().get(code)
                if meaning and _statuses(observation).isdisjoint({"cancelled", *_VOID}):
                    self._observed.setdefault(meaning, []).append((place, observation))

    def _collect(self, bundle: Resource, path: str, depth: int) -> None:
        entries = read(list[Any], bundle.get("entry") or [], f"{path}.entry")
        if "next" in _texts(bundle, "link", "relation"):
            self.unread.append(f"unread: `{path}` is one page of several")
        for index, entry in enumerate(entries):
            place = f"{path}.entry[{index}]"
            resource: Any = entry.get("resource") if isinstance(entry, MAPPINGS) else None
            kind = "".join(_texts(resource, "resourceType"))
            if not (isinstance(resource, MAPPINGS) and kind) or (
                kind == "Bundle" and depth == _DEEPEST_NESTING
            ):
                self.unread.append(f"unread: `{place}` has no resource that can be read")
            elif kind == "Bundle":
                self._collect(resource, f"{place}.resource", depth + 1)
            else:
                self._by_type.setdefault(kind, []).append((place, resource))
                self._entries.append((entry, kind, resource))

    @cached_property
    def _by_reference(self) -> dict[str, Resource]:
        named: dict[str, Resource] = {}
        for entry, kind, resource in self._entries:
            ids = [f"{kind}/{name}" for name in _texts(resource, "id")]
            named |= dict.fromkeys(_texts(entry, "fullUrl") + ids, resource)
        return named

    def person(self) -> Resource:
        """Give the Patient resource, or an empty one."""
        people = [person for _, person in self._by_type.get("Patient", ())]
        if len({"".join(_texts(person, "id")) or id(person) for person in people}) > 1:
            raise InputError(f"`patient` is a Bundle of {len(people)} patients; pass one patient's")
        return people[0] if people else {}

    def age(self, person: Resource, today: date) -> float | None:
        """Give the age in years: whole from the second birthday on, as people state it."""
        if "birthDate" not in person:
            return None
        born = _moment("".join(_texts(person, "birthDate")))
        days = (today - born.date()).days if born else -1
        if born is None or not 0 <= days <= MAX_AGE * _DAYS_IN_A_YEAR:
            self.unread.append("unread: the Patient's `birthDate`")
            return None
        years = today.year - born.year - ((today.month, today.day) < (born.month, born.day))
        return years if years >= 2 else max(years, days / _DAYS_IN_A_YEAR)

    def pregnant(self, person: Resource) -> bool | None:
        """Give the latest pregnancy status. An active condition can still say otherwise."""
        for _, observation in self._latest_first("pregnancy status")[:1]:
            codes = _texts(observation, "valueCodeableConcept", "coding", "code")
            answers = {_observation_codes().get(code) for code in codes}
            if answers & {"pregnant", "not pregnant"}:
                return "pregnant" in answers
        return False if person.get("gender") == "male" else None

    def entries(self, name: str) -> Entries | None:
        """List what is current. With no resource of its kinds, the list was not given."""
        kinds = [kind for kind in _LISTS if _LISTS[kind] == name and kind in self._by_type]
        found = [wordings for kind in kinds for wordings in self._current(kind)]
        return tuple(dict.fromkeys(found)) if kinds else None

    def _current(self, kind: str) -> Iterator[tuple[str, ...]]:
        for place, resource in self._by_type[kind]:
            statuses = _statuses(resource)
            abated = "clinicalStatus" not in resource and any(
                str(key).startswith("abatement") for key in resource
            )
            if statuses & (_OVER | _VOID) or abated or resource.get("doNotPerform") is True:
                continue
            wordings = [text[:MAX_ENTRY_CHARACTERS] for text in self._names(resource)]
            if not wordings:
                self.unread.append(f"unread: the {kind} at `{place}` has no name or ICD-10 code")
            elif waiting := statuses & _NOT_NOW:
                self.unread.append(f"{min(waiting)} medication: {wordings[0]}")
            else:
                yield tuple(dict.fromkeys(wordings))

    def _names(self, resource: Resource) -> list[str]:
        concepts = _at(resource, "code") + _at(resource, "medicationCodeableConcept")
        concepts += _at(resource, "reaction", "substance")
        for reference in _texts(resource, "medicationReference", "reference"):
            medication = self._resolve(reference, resource)
            concepts += _at(medication, "code")
            concepts += _at(medication, "ingredient", "itemCodeableConcept")
        wordings = [wording for concept in concepts for wording in _wordings(concept)]
        return wordings + _texts(resource, "medicationReference", "display")

    def _resolve(self, reference: str, holder: Resource) -> Resource | None:
        if reference.startswith("#"):
            inner = _at(holder, "contained")
            return next((each for each in inner if _texts(each, "id") == [reference[1:]]), None)
        type_and_id = "/".join(reference.partition("/_history")[0].split("/")[-2:])
        return self._by_reference.get(reference) or self._by_reference.get(type_and_id)

    def _latest_first(self, meaning: str) -> list[tuple[str, Resource]]:
        # Of two from the same moment, the later entry is taken.
        found = self._observed.get(meaning, [])[::-1]
        return sorted(found, key=lambda pair: _taken_at(pair[1]), reverse=True)

    def measurement(self, meaning: str, most: float) -> float | None:
        """Give the latest value. An older one does not stand in for one that cannot be read."""
        for place, observation in self._latest_first(meaning)[:1]:
            for value in _at(observation, "valueQuantity", "value"):
                scale = _kilograms(observation) if meaning == "weight" else 1
                if type(value) in (int, float) and scale and 0 <= value <= most / scale:
                    # "Under 30" must count as below that limit.
                    below = _texts(observation, "valueQuantity", "comparator") == ["<"]
                    return float(value * scale * (0.999 if below else 1))
            self.unread.append(f"unread: the latest {meaning}, at `{place}`")
        return None


def _kilograms(observation: Resource) -> float | None:
    """Give the kilograms in one unit of a weight."""
    for field in ("code", "unit"):
        for unit in _texts(observation, "valueQuantity", field):
            known = [factor for factor, base in units_in(unit) if base == "kg"]
            if unit in _KILOGRAMS or known:
                return _KILOGRAMS.get(unit) or known[0]
    return None
