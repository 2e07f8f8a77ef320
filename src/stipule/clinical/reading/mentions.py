"""Find the drugs that a reply advises, alone or together, and those that it leaves unclear."""

from collections.abc import Iterator
from typing import NamedTuple

from stipule.clinical.factors import Factors, Use
from stipule.clinical.reading.clauses import read_clauses
from stipule.clinical.reading.combinations import find_pairs
from stipule.clinical.reading.layout import Outline
from stipule.clinical.reading.roles import ADVICE, Judge
from stipule.clinical.reading.scan import ReplyScan, within
from stipule.clinical.reading.topics import Topics
from stipule.clinical.reading.verdicts import Mention, Role
from stipule.clinical.reading.walk import Reading
from stipule.clinical.tables.lookup import Lookup
from stipule.runtime.characters import plain
from stipule.runtime.scan import Span


class Advice(NamedTuple):
    """What is advised, alone and together. `substitutes` take the place of an unnamed drug."""

    advised: list[Mention]
    pairs: list[tuple[Use, Use]]
    unclear: list[Mention]
    substitutes: set[Use]


def read_mentions(
    scan: ReplyScan, outline: Outline, tables: Lookup, factors: Factors, stated: set[int]
) -> Advice:
    """Find what the reply advises, and strike what it stops from the patient's medications."""
    unknown = {
        amount.start
        for span, _ in unknown_names(scan, tables)
        if span.start not in scan.starts("beside_drug")
        for amount in within(scan["amount"], span)
    }
    reading = Reading(scan, tables, Topics(outline), unknown, [])
    read_clauses(reading)
    judge = Judge(reading, factors, stated)
    roles = {mention: judge.role(mention) for mention in reading.mentions}
    judge.reconcile(roles)
    factors.stop({m.use.drug.name for m, role in roles.items() if role is Role.STOPPED})
    unclear = [mention for mention, role in roles.items() if role is Role.UNCLEAR]
    advised = [mention for mention, role in roles.items() if role in ADVICE]
    substitutes = {m.use for m in advised if m.span.start in scan.starts("substitute")}
    return Advice(advised, find_pairs(roles, scan, outline), unclear, substitutes)


def unknown_names(scan: ReplyScan, tables: Lookup) -> Iterator[tuple[Span, str]]:
    """Yield each word that has a dose and is in no table, with the phrase that holds both."""
    if not scan["dose_mark"]:
        return
    for name, position in (("before_dose", 0), ("after_dose", -1)):
        for span in scan[name]:
            word = plain(scan.text[span.start : span.end]).split()[position].strip("*_,:")
            if word.lower() not in tables.not_drugs:
                yield span, word
