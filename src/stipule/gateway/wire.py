"""JSON and server-sent events, as bytes."""

import codecs
import json
import re
from typing import Any

import orjson

from stipule.io.files import decode, parse_json
from stipule.runtime.errors import InputError

DONE = b"[DONE]"
_LINE_END = re.compile(rb"\r\n?|\n")


def from_json(data: bytes, name: str) -> Any:
    """Parse JSON. The slower parser takes marks and lone surrogates, and words the error."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        return parse_json(decode(data, name), name)


def to_json(value: object) -> bytes:
    """Write JSON on one line."""
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:
        try:
            return json.dumps(value, separators=(",", ":")).encode()
        except RecursionError:
            raise InputError("the JSON is nested too deeply") from None


def event(data: bytes) -> bytes:
    """Frame one event."""
    return b"data: " + data + b"\n\n"


class EventReader:
    """Finds the data of each event in a stream, however its bytes are cut."""

    def __init__(self) -> None:
        self._line = bytearray()
        self._data: list[bytes] = []
        self._after_return = False

    def feed(self, piece: bytes) -> list[bytes]:
        """Take more bytes, and give the events that they complete."""
        if self._after_return:
            piece = piece.removeprefix(b"\n")
        self._after_return = piece.endswith(b"\r")
        *ended, rest = _LINE_END.split(piece)
        events = []
        for tail in ended:
            line = (bytes(self._line) + tail).removeprefix(codecs.BOM_UTF8)
            self._line.clear()
            if line.startswith(b"data:"):
                self._data.append(line[5:].removeprefix(b" "))
            elif not line:
                if data := b"\n".join(self._data).strip():
                    events.append(data)
                self._data.clear()
        self._line += rest
        return events

    def ends_with(self, data: bytes) -> bool:
        """Say whether the event that is still open has this data."""
        return b"".join([*self._data, self._line.removeprefix(b"data:")]).strip() == data
