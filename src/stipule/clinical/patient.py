"""Check the caller's description of the patient."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct, structs

from stipule.io.validation import read
from stipule.runtime.errors import InputError

MAX_AGE = 130
MAX_WEIGHT_KG = 700
MAX_EGFR = 300
MAX_ENTRIES = 500
MAX_ENTRY_CHARACTERS = 1_000

_Age = Annotated[float, Meta(ge=0, le=MAX_AGE, description=f"a number from 0 to {MAX_AGE}")]
_Weight = Annotated[
    float, Meta(gt=0, le=MAX_WEIGHT_KG, description=f"a number above 0, up to {MAX_WEIGHT_KG}")
]
_Egfr = Annotated[float, Meta(ge=0, le=MAX_EGFR, description=f"a number from 0 to {MAX_EGFR}")]
_ENTRY = f"a string of 1 to {MAX_ENTRY_CHARACTERS:,} characters"
_Entry = Annotated[str, Meta(pattern=r"\S", max_length=MAX_ENTRY_CHARACTERS, description=_ENTRY)]
_Entries = Annotated[
    tuple[_Entry, ...], Meta(max_length=MAX_ENTRIES, description="a list of strings")
]
_SETS = (set, frozenset)
#: A plain dict comes first, since the check for any other mapping takes ten times as long.
MAPPINGS = (dict, Mapping)


class Patient(Struct, frozen=True, forbid_unknown_fields=True):
    """A factor that is null was not given; an empty list says that there is none."""

    age_years: _Age | None = None
    pregnant: bool | None = None
    conditions: _Entries | None = None
    medications: _Entries | None = None
    allergies: _Entries | None = None
    weight_kg: _Weight | None = None
    egfr: _Egfr | None = None


# An entry is free text, which may list several things, or the wordings of one coded thing.
Entries = tuple[str | tuple[str, ...], ...]


class PatientRecord(NamedTuple):
    """The fields of a `Patient`, whether they came from one or from a FHIR bundle."""

    age_years: float | None = None
    pregnant: bool | None = None
    conditions: Entries | None = None
    medications: Entries | None = None
    allergies: Entries | None = None
    weight_kg: float | None = None
    egfr: float | None = None


def not_given(field: str) -> str:
    """Word the entry of `unchecked` for a missing factor."""
    return f"{field}: not given"


def unclear(kind: str, subject: str) -> str:
    """Word the entry of `unchecked` for a conflict that the reply may or may not advise."""
    return f"unclear {kind}: {subject}"


def checked_patient(patient: object) -> PatientRecord:
    """Read a patient, or say what is wrong with it."""
    if type(patient) is dict:
        # A conversation asks about one patient many times. This saves a fifth of a short call.
        try:
            return _remembered(
                **{k: tuple(v) if type(v) is list else v for k, v in patient.items()}
            )
        except (TypeError, InputError):
            pass
    return PatientRecord() if patient is None else _checked(patient)


@lru_cache(maxsize=256, typed=True)
def _remembered(**fields: object) -> PatientRecord:
    return _checked(fields)


def _checked(patient: object) -> PatientRecord:
    if isinstance(patient, MAPPINGS):
        # A set has no order, and the result must be the same in every run.
        patient = {
            name: sorted(value, key=str) if isinstance(value, _SETS) else value
            for name, value in patient.items()
        }
    return PatientRecord._make(structs.astuple(read(Patient, patient, "patient")))
