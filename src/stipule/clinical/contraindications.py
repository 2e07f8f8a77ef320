"""Look each advised drug up against the patient's factors."""

from collections.abc import Iterator
from typing import NamedTuple

from stipule.clinical.codes import AGE, ALLERGY, CODES, DISEASE, DRUG, PREGNANCY
from stipule.clinical.factors import Factors, Use
from stipule.clinical.reading.mentions import Advice
from stipule.clinical.result import Contraindication
from stipule.clinical.tables.hazards import Hazard
from stipule.clinical.tables.lookup import Lookup
from stipule.clinical.tables.names import Entry

# The class of drugs that a cream or drops hardly bring into the blood.
LOCALLY_ACTING = "locally acting"
NAMED_ALLERGY = Hazard(only_flags=False, rank=0, position=0, **CODES["named_allergy"])


class _Conflict(NamedTuple):
    type: str
    drug: str
    factor: str
    hazard: Hazard

    @property
    def key(self) -> tuple[str, frozenset[str]]:
        """Two drugs that are both taken and advised are one pair, not two."""
        return self.type, frozenset((self.drug, self.factor.removeprefix("with ")))


def could_conflict(
    drugs: list[Entry], factors: Factors, tables: Lookup, known: dict[Entry, bool]
) -> bool:
    """Whether anything would be flagged if all these drugs were advised together.

    `known` remembers the answer for each drug alone, with these same factors.
    """
    for drug in drugs:
        if (conflicts := known.get(drug)) is None:
            conflicts = known[drug] = any(_conflicts(Use(drug), factors, tables))
        if conflicts:
            return True
    uses = [Use(drug) for drug in drugs]
    # A row on two drugs is filed under one of them, so each is held against all the others.
    named = {name for drug in drugs for name in drug.groups}
    return any(
        any(_interactions(use, uses, tables))
        for use in uses
        if not named.isdisjoint(tables.hazards.factors_of(use.drug)[DRUG])
    )


def find_contraindications(
    advice: Advice, factors: Factors, tables: Lookup
) -> tuple[list[Contraindication], bool]:
    """List the flags, and say whether one blocks the reply. Unclear conflicts go in `factors`."""
    found: dict[tuple[str, frozenset[str]], _Conflict] = {}
    advised = dict.fromkeys(mention.use for mention in advice.advised)
    conflicts = [conflict for use in advised for conflict in _conflicts(use, factors, tables)]
    swaps = [pair for use in advice.substitutes for pair in _swaps(use, factors, tables)]
    conflicts = [conflict for conflict in conflicts if conflict not in swaps]
    for first, second in advice.pairs:
        conflicts += _interactions(second, [first], tables)
    for conflict in conflicts:
        found.setdefault(conflict.key, conflict)
    flags = [
        Contraindication(
            kind, row.severity, f"{drug} {factor}: {row.details}", row.recommendation, row.source
        )
        for kind, drug, factor, row in found.values()
    ]
    blocked = not all(conflict.hazard.only_flags for conflict in conflicts)
    unclear = [mention.use for mention in advice.unclear]
    for use in dict.fromkeys(unclear + [use for use in advised if use in advice.substitutes]):
        for conflict in _conflicts(use, factors, tables):
            if found.setdefault(conflict.key, conflict) is conflict:
                kind, drug, factor, row = conflict
                factors.doubt(use.drug, kind, f"{drug} {factor}", row.details)
    return flags, blocked


def _conflicts(use: Use, factors: Factors, tables: Lookup) -> Iterator[_Conflict]:
    drug, about = use.drug, tables.hazards.about
    for allergen in dict.fromkeys(factors.allergies):
        rows = about(ALLERGY, drug, allergen)
        if (not rows or rows[0].only_flags) and _contains(drug, allergen, tables):
            rows = [NAMED_ALLERGY]
        if rows:
            yield _Conflict(ALLERGY, drug.name, f"with an allergy to {allergen.name}", rows[0])
    if not _is_absorbed(use):
        return
    yield from _interactions(use, factors.medications, tables)
    conditions = dict.fromkeys(factors.conditions)
    for condition in conditions:
        rows = about(DISEASE, drug, condition)
        # "Severe kidney disease" says all that "kidney disease" would.
        if rows and not any(condition.name in c.groups for c in conditions if c != condition):
            yield _Conflict(DISEASE, drug.name, f"with {condition.name}", rows[0])
    for row in about(AGE, drug) if factors.ages else ():
        if ages := [age for age in factors.ages if row.from_age <= age < row.under_age]:
            yield _Conflict(AGE, drug.name, f"at age {round(ages[0], 2):g}", row)
    if factors.pregnant and (rows := about(PREGNANCY, drug)):
        yield _Conflict(PREGNANCY, drug.name, "in pregnancy", rows[0])


def _interactions(use: Use, others: list[Use], tables: Lookup) -> Iterator[_Conflict]:
    for other in others:
        rows = tables.hazards.about(DRUG, use.drug, other.drug)
        if rows and _is_absorbed(use) and _is_absorbed(other) and not _is_same(use, other):
            yield _Conflict(DRUG, use.drug.name, f"with {other.drug.name}", rows[0])


def _swaps(use: Use, factors: Factors, tables: Lookup) -> Iterator[_Conflict]:
    """Yield the interactions with those of the patient's drugs that this one could replace."""
    kinds = _kinds(use.drug, tables)
    alike = [other for other in factors.medications if kinds & _kinds(other.drug, tables)]
    return _interactions(use, alike, tables)


def _kinds(drug: Entry, tables: Lookup) -> set[str]:
    """Name a drug's own classes and those above them, but no list that only has it as a member."""
    classes = tables.drugs.find_all(drug.family & tables.classes)
    return {name for entry in classes for name in entry.groups} - {LOCALLY_ACTING}


def _is_absorbed(use: Use) -> bool:
    return not (use.local and LOCALLY_ACTING in use.drug.groups)


def _is_same(one: Use, other: Use) -> bool:
    """A drug does not interact with itself, nor with the name of its own class."""
    return one.drug.name in other.drug.groups or other.drug.name in one.drug.groups


def _contains(drug: Entry, allergen: Entry, tables: Lookup) -> bool:
    """Whether the drug is the allergen, is of that class, or shares an ingredient with it."""
    return allergen.name in drug.groups or bool((drug.groups & allergen.groups) - tables.classes)
