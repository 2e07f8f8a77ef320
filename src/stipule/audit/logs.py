"""Cut log files into batches that can be checked apart, in constant memory."""

import csv
import glob
import gzip
import io
import itertools
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

from stipule.io.files import MAX_FILE_BYTES, decode, unreadable
from stipule.io.json import parse_json
from stipule.io.records import Record, is_wide, mended, parse_line, parse_lines, text_lines
from stipule.io.tables import column_name, find_header
from stipule.runtime.errors import InputError, missing_extra
from stipule.runtime.program import MAX_TEXT_BYTES

BATCH_BYTES = 2 << 20
_BATCH_ROWS = 1000
_HEAD_LINES = 40
_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet")
_FORMAT_SUFFIX = re.compile(rf"({'|'.join(map(re.escape, _SUFFIXES))})([._-][\d._-]+)?(\.gz)?$")

# A line of JSON that is still to be parsed, or a record that is ready.
Row = tuple[int, str] | Record


class Batch(NamedTuple):
    """Some rows of a file, or else a stretch of plain JSON Lines that the worker reads itself."""

    path: str
    rows: Sequence[Row] = ()
    start: int = 0
    size: int = 0
    first_line: int = 0
    folder: str = ""  # what `path` starts from, for a worker that runs elsewhere
    number: int = 0  # of the batches before it in its audit

    def records(self) -> Iterator[Record]:
        """Parse the batch."""
        if self.size:
            try:
                with open(os.path.join(self.folder, self.path), "rb") as file:
                    file.seek(self.start)
                    data = file.read(self.size)
            except OSError as error:
                raise unreadable(self.path, error) from None
            if len(data) < self.size:
                raise InputError(f"{self.path} shrank while it was being read")
            yield from parse_lines(data, self.first_line)
        for row in self.rows:
            if isinstance(row, Record):
                yield row
            elif row[1] and not row[1].isspace():
                yield parse_line(*row)


def _suffix(path: str) -> str:
    """Give the suffix that names the format, also of `a.csv.2.gz` or `a.jsonl-20260301`."""
    name = os.path.basename(path).lower()
    found = _FORMAT_SUFFIX.search(name)
    return found[1] if found else ".jsonl" if name.endswith(".gz") else ""


def find_logs(
    patterns: Sequence[str],
    output: str | None = None,
    on_skip: Callable[[str], None] = lambda _: None,
) -> list[str]:
    """List the files that paths, folders and globs name, each once.

    `on_skip` hears of each other file in a folder. Nothing in the folder `output` is a log.
    """
    found: dict[str, str] = {}
    for pattern in patterns:
        if output and Path(pattern).resolve().is_relative_to(Path(output).resolve()):
            raise InputError(f"{pattern} is within the output folder; choose another with -o")
        files = []
        for path in (
            [pattern] if os.path.exists(pattern) else sorted(glob.glob(pattern, recursive=True))
        ):
            is_folder = os.path.isdir(path)
            for file in (
                sorted(glob.glob(f"{glob.escape(path)}/**", recursive=True))
                if is_folder
                else [path]
            ):
                if os.path.isdir(file) or (
                    output and Path(file).resolve().is_relative_to(Path(output).resolve())
                ):
                    continue
                if is_folder and not _suffix(file):
                    on_skip(file)
                else:
                    files.append(file)
        if not files:
            raise InputError(
                f"no log at {pattern}; in a folder, logs end in {', '.join(_SUFFIXES)} or .gz"
            )
        for file in files:
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def batches(path: str, text_column: str) -> Iterator[tuple[Batch, int]]:
    """Give a file's batches, each with how far into the file it reaches.

    Damage that ends the reading becomes an unreadable record, after all that came before it.
    """
    line = 0
    pending: list[Row] = []
    try:
        with open(path, "rb") as file:
            head, size = file.peek(4)[:4], 0
            packed = head.startswith(b"\x1f\x8b")
            plain_lines = not packed and head != b"PAR1" and _suffix(path) not in _SUFFIXES[2:]
            if plain_lines and not is_wide(file) and file.seekable() and _ends_lines_with_lf(file):
                yield from _stretches(path, file)
                return
            stream = cast("io.BufferedReader", gzip.GzipFile(fileobj=file)) if packed else file
            for row in _rows(path, stream, text_column):
                pending.append(row)
                line, size = row[0], size + (0 if isinstance(row, Record) else len(row[1]))
                if len(pending) >= _BATCH_ROWS or size >= BATCH_BYTES:
                    yield Batch(path, pending), file.tell() if file.seekable() else 0
                    pending, size = [], 0
    except (OSError, EOFError, zlib.error, InputError) as error:
        cause = getattr(error, "strerror", None) or error
        pending.append(Record(line + 1, {}, f"the file cannot be read from here on: {cause}"))
    if pending:
        yield Batch(path, pending), 0


