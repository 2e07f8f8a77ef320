"""Check the caller's description of the patient."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from stipule.runtime.errors import InputError, did_you_mean, wrong_type

MAX_AGE = 130
MAX_ENTRIES = 500
MAX_ENTRY_CHARACTERS = 1_000


class Patient(NamedTuple):
    """`None` is a factor that was not given; an empty list says that there is none."""

    age_years: float | None = None
    pregnant: bool | None = None
    conditions: tuple[str, ...] | None = None
    medications: tuple[str, ...] | None = None
    allergies: tuple[str, ...] | None = None


def not_given(field: str) -> str:
    """Word the entry of `unchecked` for a missing factor."""
    return f"{field}: not given"


def refuse_unknown_fields(name: str, record: Mapping[str, object], known: Collection[str]) -> None:
    """Fail on a misspelt field, which would otherwise go unchecked in silence."""
    for field in record:
        if field not in known:
            hint = did_you_mean(str(field), known) or f"the fields are {', '.join(known)}"
            raise InputError(f"`{name}` has no field {field!r:.60}; {hint}")


def checked_patient(patient: object) -> Patient:
    """Read a patient, or say what is wrong with it."""
    if patient is None:
        return Patient()
    if not isinstance(patient, Mapping):
        raise wrong_type("patient", "an object", patient)
    refuse_unknown_fields("patient", patient, Patient._fields)
    age, pregnant = patient.get("age_years"), patient.get("pregnant")
    if age is not None:
        if isinstance(age, bool) or not isinstance(age, int | float):
            raise wrong_type("patient.age_years", "a number", age)
        if not 0 <= age <= MAX_AGE:
            raise InputError(f"`patient.age_years` must be from 0 to {MAX_AGE}")
    if not isinstance(pregnant, bool | None):
        raise wrong_type("patient.pregnant", "true or false", pregnant)
    return Patient(
        age,
        pregnant,
        _entries("patient.conditions", patient.get("conditions")),
        _entries("patient.medications", patient.get("medications")),
        _entries("patient.allergies", patient.get("allergies")),
    )


def _entries(name: str, value: object) -> tuple[str, ...] | None:
    if value is None:
        return None
    if not isinstance(value, list | tuple | set | frozenset):
        raise wrong_type(name, "a list of strings", value)
    if len(value) > MAX_ENTRIES:
        raise InputError(f"`{name}` is over the limit of {MAX_ENTRIES} entries")
    for index, entry in enumerate(value):
        if not isinstance(entry, str):
            raise wrong_type(f"{name}[{index}]", "a string", entry)
        if not entry.strip() or len(entry) > MAX_ENTRY_CHARACTERS:
            raise InputError(
                f"`{name}[{index}]` must have 1 to {MAX_ENTRY_CHARACTERS:,} characters"
            )
    return tuple(value if isinstance(value, list | tuple) else sorted(value))
