"""The operator's facts: a table of references, whose rows may add a `text` and a `disease`."""

import re
from collections.abc import Mapping
from typing import Any

from stipule.io.references import read_references
from stipule.runtime.context import References
from stipule.runtime.errors import InputError

_WORD = re.compile(r"[^\W_]+")


def read_facts(path: str) -> References:
    """Read a facts file, or say what is wrong with it."""
    facts = read_references(path)
    if not facts:
        raise InputError(f"{path} has no facts")
    for fact_id, row in facts.items():
        for column in ("text", "disease"):
            if not isinstance(row.get(column), str | None):
                raise InputError(f"{path}: the `{column}` of {fact_id} must be text")
    return facts


def statement(row: Mapping[str, Any]) -> str:
    """Give what a fact says, on one line."""
    return " ".join(str(row.get("text") or row.get("title") or row.get("url")).split())


def facts_about(facts: References, disease: str) -> References:
    """Keep the facts on this disease and the general ones; or all, if none is on it."""
    asked = _words(disease)
    matching = {
        fact_id
        for fact_id, row in facts.items()
        for name in (row.get("disease") or "").split(";")
        if name.strip() and _words(name) in asked
    }
    if not matching:
        return facts
    return {key: row for key, row in facts.items() if key in matching or not row.get("disease")}


def _words(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.casefold()))} "
