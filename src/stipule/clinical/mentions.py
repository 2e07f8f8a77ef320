"""Decide what the text says of each drug: advised, taken, stopped, warned against, allergen."""

from bisect import bisect_left
from enum import Enum
from typing import NamedTuple

from stipule.clinical.factors import Factors, Use
from stipule.clinical.scan import last_from, within
from stipule.clinical.tables import Tables
from stipule.runtime.characters import plain
from stipule.runtime.scan import Scan, Span


class Role(Enum):
    """Each value is the name under which the rules expose that role's cues."""

    ADVISED = "advising_cue"
    WARNED = "warning_cue"
    STOPPED = "stopping_cue"
    TAKEN = "taking"
    ALLERGEN = "allergic"
    UNSAID = "break_cue"


_FACTS = (Role.TAKEN, Role.ALLERGEN)
_CUES = [(role, role.value) for role in Role]


class Advice(NamedTuple):
    """An advised drug. Those with the same `choice` are alternatives to one another."""

    use: Use
    choice: int


def read_mentions(scan: Scan, tables: Tables, factors: Factors) -> list[Advice]:
    """List the advised drugs, and bring the patient's medications and allergies up to date."""
    _note_unknown_names(scan, tables, factors)
    if not (drugs := scan.spans("drug")):
        return []
    local, alternatives = scan.starts("local_drug"), scan.starts("alternative")
    advice: dict[Use, Advice] = {}
    stopped, taken, choice = [], [], 0
    for span, role in _roles(scan, drugs):
        if (drug := tables.drugs.find(scan.text[span.start : span.end])) is None:
            continue
        use = Use(drug, span.start in local)
        choice += span.start not in alternatives
        if role is Role.ADVISED:
            advice.setdefault(use, Advice(use, choice))
        elif role is Role.TAKEN:
            taken.append(use)
            factors.note_given("medications")
        elif role is Role.STOPPED:
            stopped.append(drug.name)
        elif role is Role.ALLERGEN:
            factors.allergies.append(drug)
            factors.note_given("allergies")
    for use in factors.medications:
        if not use.drug.groups.isdisjoint(stopped):
            factors.warnings.append(
                f"The text stops {use.drug.name}, so it was not checked; it may need a washout."
            )
    factors.medications = [
        use for use in factors.medications + taken if use.drug.groups.isdisjoint(stopped)
    ]
    return list(advice.values())


def _roles(scan: Scan, drugs: list[Span]) -> list[tuple[Span, Role]]:
    cues = {span.end: role for role, name in _CUES for span in scan.spans(name)}
    ends = sorted(cues)
    # What follows a name overrules the cue before it.
    settled = dict.fromkeys(scan.starts("ruled_out_drug") | scan.starts("allergen"), Role.WARNED)
    settled |= dict.fromkeys(scan.starts("ended_drug"), Role.STOPPED)
    settled |= dict.fromkeys(scan.starts("stated_allergen"), Role.ALLERGEN)
    doubted, warned_items = scan.starts("doubted_drug"), _items_under_a_warning(scan)
    listed, roles, previous = scan.starts("listed_drug"), [], -1
    for sentence in scan.spans("drug_sentence"):
        for span in within(drugs, sentence):
            index = bisect_left(ends, span.start + 1) - 1
            role = cues[ends[index]] if index >= 0 and ends[index] > sentence.start else Role.UNSAID
            # "On A" and "allergic to A" reach a second drug only along a list.
            if role in _FACTS and index == previous and span.start not in listed:
                role = Role.UNSAID
            previous = index
            if role is Role.UNSAID:
                item = last_from(warned_items, span.start)
                warned = span.start in doubted or (item is not None and span.start < item.end)
                role = Role.WARNED if warned else Role.ADVISED
            roles.append((span, settled.get(span.start, role)))
    return roles


def _items_under_a_warning(scan: Scan) -> list[Span]:
    """List the bullets that follow a line such as "Avoid these:"."""
    if not (warnings := scan.spans("lead_in_warning")):
        return []
    bullets = scan.spans("bullet")
    items: list[Span] = []
    for lead_in in scan.spans("lead_in"):
        if not within(warnings, lead_in):
            continue
        end, index = lead_in.end, bisect_left(bullets, (lead_in.end,))
        # An item that an earlier lead-in has claimed needs no second walk.
        if items and lead_in.start < items[-1].end:
            continue
        while index < len(bullets) and not any(
            map(str.isalpha, scan.text[end : bullets[index].start])
        ):
            items.append(bullets[index])
            end, index = bullets[index].end, index + 1
    return items


def _note_unknown_names(scan: Scan, tables: Tables, factors: Factors) -> None:
    for name, position in (("before_dose", 0), ("after_dose", -1)):
        for phrase in scan.texts(name):
            word = plain(phrase).split()[position].strip("*_,:")
            if word.lower() not in tables.not_drugs:
                factors.unchecked.append(f"unknown name with a dose: {word}")
