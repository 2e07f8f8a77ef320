"""Recognize the boxes that an earlier pass put above a reply."""

from stipule.clinical.codes import CODES
from stipule.clinical.contraindications import NAMED_ALLERGY
from stipule.clinical.result import Contraindication
from stipule.clinical.tables import Tables

_TITLE = CODES["box"].partition("\n")[0]
_BOX_LINES = 5


def end_of_boxes(text: str, tables: Tables) -> int:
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


def _is_ours(lines: list[str], tables: Tables) -> bool:
    subject = lines[3].partition(": ")[2].partition(": ")[0]
    flags = (
        Contraindication(
            row.type, row.severity, f"{subject}: {row.details}", row.recommendation, ""
        )
        for row in (NAMED_ALLERGY, *tables.hazards)
    )
    box = "\n".join(lines[:_BOX_LINES])
    return _names_a_pair(subject, tables) and any(flag.box() == box for flag in flags)


def _names_a_pair(subject: str, tables: Tables) -> bool:
    if subject.endswith(" in pregnancy"):
        return bool(tables.drugs.find(subject.removesuffix(" in pregnancy")))
    drug, at_age, age = subject.partition(" at age ")
    if at_age:
        return bool(tables.drugs.find(drug)) and age.replace(".", "").isdecimal()
    drug, _, factor = subject.partition(" with ")
    known = tables.drugs.find(factor.removeprefix("an allergy to ")) or tables.conditions.find(
        factor
    )
    return bool(known and tables.drugs.find(drug))
