"""Walk a command's inputs: files, folders, standard input and JSON Lines."""

import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from stipule.io.files import MAX_FILE_BYTES, decode, read_text, unreadable
from stipule.io.json import parse_json
from stipule.io.records import Record, parse_line, read_records
from stipule.runtime.errors import InputError

STDIN = "-"
_RECORD_SUFFIXES = (".jsonl", ".ndjson")
_TEXT_SUFFIXES = (".txt", ".md", ".markdown")
# One object alone is a reply in JSON, unless it also has a field that only a record would.
_RECORD_FIELDS = {"id", "mode", "patient", "evidence"}


class Item(NamedTuple):
    """A record, or a whole file as one. `line` is set for a line of JSON Lines."""

    path: str
    line: int | None
    fields: dict[str, Any]
    error: str | None = None

    @property
    def name(self) -> str:
        """What to call the item in a report."""
        path = "<stdin>" if self.path == STDIN else self.path
        if self.line is None:
            return path
        return f"{path}:{self.line}" + (f" ({self.fields['id']})" if "id" in self.fields else "")

    @property
    def label(self) -> dict[str, Any]:
        """What tells the item apart in JSON."""
        label = {"id": self.fields["id"]} if "id" in self.fields else {}
        return label | {"file": self.path} if self.line is None and self.path != STDIN else label


@contextmanager
def errors_at(place: str) -> Iterator[None]:
    """Say where any bad input was."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def read_toml(path: str) -> dict[str, Any]:
    """Read a file of settings."""
    import tomllib

    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not TOML: {error}") from None


def read_input(path: str) -> str:
    """Read a text file, or standard input."""
    if path == STDIN:
        return decode(sys.stdin.buffer.read(MAX_FILE_BYTES), "<stdin>")
    return read_text(path)


def read_items(paths: Sequence[str], text_field: str | None, stdin_records: bool) -> Iterator[Item]:
    """Give every item in order. A plain file fills `text_field`, or else is one JSON record."""
    for path in paths:
        try:
            if path != STDIN and os.path.isdir(path):
                yield from read_items(_files_in(path, text_field), text_field, stdin_records)
            else:
                yield from _items_in(path, text_field, stdin_records)
        except InputError as error:
            yield Item(path, None, {}, str(error))
        except OSError as error:
            yield Item(path, None, {}, str(unreadable(path, error)))


def _files_in(folder: str, text_field: str | None) -> list[str]:
    suffixes = _RECORD_SUFFIXES + (_TEXT_SUFFIXES if text_field else (".json",))
    files = [
        str(path)
        for path in sorted(Path(folder).rglob("*"))
        if path.suffix.lower() in suffixes
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(f"{folder} has no file that ends in {', '.join(suffixes)}")
    return files


def _open(path: str) -> io.BufferedReader:
    if path != STDIN:
        return open(path, "rb")
    stream: Any = sys.stdin.buffer
    return stream if isinstance(stream, io.BufferedReader) else io.BufferedReader(stream)


def _items_in(path: str, text_field: str | None, stdin_records: bool) -> Iterator[Item]:
    if path.lower().endswith(_RECORD_SUFFIXES) or (path == STDIN and stdin_records):
        with _open(path) as stream:
            record = None
            for record in read_records(stream):
                yield Item(path, *record)
        if record is None:
            raise InputError(f"{'standard input' if path == STDIN else path} has no record")
        return
    text = read_input(path)
    may_hold_records = path == STDIN or path.lower().endswith(".json")
    if text_field and may_hold_records and (records := _records_in(text, text_field)):
        yield from (Item(path, *record) for record in records)
        return
    if may_hold_records and path != STDIN and text.count(f'"{text_field}":') > 1:
        parse_json(text, path)  # Records that don't parse must not pass as one reply.
    fields = {text_field: text} if text_field else parse_json(text, path)
    if not isinstance(fields, dict):
        raise InputError(f"{path}: a record must be a JSON object")
    yield Item(path, None, fields)


def _records_in(text: str, text_field: str) -> list[Record]:
    """Read a JSON list of records, or JSON Lines. Any other text has none, and is one reply."""
    if not text.lstrip().startswith(("{", "[")):
        return []
    try:
        value = parse_json(text)
    except InputError:
        lines = [each for each in enumerate(io.StringIO(text, None), 1) if each[1].strip()]
        records = [parse_line(*line) for line in lines]
        holding = sum(text_field in record.fields for record in records)
        return records if holding * 2 >= len(records) and text_field in records[0].fields else []
    if isinstance(value, dict):
        return [Record(1, value)] if text_field in value and _RECORD_FIELDS & value.keys() else []
    are_records = all(isinstance(item, dict) and text_field in item for item in value)
    return [Record(*numbered) for numbered in enumerate(value, 1)] if are_records else []
