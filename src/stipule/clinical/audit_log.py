"""The append-only log, from which every original text can be rebuilt."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from stipule.clinical.result import ScrubResult
from stipule.io.appending import append_lines
from stipule.io.files import StrPath, unreadable
from stipule.runtime.errors import InputError
from stipule.runtime.repair.edits import Edit, apply_edits

VERSION = 1
_OPENING = b'{"version":'


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()


def append_record(path: StrPath, original: str, result: ScrubResult) -> None:
    """Write one record through to the disk, or fail."""
    record = {
        "version": VERSION,
        "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "original_sha256": _hash(original),
        **result.to_dict(),
    }
    append_lines(path, json.dumps(record, separators=(",", ":")).encode() + b"\n", _OPENING)


def read_audit_log(path: StrPath) -> Iterator[dict[str, Any]]:
    """Yield each record. A line that was cut short gives `{"line", "error"}` in its place."""
    try:
        with open(path, "rb") as file:
            for number, line in enumerate(file, 1):
                yield _parse(number, line)
    except OSError as error:
        raise unreadable(path, error) from None


def _parse(number: int, line: bytes) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return {"line": number, "error": "the record is cut short or damaged"}
    if not isinstance(record, dict) or record.get("version") != VERSION:
        return {"line": number, "error": f"not an audit record of version {VERSION}"}
    return record


def original_text(record: Mapping[str, Any]) -> str:
    """Undo a record's edits, and verify the text against the record's hash."""
    try:
        undoing, shift = [], 0
        for edit in record["modifications"] if record["edited"] else ():
            start, now, was = edit["start"] + shift, edit["after"], edit["before"]
            undoing.append(Edit(start, start + len(now), "", now, was))
            shift += len(now) - len(was)
        original = apply_edits(record["text"], undoing)
        intact = _hash(original) == record["original_sha256"]
    except (KeyError, TypeError, ValueError):
        raise InputError("this is not a whole audit record") from None
    if not intact:
        raise InputError("the audit record was altered: its text does not match its hash")
    return original
