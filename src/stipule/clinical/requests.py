"""Turn a record of `scrub` into the arguments of the call."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from stipule.clinical.patient import Patient
from stipule.runtime.errors import InputError

_FIELDS = ("text", "patient", "evidence")


def scrub_arguments(record: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Pick the fields from a record, or else from the defaults.

    Other fields are the caller's own, unless they look like patient data that would go unread.
    """
    for name in record.keys() - _FIELDS:
        if name in Patient._fields:
            raise InputError(f"`{name}` belongs inside `patient`")
        for near in get_close_matches(name[:100].lower(), _FIELDS, n=1, cutoff=0.84):
            if near not in record:
                raise InputError(f"the record has `{name}`; did you mean `{near}`?")
    if record.get("text") is None:
        raise InputError("the record has no `text`")
    return {
        name: defaults.get(name) if record.get(name) is None else record[name] for name in _FIELDS
    }
