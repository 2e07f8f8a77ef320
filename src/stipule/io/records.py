"""Read JSON Lines one record at a time, so that a bad line loses no other."""

import io
from collections.abc import Iterator
from typing import Any, NamedTuple

from stipule.io.files import encoding_of
from stipule.io.json import parse_json
from stipule.runtime.context import MAX_TEXT_BYTES
from stipule.runtime.errors import InputError


class Record(NamedTuple):
    """One line's object, or the reason why the line has none."""

    line: int
    fields: dict[str, Any]
    error: str | None = None


def require_utf8(text: str) -> None:
    """Refuse text in which undecodable bytes stand as lone surrogates."""
    try:
        if not text.isascii():
            text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"not UTF-8 at column {error.start + 1}; save the file as UTF-8") from None


def parse_line(number: int, line: str) -> Record:
    """Parse one line of JSON Lines."""
    try:
        if len(line) > MAX_TEXT_BYTES:
            raise InputError(f"the line is over the limit of {MAX_TEXT_BYTES >> 20} MB")
        if not line.isascii():
            require_utf8(line)
        fields = parse_json(line.lstrip("\ufeff"))  # files that were joined keep their marks
    except InputError as error:
        return Record(number, {}, str(error))
    if not isinstance(fields, dict):
        return Record(number, {}, f"a record must be a JSON object, not {type(fields).__name__}")
    return Record._make((number, fields, None))


def text_lines(stream: io.BufferedReader, newline: str | None = None) -> Iterator[str]:
    """Read lines in the stream's own encoding. An overlong one is cut, and then fails to parse."""
    encoding = encoding_of(stream.peek(4))
    errors = "surrogateescape" if encoding == "utf-8-sig" else "surrogatepass"
    text = io.TextIOWrapper(stream, encoding, errors, newline)
    try:
        while line := text.readline(MAX_TEXT_BYTES + 1):
            rest = line
            while rest and not rest.endswith(("\n", "\r")):
                rest = text.readline(MAX_TEXT_BYTES)
            yield line
    except UnicodeDecodeError:
        yield "\udcff"  # a wide encoding that stops in mid-character
    finally:
        if not stream.closed:
            text.detach()


def read_records(stream: io.BufferedReader) -> Iterator[Record]:
    """Give a record for each line that is not blank."""
    for number, line in enumerate(text_lines(stream), 1):
        if line.strip():
            yield parse_line(number, line)
