"""Look each advised drug up against the patient's factors."""

from collections.abc import Iterator

from stipule.clinical.codes import AGE, ALLERGY, CODES, DISEASE, DRUG, PREGNANCY, SEVERITIES
from stipule.clinical.factors import Factors, Use
from stipule.clinical.mentions import Advice
from stipule.clinical.names import Entry
from stipule.clinical.result import Contraindication
from stipule.clinical.tables import Hazard, Tables, hazards_of

# The class of drugs that a cream or drops hardly bring into the blood.
LOCALLY_ACTING = "locally acting"
NAMED_ALLERGY = Hazard(
    type=ALLERGY,
    drugs=frozenset(),
    factors=frozenset(),
    exceptions=frozenset(),
    ages=(0, 0),
    blocks=True,
    severity=SEVERITIES[0],
    **CODES["named_allergy"],
)


def find_contraindications(
    advice: list[Advice], factors: Factors, tables: Tables
) -> tuple[list[Contraindication], bool]:
    """List the flags, the gravest first, and say whether one of them blocks the reply."""
    found: dict[tuple[str, frozenset[str]], Contraindication] = {}
    blocked = False
    for index, (use, choice) in enumerate(advice):
        others = factors.medications + [
            other.use for other in advice[:index] if other.choice != choice
        ]
        for hazard, factor in _hazards(use, others, factors, tables):
            blocked |= hazard.blocks
            details = f"{use.drug.name} {factor}: {hazard.details}"
            flag = Contraindication(
                hazard.type, hazard.severity, details, hazard.recommendation, hazard.source
            )
            # Two drugs that are both taken and advised are one pair, not two.
            found.setdefault(
                (hazard.type, frozenset((use.drug.name, factor.removeprefix("with ")))), flag
            )
    return sorted(found.values(), key=lambda flag: SEVERITIES.index(flag.severity)), blocked


def _hazards(
    use: Use, others: list[Use], factors: Factors, tables: Tables
) -> Iterator[tuple[Hazard, str]]:
    drug, rows = use.drug, hazards_of(tables, use.drug)
    for allergen in factors.allergies:
        hazard = _gravest(rows[ALLERGY], allergen)
        if not (hazard and hazard.blocks) and _contains(drug, allergen, tables):
            hazard = NAMED_ALLERGY
        if hazard:
            yield hazard, f"with an allergy to {allergen.name}"
    if not _is_absorbed(use):
        return
    for other in others:
        hazard = _gravest(rows[DRUG], other.drug)
        if hazard and _is_absorbed(other) and not _is_same(drug, other.drug):
            yield hazard, f"with {other.drug.name}"
    for condition in factors.conditions:
        if hazard := _gravest(rows[DISEASE], condition):
            yield hazard, f"with {condition.name}"
    for hazard in rows[AGE]:
        youngest, under = hazard.ages
        if ages := [age for age in factors.ages if youngest <= age < under]:
            yield hazard, f"at age {round(ages[0], 2):g}"
    if factors.pregnant and rows[PREGNANCY]:
        yield rows[PREGNANCY][0], "in pregnancy"


def _gravest(hazards: list[Hazard], factor: Entry) -> Hazard | None:
    groups = factor.groups
    for hazard in hazards:
        if not hazard.factors.isdisjoint(groups) and hazard.exceptions.isdisjoint(groups):
            return hazard
    return None


def _is_absorbed(use: Use) -> bool:
    return not (use.local and LOCALLY_ACTING in use.drug.groups)


def _is_same(one: Entry, other: Entry) -> bool:
    """A drug does not interact with itself, nor with the name of its own class."""
    return one.name in other.groups or other.name in one.groups


def _contains(drug: Entry, allergen: Entry, tables: Tables) -> bool:
    """Whether the drug is the allergen, is of that class, or shares an ingredient with it."""
    return allergen.name in drug.groups or bool((drug.groups & allergen.groups) - tables.classes)
