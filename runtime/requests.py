"""Turn a record of `check` or `fix` into the arguments of the call."""

from collections.abc import Mapping
from typing import Any

from stipule.runtime.errors import InputError, did_you_mean

_OPTIONS = ("blocks", "references", "phase", "finish_reason")


def reply_arguments(record: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Pick `text`, `mode` and the options from a record, or else from the defaults."""
    arguments = {
        name: defaults.get(name) if record.get(name) is None else record[name]
        for name in ("text", "mode", *_OPTIONS)
    }
    for name in ("text", "mode"):
        if arguments[name] is None:
            near = did_you_mean(name, map(str, record)).removeprefix("did you mean ").rstrip("?")
            hint = f"; rename {near}" if near and name not in record else ""
            raise InputError(f"the record has no `{name}`{hint}")
    return arguments