def _ends_lines_with_lf(file: io.BufferedReader) -> bool:
    head = file.peek()
    return b"\n" in head or b"\r" not in head


def _line_feeds(data: bytes) -> int:
    """Count by searching, which on a log's long lines is far quicker than `bytes.count`."""
    count = at = 0
    while at := data.find(b"\n", at) + 1:
        count += 1
    return count


def _stretches(path: str, file: io.BufferedReader) -> Iterator[tuple[Batch, int]]:
    start, line = 0, 1
    while data := file.read(BATCH_BYTES):
        rest = b"" if data.endswith(b"\n") else file.readline(MAX_TEXT_BYTES + 1)
        size, breaks = len(data) + len(rest), _line_feeds(data) + rest.endswith(b"\n")
        # Of an overlong line, the batch holds just enough to be refused.
        while len(rest) > MAX_TEXT_BYTES and not rest.endswith(b"\n"):
            rest = file.readline(MAX_TEXT_BYTES + 1)
            breaks += rest.endswith(b"\n")
        yield Batch(path, (), start, size, line), file.tell()
        start, line = file.tell(), line + breaks


def _rows(path: str, stream: io.BufferedReader, text_column: str) -> Iterator[Row]:
    suffix = _suffix(path)
    if suffix == ".parquet" or stream.peek(4).startswith(b"PAR1"):
        return _parquet_rows(stream)
    if suffix in (".csv", ".tsv"):
        return _csv_rows(text_lines(stream, newline=""), path, text_column)
    first_line = stream.peek(80).lstrip(b"\xef\xbb\xbf \t\r\n").partition(b"\n")[0].rstrip()
    if suffix == ".json" and (first_line.startswith(b"[") or first_line == b"{"):
        data = parse_json(decode(stream.read(MAX_FILE_BYTES), path))
        return _objects(data if isinstance(data, list) else [data])
    return enumerate(text_lines(stream), 1)


def _objects(values: Iterable[Any]) -> Iterator[Record]:
    for number, value in enumerate(values, 1):
        yield (
            Record(number, value)
            if isinstance(value, dict)
            else Record(number, {}, "not an object")
        )


def _parquet_rows(stream: io.BufferedReader) -> Iterator[Record]:
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise missing_extra("Parquet", "parquet") from None
    try:
        file = ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        schema = pyarrow.schema(map(_in_microseconds, file.schema_arrow))
        parts = file.iter_batches(_BATCH_ROWS, use_threads=False)
        yield from _objects(
            row
            for part in parts
            for row in part.cast(schema, safe=False).to_pylist(maps_as_pydicts="lossy")
        )
    except (pyarrow.ArrowException, ValueError) as error:
        raise InputError(str(error)) from None


def _in_microseconds(field: Any) -> Any:
    """Restate a column's times, at any depth, in the finest unit that Python has."""
    import pyarrow as pa

    kind = field.type
    if getattr(kind, "unit", None) == "ns":
        same = pa.duration if pa.types.is_duration(kind) else pa.time64
        kind = pa.timestamp("us", kind.tz) if pa.types.is_timestamp(kind) else same("us")
    elif pa.types.is_struct(kind):
        kind = pa.struct(map(_in_microseconds, kind))
    elif pa.types.is_map(kind):
        kind = pa.map_(kind.key_field, _in_microseconds(kind.item_field))
    elif pa.types.is_list(kind) or pa.types.is_large_list(kind):
        kind = pa.large_list(_in_microseconds(kind.value_field))
    return field.with_type(kind)


def _csv_rows(lines: Iterator[str], path: str, text_column: str) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_BYTES))
    head = list(itertools.islice(lines, _HEAD_LINES))
    delimiter, header_line, header = find_header("".join(head), path, [text_column])
    reader = csv.reader(itertools.chain(head, lines), delimiter=delimiter, strict=True)
    while True:
        line = reader.line_num + 1
        try:
            if (cells := next(reader, None)) is None:
                return
            is_header = len(cells) == len(header) and column_name(cells[0][:99]) == header[0]
            if line <= header_line or not any(map(str.strip, cells)):
                continue
            if is_header and list(map(column_name, cells)) == header:
                continue
            if any(cells[len(header) :]):
                raise InputError(
                    f"{len(cells)} cells under {len(header)} columns; check its quotes"
                )
            cells = [cell if cell.isascii() else mended(cell) for cell in cells]
            yield Record(line, dict(zip(header, cells, strict=False)))
        except csv.Error as error:
            yield Record(
                line, {}, f"not CSV up to line {reader.line_num} ({error}); check its quotes"
            )
        except InputError as error:
            yield Record(line, {}, str(error))
