"""The rows that say which drug does not suit whom, stored by drug and decoded when first needed."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from stipule.clinical.codes import AGE, ALLERGY, DISEASE, DOSE, DRUG, SEVERITIES, TYPE_BY_TABLE
from stipule.clinical.tables.names import Entry, Names
from stipule.clinical.tables.rows import TableRow

RULE_TABLES = {table: kind for table, kind in TYPE_BY_TABLE.items() if kind != DOSE}
# The factor of a row that names none: one on age or pregnancy.
ANYONE = Entry("", frozenset(("",)), frozenset())
_NO_UPPER_AGE = 1_000


class Hazard(NamedTuple):
    """One row. The fields are in such an order that the gravest row sorts first."""

    only_flags: bool
    rank: int
    position: int
    details: str
    recommendation: str
    source: str
    exceptions: Sequence[str] = ()
    from_age: float = 0
    under_age: float = 0

    @property
    def severity(self) -> str:
        """The severity's name."""
        return SEVERITIES[self.rank]


class Hazards:
    """`data` is one JSON object for each drug or class, and `places` says where each lies.

    Loading decodes none of them, so its time hardly depends on the number of rows.
    """

    def __init__(self, data: bytes, places: Mapping[str, list[int]]) -> None:
        self.data, self.places = data, places
        self._decoded: dict[str, dict[str, dict[str, list[Any]]]] = {}
        # A conversation asks about the same few pairs again and again.
        self.about = lru_cache(maxsize=4096)(self._about)
        self.factors_of = lru_cache(maxsize=4096)(self._factors_of)

    def _factors_of(self, drug: Entry) -> dict[str, set[str]]:
        """For each type of row on a drug, name the factors that those rows have."""
        factors: dict[str, set[str]] = {kind: set() for kind in RULE_TABLES.values()}
        for name in drug.groups:
            for kind, by_factor in self._filed_under(name).items():
                factors[kind].update(by_factor)
        return factors

    def _about(self, kind: str, drug: Entry, factor: Entry = ANYONE) -> list[Hazard]:
        """List the rows of one type on a drug and a factor, the gravest first."""
        rows = self._rows(kind, drug, factor)
        if kind == DRUG:
            rows += self._rows(kind, factor, drug)
        groups = drug.groups | factor.groups
        return sorted(row for row in map(Hazard._make, rows) if groups.isdisjoint(row.exceptions))

    def _rows(self, kind: str, drug: Entry, factor: Entry) -> list[Any]:
        found: list[Any] = []
        for name in drug.groups:
            if by_factor := self._filed_under(name).get(kind):
                for other in factor.groups:
                    found += by_factor.get(other, ())
        return found

    def _filed_under(self, name: str) -> dict[str, dict[str, list[Any]]]:
        if name not in self._decoded:
            start, end = self.places.get(name, (0, 0))
            self._decoded[name] = json.loads(self.data[start:end] or b"{}")
        return self._decoded[name]


def index_hazards(rows: Mapping[str, list[TableRow]], drugs: Names, conditions: Names) -> Hazards:
    """Check the rows of the rule tables, and file each under the drugs that it names."""
    by_drug: dict[str, dict[str, dict[str, list[Hazard]]]] = {}
    for table, kind in RULE_TABLES.items():
        for position, row in enumerate(rows[table]):
            factors = [ANYONE.name]
            if kind == DISEASE:
                factors = conditions.in_cell(row, "condition")
            elif kind in (DRUG, ALLERGY):
                factors = drugs.in_cell(row, "other_drug" if kind == DRUG else "allergy")
            names, hazard = drugs.in_cell(row, "drug"), _hazard(kind, position, row, drugs)
            for name in names:
                by_factor = by_drug.setdefault(name, {}).setdefault(kind, {})
                for factor in factors:
                    by_factor.setdefault(factor, []).append(hazard)
    data, places = bytearray(), {}
    for name, own in by_drug.items():
        start = len(data)
        data += json.dumps(own).encode()
        places[name] = [start, len(data)]
    return Hazards(bytes(data), places)


def _hazard(kind: str, position: int, row: TableRow, drugs: Names) -> Hazard:
    return Hazard(
        kind != ALLERGY or row.choice("action", ("block", "flag")) == "flag",
        SEVERITIES.index(row.choice("severity", SEVERITIES)),
        position,
        row.cells["details"],
        row.cells["recommendation"],
        row.cells["source"],
        drugs.in_cell(row, "except"),
        *(_ages(row) if kind == AGE else (0, 0)),
    )


def _ages(row: TableRow) -> tuple[float, float]:
    youngest, under = row.number("from_age"), row.number("under_age")
    if youngest is None and under is None:
        raise row.error("give `under_age`, `from_age` or both")
    ages = (youngest or 0, _NO_UPPER_AGE if under is None else under)
    if ages[0] >= ages[1]:
        raise row.error("no age is both from `from_age` and under `under_age`")
    return ages
