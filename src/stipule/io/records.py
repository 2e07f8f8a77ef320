"""Read JSON Lines one record at a time, so that a bad line loses no other."""

import io
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from stipule.io.files import decode, encoding_of
from stipule.io.json import parse_json
from stipule.runtime.errors import InputError
from stipule.runtime.program import MAX_TEXT_BYTES

_HEAD = 4096
_decode_object = msgspec.json.Decoder(dict[str, Any]).decode


class Record(NamedTuple):
    """One line's object, or the reason why the line has none."""

    line: int
    fields: dict[str, Any]
    error: str | None = None


def mended(line: str) -> str:
    """Decode a line anew if it was no UTF-8, so that it cannot change how any other is read."""
    try:
        line.encode()
    except UnicodeEncodeError:
        try:
            return decode(line.encode("utf-8", "surrogateescape"), "")
        except UnicodeEncodeError as error:
            raise InputError(f"half a character at column {error.start + 1}") from None
    return line


def is_wide(stream: io.BufferedReader) -> bool:
    """Tell whether a stream is in UTF-16 or UTF-32."""
    return _wide_encoding(stream) is not None


def _wide_encoding(stream: io.BufferedReader) -> str | None:
    encoding = encoding_of(stream.peek(_HEAD)[:_HEAD])
    return encoding if encoding.startswith(("utf-16", "utf-32")) else None


def parse_line(number: int, line: str) -> Record:
    """Parse one line of JSON Lines."""
    try:
        if len(line) > MAX_TEXT_BYTES:
            raise InputError(f"the line is over the limit of {MAX_TEXT_BYTES >> 20} MB")
        line = line if line.isascii() else mended(line)
        fields = parse_json(line.lstrip("\ufeff"))  # files that were joined keep their marks
    except InputError as error:
        return Record(number, {}, str(error))
    if not isinstance(fields, dict):
        return Record(number, {}, f"a record must be a JSON object, not {type(fields).__name__}")
    return Record._make((number, fields, None))


def parse_lines(data: bytes, first_number: int) -> Iterator[Record]:
    """Give a record for each line of some UTF-8 that is not blank. Lines end in a line feed."""
    for number, line in enumerate(io.BytesIO(data), first_number):
        # A sound line is parsed from its bytes, in half the time. `parse_line` judges any other.
        try:
            fields = _decode_object(line) if len(line) <= MAX_TEXT_BYTES else None
        except (ValueError, RecursionError):
            fields = None
        if fields is not None:
            yield tuple.__new__(Record, (number, fields, None))
        elif (text := line.removesuffix(b"\n").decode("utf-8", "surrogateescape")).strip():
            yield parse_line(number, text)


def text_lines(stream: io.BufferedReader, newline: str | None = None) -> Iterator[str]:
    """Read lines in the stream's own encoding. An overlong one is cut, and then fails to parse."""
    wide = _wide_encoding(stream)
    errors = "surrogatepass" if wide else "surrogateescape"
    text = io.TextIOWrapper(stream, wide or "utf-8-sig", errors, newline)
    try:
        while line := text.readline(MAX_TEXT_BYTES + 1):
            rest = line
            while rest and not rest.endswith(("\n", "\r")):
                rest = text.readline(MAX_TEXT_BYTES)
            yield line
    except UnicodeDecodeError:
        yield "\ud800"  # a wide encoding that stops in mid-character
    finally:
        if not stream.closed:
            text.detach()


def read_records(stream: io.BufferedReader) -> Iterator[Record]:
    """Give a record for each line that is not blank."""
    for number, line in enumerate(text_lines(stream), 1):
        if line.strip():
            yield parse_line(number, line)
