"""Read the numbers and units in the phrases that the rules have found."""

import os
import re
from collections.abc import Sequence
from functools import cache, lru_cache

from stipule.clinical.tables.names import name_key
from stipule.clinical.tables.rows import FOLDER
from stipule.io.tables import read_table
from stipule.runtime.characters import plain

_UNITS_IN_A_YEAR = {"month": 12, "week": 52.18, "day": 365.25}
_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")


@cache
def _list(name: str) -> dict[str, tuple[float, str]]:
    """Map each spelling in one of the rules' lists to its value and unit."""
    rows = read_table(os.path.join(FOLDER, "lists", f"{name}.csv"), ("words", "value"), "utf-8")
    return {
        name_key(words): (float(cells["value"]), cells.get("unit", ""))
        for _, cells in rows
        for words in cells["words"].split(";")
    }


def _tokens(phrase: str) -> list[str]:
    return _TOKEN.findall(plain(phrase).casefold())


@lru_cache(maxsize=1024)
def numbers_in(phrase: str) -> Sequence[float]:
    """List a phrase's numbers, in figures or in words."""
    words = _list("numbers")
    return [
        words[token][0] if token in words else _figure(token)
        for token in _tokens(phrase)
        if token in words or token[0].isdecimal()
    ]


def _figure(token: str) -> float:
    """Read `1,200`, `2.5` and `2,5`. Only a comma before three digits parts thousands."""
    first, *groups = token.split(",")
    thousands = first != "0" and all(len(group.partition(".")[0]) == 3 for group in groups)
    whole, _, fraction = token.replace(",", "" if thousands else ".").partition(".")
    return float(f"{whole}.{fraction.partition('.')[0]}")


@lru_cache(maxsize=1024)
def units_in(phrase: str) -> Sequence[tuple[float, str]]:
    """List a phrase's units, each as a factor and the unit that it converts to."""
    units = _list("units")
    return [units[token] for token in _tokens(phrase) if token in units]


def named_frequency(phrase: str) -> float:
    """Give the doses in a day for "twice daily" and the like; 0 if it is not taken every day."""
    return _list("frequencies").get(name_key(phrase), (1.0, ""))[0]


def years_in(phrase: str) -> float:
    """Read an age."""
    per_year = next((per for unit, per in _UNITS_IN_A_YEAR.items() if unit in phrase.lower()), 1)
    return numbers_in(phrase)[0] / per_year
