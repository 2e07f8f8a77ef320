"""Check the tables' rows against each other, and reduce them to plain data."""

import hashlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from stipule.clinical.tables.hazards import index_hazards
from stipule.clinical.tables.names import Names, index_names, name_key
from stipule.clinical.tables.rows import TableRow
from stipule.runtime.bundle import digest

# In the table of codes, this stands for the patient's `pregnant`, which is no condition.
PREGNANT = "pregnancy"
DOSE_UNITS = ("mg", "units", "mEq")
ROUTES = ORAL, INJECTION = ("oral", "injection")
# For each test: the lower limit, the upper limit, and the condition beyond them.
Thresholds = dict[str, list[tuple[float | None, float | None, str]]]


class DoseLimit(NamedTuple):
    """One row of the dose table. It has either `max_daily` or `weekly_from`, or both."""

    max_daily: float | None
    weekly_from: float | None
    unit: str
    route: str
    details: str
    recommendation: str
    source: str


class Index(NamedTuple):
    """All that a look-up needs but the hazards' own bytes, in values that JSON can hold."""

    drugs: Any
    conditions: Any
    classes: list[str]
    hazard_places: Mapping[str, list[int]]
    thresholds: Thresholds
    doses: dict[str, list[Any]]
    icd10: dict[str, list[str]]
    qualifiers: dict[str, str]
    digest: str = ""


def index_tables(rows: Mapping[str, list[TableRow]]) -> tuple[Index, bytes]:
    """Index every table, or say which row is wrong."""
    drugs = index_names("drug or class", rows["drugs"] + rows["classes"], "classes")
    conditions = index_names("condition", rows["conditions"], "implies")
    hazards = index_hazards(rows, drugs, conditions)
    index = Index(
        drugs.index,
        conditions.index,
        [row.cells["name"] for row in rows["classes"]],
        hazards.places,
        _thresholds(rows["conditions"], conditions),
        _doses(rows["doses"], drugs),
        _icd10(rows["icd10"], conditions),
        {row.cells["level"].lower(): _wording(row) for row in rows["qualifiers"]},
    )
    named = index._replace(digest=digest([index, hashlib.sha256(hazards.data).hexdigest()]))
    return named, hazards.data


def _thresholds(rows: list[TableRow], conditions: Names) -> Thresholds:
    thresholds: Thresholds = {}
    for row in rows:
        below, above = row.number("below"), row.number("above")
        if bool(row.cells["test"]) == (below is None and above is None):
            raise row.error("`test` and a limit in `below` or `above` go together")
        for test in row.items("test"):
            limits = (below, above, conditions.in_cell(row, "name")[0])
            thresholds.setdefault(name_key(test), []).append(limits)
    return thresholds


def _doses(rows: list[TableRow], drugs: Names) -> dict[str, list[DoseLimit]]:
    doses: dict[str, list[DoseLimit]] = {}
    for row in rows:
        limit = DoseLimit(
            _amount(row, "max_daily"),
            _amount(row, "weekly_from"),
            row.choice("unit", DOSE_UNITS) if row.cells["unit"] else DOSE_UNITS[0],
            row.cells["route"] and row.choice("route", ROUTES),
            row.cells["details"],
            row.cells["recommendation"],
            row.cells["source"],
        )
        if limit.max_daily is None and limit.weekly_from is None:
            raise row.error("give `max_daily`, `weekly_from` or both")
        for name in drugs.in_cell(row, "drug"):
            doses.setdefault(name, []).append(limit)
    return doses


def _amount(row: TableRow, column: str) -> float | None:
    """Read a dose. A wrong guess at `4,000` would be off by a factor of a thousand."""
    cell = row.cells[column]
    whole, _, fraction = cell.replace(",", ".").partition(".")
    if len(fraction) == 3 and whole.strip("0"):
        raise row.error(f"`{column}` is {cell}, which can be read two ways; use no separator")
    return row.number(column)


def _icd10(rows: list[TableRow], conditions: Names) -> dict[str, list[str]]:
    codes: dict[str, list[str]] = {}
    for row in rows:
        pregnant = row.cells["condition"].lower() == PREGNANT
        names = [PREGNANT] if pregnant else conditions.in_cell(row, "condition")
        for code in row.items("codes"):
            if not (code[0].isalpha() and code[1:2].isdecimal()):
                raise row.error(f"`{code}` is not an ICD-10 code, or the start of one")
            codes.setdefault(name_key(code), []).extend(names)
    return codes


def _wording(row: TableRow) -> str:
    if "{subject}" not in row.cells["wording"]:
        raise row.error("`wording` must hold {subject}")
    return row.cells["wording"]
