"""The record of `scrub`, for the command and the gateway."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Self

from msgspec import Meta

from stipule.clinical.evidence import Studies
from stipule.clinical.fhir import FhirBundle
from stipule.clinical.patient import Patient
from stipule.io.validation import Request, described_as
from stipule.runtime.errors import InputError

# msgspec has no schema for a union of two untagged structs.
_PATIENT_SCHEMAS = [described_as(kind).extra_json_schema for kind in (Patient | None, FhirBundle)]
PatientField = Annotated[Any, Meta(extra_json_schema={"anyOf": _PATIENT_SCHEMAS})]
StudiesField = Annotated[Any, described_as(Studies | None)]


class ScrubRequest(Request, frozen=True):
    """A reply, its patient, and evidence records on its subjects."""

    text: str
    patient: PatientField = None
    evidence: StudiesField = None

    @classmethod
    def read(cls, record: Mapping[str, Any], defaults: Mapping[str, Any] | None = None) -> Self:
        """Refuse other fields too, where they look like patient data that would go unread."""
        for name in record.keys() - cls.__struct_fields__:
            if name in Patient.__struct_fields__:
                raise InputError(f"`{name}` belongs inside `patient`")
            known = ("text", "patient", "evidence")
            for near in get_close_matches(name[:100].lower(), known, n=1, cutoff=0.84):
                if near not in record:
                    raise InputError(f"the record has `{name}`; did you mean `{near}`?")
        return super().read(record, defaults)
