"""The tables, indexed for look-up, with the rules that find their names in a text."""

import csv
import io
import os
from collections.abc import Iterable
from functools import cache
from math import inf
from typing import Any, NamedTuple

from stipule.clinical.codes import AGE, ALLERGY, DISEASE, DRUG, SEVERITIES, TYPE_BY_TABLE
from stipule.clinical.names import Entry, Names, name_key
from stipule.clinical.table_rows import COLUMNS, FOLDER, TableRow, read_rows, table_files
from stipule.io.files import StrPath, read_text
from stipule.runtime.builtin import builtin_engine
from stipule.runtime.bundle import digest
from stipule.runtime.engine import Engine

_NAME_TABLES = ("drugs", "classes", "conditions")
_ROOT = "gate.stip"


class Hazard(NamedTuple):
    """One row of a rule table: `drugs` do not suit a patient with one of `factors`."""

    type: str
    drugs: frozenset[str]
    factors: frozenset[str]
    exceptions: frozenset[str]
    ages: tuple[float, float]
    blocks: bool
    severity: str
    details: str
    recommendation: str
    source: str


class Threshold(NamedTuple):
    """A test result outside these limits means the condition."""

    below: float
    above: float
    condition: Entry


class Tables:
    """Checked tables, from `load_tables`. Threads may share them, and they can be pickled."""

    def __init__(self, rows: dict[str, list[TableRow]], rules: Engine | None = None) -> None:
        self.rows = rows
        self.drugs = Names("drug or class", rows["drugs"] + rows["classes"], "classes")
        self.conditions = Names("condition", rows["conditions"], "implies")
        self.classes = frozenset(row.cells["name"] for row in rows["classes"])
        self.qualifiers = {row.cells["level"].lower(): _wording(row) for row in rows["qualifiers"]}
        self.thresholds = self._read_thresholds()
        self.hazards = self._read_hazards()
        self.by_drug: dict[str, dict[str, list[Hazard]]] = {}
        self.not_drugs = frozenset(read_text(os.path.join(FOLDER, "not-drugs.txt")).splitlines())
        self.engine = rules if rules is not None else _compile(rows)
        cells = {table: [row.cells for row in found] for table, found in rows.items()}
        self._hash = digest([self.engine.rules_hash, cells, sorted(self.not_drugs)])

    @property
    def rules_hash(self) -> str:
        """A name for these tables and the gate's rules, the same on every machine."""
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return Tables, (self.rows, self.engine)

    def _read_hazards(self) -> list[Hazard]:
        hazards = [
            self._hazard(kind, row)
            for table, kind in TYPE_BY_TABLE.items()
            for row in self.rows[table]
        ]
        mirrored = [
            hazard._replace(drugs=hazard.factors, factors=hazard.drugs)
            for hazard in hazards
            if hazard.type == DRUG
        ]
        return sorted(
            hazards + mirrored, key=lambda row: (not row.blocks, SEVERITIES.index(row.severity))
        )

    def _hazard(self, kind: str, row: TableRow) -> Hazard:
        factors: frozenset[str] = frozenset()
        if kind == DISEASE:
            factors = self.conditions.in_cell(row, "condition")
        elif kind in (DRUG, ALLERGY):
            factors = self.drugs.in_cell(row, "other_drug" if kind == DRUG else "allergy")
        return Hazard(
            kind,
            self.drugs.in_cell(row, "drug"),
            factors,
            self.drugs.in_cell(row, "except"),
            _ages(row) if kind == AGE else (0, inf),
            kind == ALLERGY and row.choice("action", ("block", "flag")) == "block",
            row.choice("severity", SEVERITIES),
            row.cells["details"],
            row.cells["recommendation"],
            row.cells["source"],
        )

    def _read_thresholds(self) -> dict[str, list[Threshold]]:
        thresholds: dict[str, list[Threshold]] = {}
        for row in self.rows["conditions"]:
            below, above = row.number("below"), row.number("above")
            if bool(row.cells["test"]) == (below is None and above is None):
                raise row.error("`test` and a limit in `below` or `above` go together")
            for condition in self.conditions.find_all([row.cells["name"]]):
                for test in row.items("test"):
                    limits = Threshold(below or 0, inf if above is None else above, condition)
                    thresholds.setdefault(name_key(test), []).append(limits)
        return thresholds


def hazards_of(tables: Tables, drug: Entry) -> dict[str, list[Hazard]]:
    """List the rows about a drug by type, the gravest first."""
    if (found := tables.by_drug.get(drug.name)) is None:
        found = {kind: [] for kind in TYPE_BY_TABLE.values()}
        for hazard in tables.hazards:
            if hazard.drugs & drug.groups and not hazard.exceptions & drug.groups:
                found[hazard.type].append(hazard)
        tables.by_drug[drug.name] = found
    return found


def _ages(row: TableRow) -> tuple[float, float]:
    youngest, under = row.number("from_age"), row.number("under_age")
    if youngest is None and under is None:
        raise row.error("give `under_age`, `from_age` or both")
    ages = (youngest or 0, inf if under is None else under)
    if ages[0] >= ages[1]:
        raise row.error("no age is both from `from_age` and under `under_age`")
    return ages


def _wording(row: TableRow) -> str:
    if "{subject}" not in row.cells["wording"]:
        raise row.error("`wording` must hold {subject}")
    return row.cells["wording"]


def _compile(rows: dict[str, list[TableRow]]) -> Engine:
    """Compile the gate's rules against other names."""
    from stipule.compiler import compile_text

    files = {
        name: read_text(os.path.join(FOLDER, name))
        for name in os.listdir(FOLDER)
        if name.endswith((".stip", ".txt"))
    }
    for table in _NAME_TABLES:
        columns = sum(COLUMNS[table], ())
        # A list of terms may not be empty, so each column also gets a name that no text has.
        filler = dict.fromkeys(columns, "\N{OBJECT REPLACEMENT CHARACTER}unnamed")
        writer = csv.DictWriter(text := io.StringIO(), columns)
        writer.writeheader()
        writer.writerows([filler, *(row.cells for row in rows[table])])
        files[f"{table}.csv"] = text.getvalue()
    return Engine(compile_text(files[_ROOT], _ROOT, files))


@cache
def builtin_tables() -> Tables:
    """Load the tables that ship with the package, once."""
    rows = {table: read_rows(table, os.path.join(FOLDER, f"{table}.csv")) for table in COLUMNS}
    return Tables(rows, builtin_engine("clinical"))


def load_tables(
    add: StrPath | Iterable[StrPath] = (), *, replace: StrPath | Iterable[StrPath] = ()
) -> Tables:
    """Load the built-in tables with the rows of your own CSV files, or folders of them.

    A file's name begins with its table's: `interactions.csv`, `drugs-formulary.csv`. The files
    in `replace` take the place of their built-in tables.
    """
    builtin, replacing = builtin_tables(), table_files(replace)
    replaced = {table for table, _ in replacing}
    rows = {table: [] if table in replaced else list(own) for table, own in builtin.rows.items()}
    for table, path in replacing + table_files(add):
        # Among rows of equal severity the first wins, and that should be the user's.
        at = 0 if table in TYPE_BY_TABLE else len(rows[table])
        rows[table][at:at] = read_rows(table, path)
    same_names = all(rows[table] == builtin.rows[table] for table in _NAME_TABLES)
    return Tables(rows, builtin.engine if same_names else None)
