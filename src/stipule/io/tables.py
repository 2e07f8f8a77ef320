"""Read CSV, however a spreadsheet saved it."""

import csv
import io
import itertools
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stipule.io.files import StrPath, read_text
from stipule.runtime.errors import InputError

_TITLE_ROWS = 20


class Row(NamedTuple):
    """A table's row: its line in the file, and its cells by lower-case column name."""

    line: int
    cells: dict[str, str]


def read_table(path: StrPath, required: Sequence[str], encoding: str | None = None) -> list[Row]:
    """Read a CSV file whose header has the `required` columns."""
    return parse_table(read_text(path, encoding), os.fspath(path), required)


def column_name(title: str) -> str:
    """Reduce a column's title to the name that `Row.cells` uses."""
    return "_".join(title.lower().replace("-", " ").split())


def parse_table(text: str, name: str, required: Sequence[str]) -> list[Row]:
    """Parse CSV text. Title rows, blank rows and repeats of the header are skipped."""
    delimiter, header_line, header = find_header(text, name, required)
    return [
        _row(name, header, line, cells)
        for line, cells in _records(text, name, delimiter)
        if line > header_line and [column_name(cell) for cell in cells] != header
    ]


def find_header(text: str, name: str, required: Sequence[str]) -> tuple[str, int, list[str]]:
    """Find the delimiter that gives a row the `required` columns, and that row's line and names."""
    wanted = {column_name(title) for title in required}
    for delimiter in ",;\t|":
        rows = itertools.islice(_records(text, name, delimiter), _TITLE_ROWS)
        headers = ((line, [column_name(cell) for cell in cells]) for line, cells in rows)
        try:
            line, header = next(found for found in headers if wanted <= set(found[1]))
        except (InputError, StopIteration):
            continue
        if twice := [title for title in header if title and header.count(title) > 1]:
            raise InputError(f"{name}: the header has the column `{twice[0]}` twice")
        return delimiter, line, header
    raise InputError(f"{name}: no header row with the columns {', '.join(required)}")


def _records(text: str, name: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: not CSV ({error}); check its quotes") from None


def _row(name: str, header: list[str], line: int, cells: list[str]) -> Row:
    if any(cells[len(header) :]):
        raise InputError(
            f"{name}, line {line}: {len(cells)} cells under {len(header)} columns; "
            "put quotes around a cell that holds the delimiter"
        )
    padded = cells + [""] * len(header)
    return Row(line, {title: cell for title, cell in zip(header, padded, strict=False) if title})
