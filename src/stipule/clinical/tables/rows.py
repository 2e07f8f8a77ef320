"""Read the tables' CSV files into checked rows."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from stipule.io.files import StrPath
from stipule.io.tables import read_table
from stipule.runtime.builtin import RULES_FOLDER
from stipule.runtime.errors import InputError, did_you_mean

FOLDER = os.path.join(RULES_FOLDER, "clinical")
_VERDICT = ("severity", "details", "recommendation", "source")
# For each table, its required columns and then its optional ones.
COLUMNS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "drugs": (("name", "source"), ("other_names", "classes")),
    "classes": (("name", "source"), ("other_names", "members")),
    "conditions": (("name", "source"), ("other_names", "implies", "test", "below", "above")),
    "interactions": (("drug", "other_drug", *_VERDICT), ("except",)),
    "diseases": (("drug", "condition", *_VERDICT), ("except",)),
    "ages": (("drug", *_VERDICT), ("under_age", "from_age", "except")),
    "pregnancy": (("drug", *_VERDICT), ("except",)),
    "allergies": (("drug", "allergy", "action", *_VERDICT), ("except",)),
    "doses": (("drug", *_VERDICT[1:]), ("max_daily", "weekly_from", "unit", "route")),
    "icd10": (("codes", "source"), ("condition",)),
    "qualifiers": (("level", "wording"), ()),
}


class TableRow(NamedTuple):
    """A row, and the place that its errors name."""

    place: str
    cells: dict[str, str]

    def error(self, cause: str) -> InputError:
        """Build an error about this row."""
        return InputError(f"{self.place}: {cause}")

    def items(self, column: str) -> list[str]:
        """Split a cell that holds a list."""
        return [item.strip() for item in self.cells[column].split(";") if item.strip()]

    def number(self, column: str) -> float | None:
        """Read an optional number. A decimal comma is how many spreadsheets save one."""
        if not (cell := self.cells[column]):
            return None
        whole, _, fraction = cell.replace(",", ".").partition(".")
        if not (whole + fraction).isdecimal():
            raise self.error(f"`{column}` must be a number, not {cell!r:.40}")
        return float(f"{whole}.{fraction}")

    def choice(self, column: str, allowed: Iterable[str]) -> str:
        """Read a cell that holds one of a few words, in any case."""
        for word in allowed:
            if word.casefold() == self.cells[column].casefold():
                return word
        found = self.cells[column]
        raise self.error(f"`{column}` must be one of {', '.join(allowed)}, not {found!r:.40}")


def table_files(paths: StrPath | Iterable[StrPath]) -> list[tuple[str, Path]]:
    """Pair each file, or each CSV file of a folder, with the table that its name begins with."""
    files = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if not path.is_dir():
            files.append(path)
            continue
        found = [file for file in sorted(path.iterdir()) if file.suffix.lower() in (".csv", ".tsv")]
        if not found:
            raise InputError(f"{path} has no .csv file")
        files += [file for file in found if not file.name.startswith((".", "~"))]
    return [(_table_of(file), file) for file in files]


def _table_of(path: Path) -> str:
    for table in COLUMNS:
        if path.name.lower().startswith(table):
            return table
    raise InputError(f"{path}: a table's file name must begin with one of {', '.join(COLUMNS)}")


def read_rows(table: str, path: StrPath, encoding: str | None = None) -> list[TableRow]:
    """Read one file. Every column of its table is then present, and no required cell is empty."""
    required, optional = COLUMNS[table]
    columns = required + optional
    rows: list[TableRow] = []
    for line, cells in read_table(path, required, encoding):
        tidy = {column: " ".join(cells.get(column, "").split()) for column in columns}
        row = TableRow(f"{os.fspath(path)}, line {line}", tidy)
        if not rows:
            _refuse_misspelt_columns(path, cells, columns)
        for column in required:
            if not row.items(column):
                raise row.error(f"`{column}` is empty")
        rows.append(row)
    return rows


def _refuse_misspelt_columns(
    path: StrPath, titles: Collection[str], columns: Collection[str]
) -> None:
    absent = [column for column in columns if column not in titles]
    for title in titles:
        if absent and title not in columns and (hint := did_you_mean(title, absent)):
            raise InputError(f"{os.fspath(path)}: unknown column `{title}`; {hint}")
