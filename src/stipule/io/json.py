"""JSON by msgspec. Python's own module takes lone surrogates and NaN, and words the errors."""

import json
from typing import Any

import msgspec

from stipule.io.files import decode
from stipule.runtime.errors import InputError

_decode_json = json.JSONDecoder().decode


def parse_json(data: str | bytes, name: str = "") -> Any:
    """Parse JSON, with an error that names the place."""
    try:
        return msgspec.json.decode(data)
    except (ValueError, RecursionError):
        text = data if isinstance(data, str) else decode(data, name, json.detect_encoding(data))
    prefix = f"{name}: " if name else ""
    try:
        return _decode_json(text)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text.rstrip() else ""
        cause = error.msg.removesuffix(" at")
        raise InputError(f"{prefix}not JSON: {cause} at {line}column {error.colno}") from None
    except RecursionError:
        raise InputError(f"{prefix}the JSON is nested too deeply") from None
    except ValueError:
        raise InputError(f"{prefix}the JSON has a number with too many digits") from None


def to_json(value: object) -> bytes:
    """Write JSON on one line."""
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        return json.dumps(value, separators=(",", ":")).encode()
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None
