"""Read the caller's table of references."""

import os
from typing import Any

from stipule.io.files import StrPath, read_text
from stipule.io.json import parse_json
from stipule.io.tables import parse_table
from stipule.runtime.context import cited_source
from stipule.runtime.errors import InputError

_ID_COLUMNS = ("id", "fact_id")


def read_references(path: StrPath) -> dict[str, dict[str, Any]]:
    """Read JSON (an object by id, or a list of rows) or CSV with the columns id, title and url."""
    name, text = os.fspath(path), read_text(path)
    rows: list[tuple[str, Any]]
    if name.lower().endswith(".json") or text.lstrip().startswith(("{", "[")):
        data = parse_json(text, name)
        if isinstance(data, dict):
            rows = [
                (key, row | {"id": key} if isinstance(row, dict) else row)
                for key, row in data.items()
            ]
        elif isinstance(data, list):
            rows = [(f"item {number}", row) for number, row in enumerate(data, 1)]
        else:
            raise InputError(f"{name}: expected an object that maps each fact id to title and url")
    else:
        rows = [(f"line {row.line}", row.cells) for row in parse_table(text, name, ["title"])]

    table: dict[str, dict[str, Any]] = {}
    for place, row in rows:
        cells = {key.strip().lower(): v for key, v in row.items()} if isinstance(row, dict) else {}
        fact_id = next((cells[column] for column in _ID_COLUMNS if cells.get(column)), None)
        if not isinstance(fact_id, str):
            raise InputError(f"{name}, {place}: expected an `id`, a `title` and a `url`")
        fact_id = fact_id.strip("[] ").upper()
        entry = {key: value for key, value in cells.items() if key not in _ID_COLUMNS}
        if table.setdefault(fact_id, entry) != entry:
            raise InputError(f"{name}, {place}: {fact_id} is listed twice, differently")
        try:
            cited_source(table, fact_id)
        except InputError as error:
            raise InputError(f"{name}, {place}: {error}") from None
    return table
