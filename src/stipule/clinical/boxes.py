"""Recognize the boxes that an earlier pass put above a reply."""

from stipule.clinical.codes import AGE, ALLERGY, CODES, DISEASE, DRUG, PREGNANCY
from stipule.clinical.contraindications import NAMED_ALLERGY
from stipule.clinical.doses import dose_flags_for
from stipule.clinical.result import Contraindication
from stipule.clinical.tables.hazards import Hazard
from stipule.clinical.tables.lookup import Lookup

_TITLE = CODES["box"].partition("\n")[0]
_BOX_LINES = 5
_DETAILS_LINE = 3


def end_of_boxes(text: str, tables: Lookup) -> int:
    """Find where the reply itself begins.

    Only a box in the tables' own words counts, so that a look-alike cannot hide advice.
    """
    position = 0
    while text.startswith(_TITLE, position):
        lines = text[position:].split("\n", _BOX_LINES + 1)[: _BOX_LINES + 1]
        bare = [line.removesuffix("\r") for line in lines]
        if len(bare) < _BOX_LINES or any(bare[_BOX_LINES:]) or not _is_ours(bare, tables):
            break
        position = min(len(text), position + sum(len(line) + 1 for line in lines))
    return position


def _is_ours(lines: list[str], tables: Lookup) -> bool:
    subject = lines[_DETAILS_LINE].partition(": ")[2].partition(": ")[0]
    flags = [
        Contraindication(kind, row.severity, f"{subject}: {row.details}", row.recommendation, "")
        for kind, row in _rows_on(subject, tables)
    ]
    box = "\n".join(lines[:_BOX_LINES])
    return any(flag.box() == box for flag in flags + dose_flags_for(subject, tables))


def _rows_on(subject: str, tables: Lookup) -> list[tuple[str, Hazard]]:
    """List the rows that could give a flag on a subject such as "ibuprofen with warfarin"."""
    about, find = tables.hazards.about, tables.drugs.find
    if subject.endswith(" in pregnancy") and (drug := find(subject.removesuffix(" in pregnancy"))):
        return [(PREGNANCY, row) for row in about(PREGNANCY, drug)]
    name, _, age = subject.partition(" at age ")
    if age.replace(".", "").isdecimal() and (drug := find(name)):
        return [(AGE, row) for row in about(AGE, drug)]
    name, _, factor = subject.partition(" with ")
    if (drug := find(name)) is None:
        return []
    if factor.startswith("an allergy to ") and (
        other := find(factor.removeprefix("an allergy to "))
    ):
        return [(ALLERGY, row) for row in (NAMED_ALLERGY, *about(ALLERGY, drug, other))]
    factors = ((DRUG, find(factor)), (DISEASE, tables.conditions.find(factor)))
    return [(kind, row) for kind, entry in factors if entry for row in about(kind, drug, entry)]
