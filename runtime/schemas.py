"""`fits`: JSON Schema, by jsonschema-rs. Only a mode that has a schema imports it."""

import json
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

from stipule.runtime.errors import InputError

# How many copies of one key are each tried. JSON with more fits no schema.
_MOST_COPIES = 8


class _Repeats(Exception):
    """An object has a key twice."""


@lru_cache(maxsize=256)
def validator_of(schema: str) -> Any:
    """Compile a schema, or say what is wrong with it. Nothing is fetched or read."""
    import jsonschema_rs

    outside: list[str] = []

    def refuse(uri: str) -> Any:
        outside.append(uri.removeprefix("json-schema:///"))
        raise LookupError(uri)

    try:
        return jsonschema_rs.validator_for(schema, retriever=refuse, mask="the value")
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        if outside:
            raise InputError(
                f"the schema refers to {outside[0]}, and nothing is fetched; put that under `$defs`"
            ) from None
        raise InputError(f"this is no JSON Schema: {_reason(error)}") from None


def _reason(error: Exception) -> str:
    path = "/".join(map(str, getattr(error, "instance_path", ())))
    return f"at /{path}, " * bool(path) + getattr(error, "message", str(error))


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise _Repeats
    return members


_parse = json.JSONDecoder(object_pairs_hook=_unique).raw_decode


def _readings(text: str) -> Iterator[Any]:
    """Read JSON that repeats a key once for each copy, since parsers differ on which one counts."""
    counts = {1}

    def choose(copy: int, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        copies: dict[str, list[Any]] = {}
        for key, value in pairs:
            copies.setdefault(key, []).append(value)
        counts.update(map(len, copies.values()))
        return {key: values[min(copy, len(values) - 1)] for key, values in copies.items()}

    for copy in range(_MOST_COPIES):
        yield json.loads(text, object_pairs_hook=partial(choose, copy))
        if copy + 1 >= max(counts):
            return
    raise ValueError("a key is repeated too often")


def misfit(validator: Any, data: bytes) -> str:
    """Say why valid JSON breaks a schema, without quoting a value; or nothing, if it fits."""
    if not data:
        return "it is not JSON"
    try:
        try:
            validator.validate(_parse(text := data.decode())[0])
        except _Repeats:
            for reading in _readings(text):
                validator.validate(reading)
    except UnicodeError:
        return "it has half of a character"
    except ValueError as error:
        return _reason(error)
    return ""
