"""Recognize the boxes that an earlier pass put above a reply."""

from stipule.clinical.contraindications import NAMED_ALLERGY
from stipule.clinical.result import BOX_TITLE
from stipule.clinical.tables import Tables

_BOX_LINES = 5


def end_of_boxes(text: str, tables: Tables) -> int:
    """Find where the reply itself begins.

    Only a box in the tables' own words counts, so that a look-alike cannot hide advice.
    """
    position = 0
    while text.startswith(BOX_TITLE, position):
        lines = text[position:].split("\n", _BOX_LINES + 1)[: _BOX_LINES + 1]
        bare = [line.removesuffix("\r") for line in lines]
        if len(bare) < _BOX_LINES or any(bare[_BOX_LINES:]) or not _is_ours(bare, tables):
            break
        position = min(len(text), position + sum(len(line) + 1 for line in lines))
    return position


def _is_ours(lines: list[str], tables: Tables) -> bool:
    title, kind, severity, details, recommendation = lines[:_BOX_LINES]
    subject, _, reason = details.removeprefix("Details: ").partition(": ")
    found = (title, kind, severity, reason, recommendation)
    return _names_a_pair(subject, tables) and any(
        found
        == (
            BOX_TITLE,
            f"Type: {row.type}",
            f"Severity: {row.severity}",
            row.details,
            f"Recommendation: {row.recommendation}",
        )
        for row in (NAMED_ALLERGY, *tables._hazards)
    )


def _names_a_pair(subject: str, tables: Tables) -> bool:
    if subject.endswith(" in pregnancy"):
        return bool(tables._drugs.find(subject.removesuffix(" in pregnancy")))
    drug, at_age, age = subject.partition(" at age ")
    if at_age:
        return bool(tables._drugs.find(drug)) and age.replace(".", "").isdecimal()
    drug, _, factor = subject.partition(" with ")
    known = tables._drugs.find(factor.removeprefix("an allergy to ")) or tables._conditions.find(
        factor
    )
    return bool(known and tables._drugs.find(drug))
