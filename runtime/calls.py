"""A caller's tool calls: check their shape, write them for the kernel, and give them back."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from stipule.runtime.encoding import encode_json
from stipule.runtime.errors import InputError, wrong_type


def read_calls(calls: object) -> list[tuple[str, bytes]]:
    """Give each call's name and arguments. They may stand under `function`, as OpenAI has them."""
    if isinstance(calls, str) or not isinstance(calls, (list, Sequence)):
        raise wrong_type("tool_calls", "a list", calls)
    return [_read_call(call, at) for at, call in enumerate(calls)]


def _read_call(call: Any, at: int) -> tuple[str, bytes]:
    try:
        inner = call.get("function") or call
        name, arguments = inner["name"], inner["arguments"]
    except (AttributeError, LookupError, TypeError):
        wanted = "an object with `name` and `arguments`"
        raise InputError(f"`tool_calls[{at}]` must be {wanted}") from None
    if not isinstance(name, str) or not name:
        raise InputError(f"`tool_calls[{at}].name` must be the tool's name, as a string")
    if isinstance(arguments, bytes):
        raise wrong_type(f"tool_calls[{at}].arguments", "JSON text or an object", arguments)
    return name, encode_json({} if arguments is None else arguments, "`arguments`")


def written_calls(calls: object) -> list[tuple[str, str]]:
    """Give each call's name, and its arguments as text."""
    return [(name, data.decode("utf-8", "surrogatepass")) for name, data in read_calls(calls)]


def with_arguments(call: Mapping[str, Any], arguments: str) -> dict[str, Any]:
    """Copy a call with other arguments, raw or parsed as its own were."""
    if inner := call.get("function"):
        return {**call, "function": with_arguments(inner, arguments)}
    is_raw = isinstance(call["arguments"], str)
    return {**call, "arguments": arguments if is_raw else json.loads(arguments)}
