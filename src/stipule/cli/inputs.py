"""Walk a command's inputs: files, folders, standard input and JSON Lines."""

import io
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from stipule.io.files import MAX_FILE_BYTES, decode, read_text, unreadable
from stipule.io.json import parse_json
from stipule.io.records import read_records
from stipule.runtime.errors import InputError

STDIN = "-"
_RECORD_SUFFIXES = (".jsonl", ".ndjson")
_TEXT_SUFFIXES = (".txt", ".md", ".markdown")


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


def read_items(
    paths: Sequence[str], *, text_field: str | None = "text", stdin_records: bool = False
) -> Iterator[Item]:
    """Give every item in order. A plain file fills `text_field`, or else is one JSON record."""
    for path in paths:
        try:
            files = _files_in(path, text_field) if path != STDIN and os.path.isdir(path) else [path]
        except InputError as error:
            yield Item(path, None, {}, str(error))
            continue
        for file in files:
            try:
                yield from _items_in(file, text_field, stdin_records)
            except InputError as error:
                yield Item(file, None, {}, str(error))
            except OSError as error:
                yield Item(file, None, {}, str(unreadable(file, error)))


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
    text = (
        decode(sys.stdin.buffer.read(MAX_FILE_BYTES), "<stdin>")
        if path == STDIN
        else read_text(path)
    )
    fields = {text_field: text} if text_field else parse_json(text, path)
    if not isinstance(fields, dict):
        raise InputError(f"{path}: a record must be a JSON object")
    yield Item(path, None, fields)
