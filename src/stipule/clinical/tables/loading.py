"""Load the built-in tables, and users' own with them."""

import csv
import io
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from stipule.clinical.tables.caching import Cache
from stipule.clinical.tables.hazards import RULE_TABLES
from stipule.clinical.tables.indexing import PREGNANT, index_tables
from stipule.clinical.tables.lookup import Tables
from stipule.clinical.tables.names import name_key
from stipule.clinical.tables.rows import COLUMNS, FOLDER, TableRow, read_rows, table_files
from stipule.engines import builtin_engine
from stipule.io.files import StrPath, read_text
from stipule.runtime.bundle import Bundle
from stipule.runtime.engine import Engine

_NAME_TABLES = ("drugs", "classes", "conditions")
_SPELLING_COLUMNS = ("name", "other_names", "test")
_ROOT = "gate.stip"


@cache
def _builtin_rows() -> dict[str, list[TableRow]]:
    return {
        table: read_rows(table, os.path.join(FOLDER, f"{table}.csv"), "utf-8") for table in COLUMNS
    }


@cache
def builtin_tables() -> Tables:
    """Load the tables that ship with the package, once."""
    return Tables(*index_tables(_builtin_rows()), builtin_engine("clinical"))


def load_tables(
    add: StrPath | Iterable[StrPath] = (), *, replace: StrPath | Iterable[StrPath] = ()
) -> Tables:
    """Load the built-in tables with the rows of your own CSV files, or folders of them.

    A file's name begins with its table's: `interactions.csv`, `drugs-formulary.csv`. The files
    in `replace` take the place of their built-in tables. Large files are compiled once, into a
    hidden file beside them.
    """
    added, replacing = table_files(add), table_files(replace)
    stored = Cache.beside(added, replacing)
    if stored and (tables := stored.read()):
        return tables
    rows = _rows(added, replacing)
    index, hazards = index_tables(rows)
    same_names = all(rows[table] == _builtin_rows()[table] for table in _NAME_TABLES)
    bundle = None if same_names else _compile(rows)
    if stored:
        stored.write(index, hazards, bundle)
    return Tables(index, hazards, Engine(bundle) if bundle else builtin_engine("clinical"))


def _rows(
    added: list[tuple[str, Path]], replacing: list[tuple[str, Path]]
) -> dict[str, list[TableRow]]:
    replaced = {table for table, _ in replacing}
    builtin = {table: [] if table in replaced else own for table, own in _builtin_rows().items()}
    rows = {table: list(own) for table, own in builtin.items()}
    for table, path in replacing + added:
        # Among rows of equal weight the first wins, and that should be the user's.
        at = 0 if table in (*RULE_TABLES, "doses") else len(rows[table])
        rows[table][at:at] = read_rows(table, path)
    # Whoever replaces the names need not also replace the doses and codes.
    drugs, conditions = _keys(rows["drugs"]), _keys(rows["conditions"]) | {PREGNANT, ""}
    for table, column, known in (("doses", "drug", drugs), ("icd10", "condition", conditions)):
        lost = [row for row in builtin[table] if name_key(row.cells[column]) not in known]
        rows[table] = [row for row in rows[table] if row not in lost]
    return rows


def _keys(rows: list[TableRow]) -> set[str]:
    return {
        name_key(name) for row in rows for name in (row.cells["name"], *row.items("other_names"))
    }


def _compile(rows: dict[str, list[TableRow]]) -> Bundle:
    """Compile the gate's rules against other names."""
    from stipule.compiler import compile_text

    paths = (path for path in Path(FOLDER).rglob("*") if path.suffix in (".stip", ".txt", ".csv"))
    files = {path.relative_to(FOLDER).as_posix(): read_text(path, "utf-8") for path in paths}
    for table in _NAME_TABLES:
        # A list of terms may not be empty, so each column also gets a name that no text has.
        filler = dict.fromkeys(_SPELLING_COLUMNS, "\N{OBJECT REPLACEMENT CHARACTER}unnamed")
        writer = csv.DictWriter(text := io.StringIO(), _SPELLING_COLUMNS, extrasaction="ignore")
        writer.writeheader()
        writer.writerows([filler, *(row.cells for row in rows[table])])
        files[f"{table}.csv"] = text.getvalue()
    return compile_text(files[_ROOT], _ROOT, files)
