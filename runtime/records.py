"""Read JSON Lines one record at a time, so that a bad line loses no other."""

import io
from collections.abc import Iterator
from typing import Any, NamedTuple

from stipule.runtime.errors import InputError
from stipule.runtime.files import encoding_of, parse_json
from stipule.runtime.inputs import MAX_TEXT_BYTES


class Record(NamedTuple):
    """One line's object, or the reason why the line has none."""

    line: int
    fields: dict[str, Any]
    error: str | None = None


def parse_record(line: str) -> dict[str, Any]:
    """Parse one line, whose undecodable bytes stand as lone surrogates."""
    if len(line) > MAX_TEXT_BYTES:
        raise InputError(f"the line is over the limit of {MAX_TEXT_BYTES >> 20} MB")
    if not line.isascii():
        try:
            line.encode()
        except UnicodeEncodeError as error:
            column = error.start + 1
            raise InputError(f"not UTF-8 at column {column}; save the file as UTF-8") from None
    fields = parse_json(line.lstrip("\ufeff"))  # files that were joined keep their marks
    if not isinstance(fields, dict):
        raise InputError(f"a record must be a JSON object, not {type(fields).__name__}")
    return fields


def text_lines(stream: io.BufferedReader) -> Iterator[str]:
    """Read lines in the stream's own encoding. An overlong one is cut, and then fails to parse."""
    encoding = encoding_of(stream.peek(4))
    errors = "surrogateescape" if encoding == "utf-8-sig" else "surrogatepass"
    text = io.TextIOWrapper(stream, encoding, errors)
    try:
        while line := text.readline(MAX_TEXT_BYTES + 1):
            rest = line
            while rest and not rest.endswith("\n"):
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
            try:
                yield Record(number, parse_record(line))
            except InputError as error:
                yield Record(number, {}, str(error))
