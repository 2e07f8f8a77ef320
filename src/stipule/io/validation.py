"""Check plain data against a type with msgspec, and word the error for a person."""

from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from types import UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    Self,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

import msgspec

from stipule.runtime.errors import InputError, closest, did_you_mean

T = TypeVar("T")

SCHEMA_PATH = "#/components/schemas/{name}"
#: The schemas that `described_as` refers to.
DESCRIBED: dict[str, Any] = {}

_KINDS = {str: "a string", bool: "true or false", int: "a whole number", float: "a number"}
_REFUSALS = (msgspec.ValidationError, UnicodeEncodeError)


class Request(msgspec.Struct, frozen=True, kw_only=True):
    """A record of a command or a route. Any `id` comes back with the answer."""

    id: Any = msgspec.UNSET

    @classmethod
    def read(cls, record: Mapping[str, Any], defaults: Mapping[str, Any] | None = None) -> Self:
        """Check a record, which takes `defaults` where it is silent. Other fields are ignored."""
        if defaults:
            record = {**record, **{k: v for k, v in defaults.items() if record.get(k) is None}}
        return read(cls, record)

    def arguments(self) -> dict[str, Any]:
        """Give the fields that were filled, as arguments for the function of the same name."""
        given = msgspec.structs.asdict(self).items()
        return {name: value for name, value in given if name != "id" and value is not None}


def described_as(kind: Any) -> msgspec.Meta:
    """Give an `Any` field the schema of the type against which its own reader checks it."""
    [schema], named = msgspec.json.schema_components([kind], ref_template=SCHEMA_PATH)
    DESCRIBED.update(named)
    return msgspec.Meta(extra_json_schema=schema)


def read(kind: type[T], value: object, name: str = "") -> T:
    """Convert a value, or say where it is wrong. A type's `description` says what it must be."""
    try:
        return msgspec.convert(value, kind)
    except _REFUSALS:
        plain = _plain(value)
    if not _fits(kind, plain):
        raise InputError(_fault(kind, plain, name))
    return msgspec.convert(plain, kind)


def _plain(value: object, depth: int = 4) -> object:
    """Recast what msgspec alone refuses: a subclass of float, and a lone surrogate in a key."""
    if isinstance(value, Mapping) and depth:
        keys = [k.encode(errors="replace").decode() if isinstance(k, str) else k for k in value]
        return dict(zip(keys, [_plain(each, depth - 1) for each in value.values()], strict=True))
    if isinstance(value, list | tuple) and depth:
        return [_plain(each, depth - 1) for each in value]
    return float(value) if isinstance(value, float) else value


def _fits(kind: Any, value: object) -> bool:
    try:
        msgspec.convert(value, kind)
    except _REFUSALS:
        return False
    return True


def _options(kind: Any, said: str = "") -> Iterator[tuple[Any, str]]:
    """List the plain types that a type allows, each with its words."""
    origin, inner = get_origin(kind), get_args(kind)
    if origin is Annotated:
        yield from _options(inner[0], inner[1].description or "")
    elif origin in (Union, UnionType):
        yield from (found for option in inner for found in _options(option, said))
    elif origin is Literal:
        yield kind, f"one of {', '.join(inner)}"
    elif kind is not type(None):
        yield kind, said or _KINDS.get(kind, "a list" if origin in (list, tuple) else "an object")


def _fault(kind: Any, value: object, name: str) -> str:
    """Go down to the part that msgspec refuses. The message never quotes a value."""
    options = dict(_options(kind))
    for option in options:
        if (hasattr(option, "__struct_fields__") or is_dataclass(option)) and isinstance(
            value, Mapping
        ):
            return _field_fault(option, value, name)
        if get_origin(option) in (list, tuple) and isinstance(value, list | tuple):
            for at, item in enumerate(value):
                if not _fits(get_args(option)[0], item):
                    return _fault(get_args(option)[0], item, f"{name}[{at}]")
    named = any(
        get_origin(option) is Literal or _fits(get_origin(option) or option, value)
        for option in options
    )
    found = "" if named else f", not {type(value).__name__}"
    return f"`{name}` must be {' or '.join(dict.fromkeys(options.values()))}{found}"


def _field_fault(kind: Any, record: Mapping[Any, Any], name: str) -> str:
    described: Any = msgspec.inspect.type_info(kind)
    types = get_type_hints(kind, include_extras=True)
    fields = {field.name: field for field in described.fields}
    owner, others = f"`{name}`" if name else "the record", [k for k in record if k not in fields]
    if others and getattr(described, "forbid_unknown_fields", False):
        hint = did_you_mean(str(others[0]), fields) or f"the fields are {', '.join(fields)}"
        return f"{owner} has no field {others[0]!r:.60}; {hint}"
    for key, field in fields.items():
        fits = key in record and _fits(types[key], record[key])
        if field.required and not fits and record.get(key) is None:
            near = closest(key, map(str, others))
            return f"{owner} has no `{key}`" + (near and f"; rename `{near}`")
        if key in record and not fits:
            return _fault(types[key], record[key], f"{name}.{key}".lstrip("."))
    return f"{owner} has a field whose name is not text"
