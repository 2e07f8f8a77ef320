"""JSON evidence: each field of a record or a tool result, as a line of text."""

import re
from collections import Counter
from functools import lru_cache

from msgspec import Struct

from stipule.grounding.reading.lexicon import table
from stipule.io.json import parse_json
from stipule.runtime.errors import InputError

_TOKEN = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[-+.\w]+|[\[\]{}]')
_KEY_PART = re.compile(r"[A-Z]+(?![a-z])|[^\W_A-Z]+|[A-Z][^\W_A-Z]*")
_TITLE = re.compile(r"(\d+ )?[A-Z].{,40}")


class Field(Struct, gc=False):
    """A text, number, `true`, `false` or `null`, and where the JSON has it."""

    start: int
    end: int
    #: The words of the key above its own, and of its own.
    group: str
    label: str
    value: str
    #: "yes", "no" or "unknown" for a field that only affirms, denies or is empty.
    answer: str
    #: For each object around it, innermost first: the short texts that tell it from others.
    titles: list[list[str]]


def read_fields(text: str) -> list[Field] | None:
    """List the fields of a JSON object or list. Any other text gives None."""
    try:
        if text.lstrip()[:1] not in ("{", "[") or parse_json(text) is None:
            return None
    except InputError:
        return None
    fields, titles, path, start = list[Field](), list[list[str]](), [("", "")], 0
    # The parser keeps no offsets, so the text that it accepted is walked once more.
    for token in _TOKEN.finditer(text):
        written = token[1] or token[0]
        value = parse_json(written) if "\\" in written else written.strip('"')
        value = value.encode(errors="replace").decode()
        if token[2]:
            path[-1], start = _named(path[-2][1], value), token.start()
            continue
        if written in "{[":
            path, titles = [*path, path[-1]], [[], *titles]
        elif written in "}]":
            if _role(path[-1 - (len(path) > 2)][1]) == "name" and written == "}" and titles[1:]:
                titles[1][:0] = titles[0]  # As in `"drug": {"name": …}`.
            path, titles = path[:-1], titles[1:]
        else:
            group, label = path[-1]
            role = _role(value.lower()) if value else "unknown"
            answer = role if label and role in ("yes", "no", "unknown") else ""
            if not token[1] and not answer:
                value += _unit_of(label)
            elif _role(label) == "unit" and fields and fields[-1].value[-1:].isdigit():
                fields[-1].value += f" {value}"
            elif _role(label.rpartition(" ")[2]) == "name":
                titles[0].insert(0, value)
            elif not answer and _TITLE.fullmatch(value):
                titles[0].append(value)
            place = start or token.start(), token.end()
            fields.append(Field(*place, group, label, value, answer, titles))
        start = 0
    _drop_prefixes([field for field in fields if field.answer])
    return fields


def _role(words: str) -> str:
    return table("fields").get(words, {}).get("role", "")


@lru_cache(maxsize=1000)
def _named(above: str, key: str) -> tuple[str, str]:
    """Give the words of a key and of the one above it, without those that only hold others."""
    label = " ".join(_KEY_PART.findall(key)).lower()
    if above and _role(label) == "switch":
        return "", above
    return "" if _role(above) == "wrapper" else above, label


def _unit_of(label: str) -> str:
    """Find the unit in `price_usd` or `dose_mg_per_kg`. `model_year` and `age_min` have none."""
    for before, word, rest in re.findall(r"\b(?=(\w+) (\w+)( per \w+)?)", label):
        row = table("units").get(word) if before != "per" else None
        if row and (row["dimension"] != "duration" or word.endswith("s") or before == "duration"):
            return f" {word}{rest}"
    return ""


def _drop_prefixes(flags: list[Field]) -> None:
    """Read `ShopOpen` beside `ShopParking` as "open": a claim need not repeat the prefix."""
    labels = {label for flag in flags for label in (flag.label, flag.group) if " " in label}
    uses = Counter(label.partition(" ")[0] for label in labels)
    short = {each: each.partition(" ")[2] for each in labels if uses[each.partition(" ")[0]] > 1}
    for flag in flags:
        flag.group, flag.label = (short.get(each, each) for each in (flag.group, flag.label))
