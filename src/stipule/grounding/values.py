"""Values: turn the numbers, dates and addresses that the engine found into comparable form."""

import math
import re
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from stipule.grounding.lexicon import WORD, lexicon, plain, table
from stipule.grounding.scan import Spans

_PARTS = re.compile(r"\d+|[a-z]+")
_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_SCALE_SUFFIXES = {"k": "thousand", "m": "million", "b": "billion"}
_ORDINAL_SUFFIXES = ("st", "nd", "rd", "th")
_DASHES = "-\u2010\u2011\u2013\u2212"
_GAP = " \u00a0\u202f\u2009*_" + _DASHES
_MINUS_SIGNS = (" -", "(-", "\u2212")
_RANGE_LINKS = ("", "to", "and", "or", "x", "\u00d7")
_LARGEST = 1e15
_CONVERSION_ERROR = 0.03
_ROUNDING_ERROR = 0.1


class Unit(NamedTuple):
    """A unit of measure. Units with the same base convert into each other."""

    dimension: str
    base: str
    factor: float


PLAIN_NUMBER = Unit("number", "", 1)
DATE = Unit("date", "date", 1)
CLOCK = Unit("clock", "clock", 1)
ADDRESS = Unit("address", "address", 1)


@dataclass(slots=True, eq=False)
class Value:
    """A value, and where it is written."""

    start: int
    end: int
    unit: Unit
    number: float = 0
    #: The place of the last digit that was written: 100 in "1,300", 0.1 in "2.6".
    step: float = 1
    #: Year, month and day, with 0 for what is not given.
    date: tuple[int, int, int] = (0, 0, 0)
    address: str = ""
    #: "below", "above" or "roughly", from the words before it.
    bound: str = ""

    @property
    def amount(self) -> float:
        """The size in the unit's base, for ordering."""
        return self.number * self.unit.factor

    @property
    def is_year(self) -> bool:
        """Whether it is a plain number that reads as a year."""
        return (
            self.unit is PLAIN_NUMBER and self.end - self.start == 4 and 1500 < self.number < 2200
        )

    @property
    def dimension(self) -> str:
        """What it measures."""
        return "date" if self.unit is PLAIN_NUMBER and self.is_year else self.unit.dimension

    def equals(self, stated: "Value") -> bool:
        """Whether this value is the one that the evidence states, in any spelling."""
        if self.unit is ADDRESS or stated.unit is ADDRESS:
            return self.address == stated.address
        if self.unit is DATE or stated.unit is DATE:
            return self._same_date(stated)
        if self.unit is PLAIN_NUMBER or stated.unit is PLAIN_NUMBER:
            return self._same_amount(self.number, stated.number, converted=False)
        if self.unit.base != stated.unit.base:
            return False
        converted = self.unit.factor != stated.unit.factor and self.dimension != "money"
        return self._same_amount(self.number, stated.amount / self.unit.factor, converted)

    def admits(self, stated: "Value") -> bool:
        """Whether this is a bound ("under $900") that the stated value keeps."""
        if self.unit.base != stated.unit.base or self.dimension != stated.dimension:
            return False
        if self.bound == "below" and stated.bound != "above":
            return stated.amount < self.amount
        return self.bound == "above" and stated.bound != "below" and stated.amount > self.amount

    def _same_amount(self, ours: float, theirs: float, converted: bool) -> bool:
        if math.isclose(ours, theirs, rel_tol=1e-12):
            return True
        error = abs(ours - theirs)
        if self.bound == "roughly":
            return error < self.step and error <= _ROUNDING_ERROR * abs(theirs)
        return converted and error <= min(min(self.step, 1) / 2, _CONVERSION_ERROR * abs(theirs))

    def _same_date(self, stated: "Value") -> bool:
        ours = (int(self.number), 0, 0) if self.is_year else self.date
        theirs = (int(stated.number), 0, 0) if stated.is_year else stated.date
        return any(ours) and all(a in (0, b) for a, b in zip(ours, theirs, strict=True))


@cache
def _units() -> dict[str, Unit]:
    return {
        spelling: Unit(row["dimension"], row["base"], float(row["factor"]))
        for spelling, row in table("units.csv").items()
    }


def find_values(text: str, spans: Spans, as_evidence: bool) -> list[Value]:
    """Parse the values among a text's spans, in order and without overlaps."""
    values = [_address(text, span.start, span.end) for span in spans["address"]]
    values += [_date(text, span.start, span.end) for span in spans["date"]]
    values += [_clock(text, span.start, span.end) for span in spans["clock"]]
    values += _Quantities(text, spans, occupied(text, spans, values)).read()
    if as_evidence:
        for span in spans["one_period"]:
            if unit := _units().get(plain(text[span.start : span.end]).rpartition(" ")[2]):
                values.append(Value(span.start, span.end, unit, 1))
    ends = {span.end: kind for kind in ("below", "above", "roughly") for span in spans[kind]}
    kept: list[Value] = []
    for value in sorted(values, key=lambda value: (value.start, -value.end)):
        if not kept or value.start >= kept[-1].end:
            value.bound = ends.get(value.start - 1) or ends.get(value.start - 3, "")
            kept.append(value)
    return kept


def occupied(text: str, spans: Spans, values: list[Value]) -> bytearray:
    """Mark the characters that belong to one of the values, or to the text's layout."""
    taken = bytearray(len(text) + 1)
    for start, end in [(v.start, v.end) for v in values] + [span[:2] for span in spans["layout"]]:
        taken[start:end] = b"\1" * (end - start)
    return taken


def _address(text: str, start: int, end: int) -> Value:
    written = text[start:end]
    depth = 0
    for at, character in enumerate(written):
        depth += (character == "(") - (character == ")")
        if depth < 0:
            written = written[:at]
            break
    written = written.rstrip(".,;:!?'*_\r\u201d\u2019")
    host, _, path = written.split("://", 1)[-1].partition("/")
    address = f"{host.lower().removeprefix('www.')}/{path}".rstrip("/")
    return Value(start, start + len(written), ADDRESS, address=address)


def _date(text: str, start: int, end: int) -> Value:
    written = plain(text[start:end])
    parts, months = _PARTS.findall(written), table("months.csv")
    year = next((int(part) for part in parts if part.isdigit() and len(part) == 4), 0)
    short = [int(part) for part in parts if part.isdigit() and len(part) < 4]
    month = next((int(months[part]["month"]) for part in parts if part in months), 0)
    if month:
        day = short[0] if short else 0
    elif "." in written or short[0] > 12:
        day, month = short
    else:
        month, day = short
    return Value(start, end, DATE, year + month / 13 + day / 416, date=(year, month, day))


def _clock(text: str, start: int, end: int) -> Value:
    written = plain(text[start:end])
    numbers = [int(part) for part in _PARTS.findall(written) if part.isdigit()]
    hour, minute = [*(numbers or [0 if written == "midnight" else 12]), 0][:2]
    if numbers and written.endswith("m"):
        hour = hour % 12 + 12 * ("p" in written)
    return Value(start, end, CLOCK, hour + minute / 60)


def _decimal(digits: str) -> tuple[float, float] | None:
    """Read 1,299.00 or 1.299,00 as a number and its step. A version such as 1.2.3 is none."""
    if "/" in digits:
        above, _, below = digits.partition("/")
        is_fraction = above.isdecimal() and below.isdecimal() and len(digits) < 8 and int(below)
        return (int(above) / int(below), 0.01) if is_fraction else None
    if "," in digits:
        head, _, tail = digits.rpartition(",")
        if "." not in tail and (len(tail) != 3 or "." in head) and "," not in head:
            digits = f"{head.replace('.', '')}.{tail}"
        digits = digits.replace(",", "")
    whole, _, fraction = digits.partition(".")
    if not (whole + fraction).isdecimal() or len(digits) > 15:
        return None
    zeros = len(whole) - len(whole.rstrip("0"))
    return float(digits), 10.0 ** (-len(fraction) if fraction else zeros)


class _Quantities:
    """Joins each number to its sign, its scale and its unit."""

    def __init__(self, text: str, spans: Spans, taken: bytearray) -> None:
        self._text = text
        self._numbers = [span for span in spans["number"] if not taken[span.start]]
        self._words = {s.start: s.end for s in spans["number_word"] if not taken[s.start]}
        self._ones = {span.end for span in spans["counted_one"]}
        self._unit_ends = {span.start: span.end for span in spans["unit"]}
        self._unit_starts = {span.end: span.start for span in spans["unit"]}

    def read(self) -> list[Value]:
        values = [self._from_digits(span.start, span.end) for span in self._numbers]
        reached = 0
        for start in list(self._words):
            if start >= reached and start in self._words:
                value = self._from_words(start)
                reached = value.end
                if value.number != 1 or value.unit is not PLAIN_NUMBER or reached in self._ones:
                    values.append(value)
        values.sort(key=lambda value: value.start)
        for low, high in pairwise(values):
            if high.start - low.end <= 5:
                self._share_unit(low, high)
        return values

    def _share_unit(self, low: Value, high: Value) -> None:
        """Give both ends of "10-20 mg" or "$10 to 20" the unit."""
        link = self._text[low.end : high.start].strip(_GAP)
        if link not in _RANGE_LINKS or low.number > high.number or low.is_year:
            return
        if not link and not set(self._text[low.end : high.start]) & set(_DASHES):
            return
        if low.unit is PLAIN_NUMBER and high.dimension != "address" and link != "and":
            low.unit = high.unit
        elif high.unit is PLAIN_NUMBER and low.dimension == "money" and link in ("", "to"):
            high.unit = low.unit

    def _next(self, end: int) -> int:
        limit = min(end + 3, len(self._text))
        while end < limit and self._text[end] in _GAP:
            end += 1
        return end

    def _unit_at(self, start: int, end: int) -> Unit | None:
        return _units().get(plain(self._text[start:end]))

    def _from_digits(self, start: int, end: int) -> Value:
        text = self._text
        start -= text.endswith((" .", "$."), 0, start)
        written = plain(text[start:end])
        digits = written.rstrip(_LETTERS)
        suffix = written[len(digits) :]
        decimal = _decimal(digits.replace(" ", ""))
        if decimal is None:
            return Value(start, end, Unit("code", written, 1))
        value = Value(start, end, PLAIN_NUMBER, *decimal)
        if start in self._unit_starts or start - 1 in self._unit_starts:
            self._take_currency(value)
        if text.endswith(_MINUS_SIGNS, 0, value.start):
            value.number = -value.number
        if suffix:
            self._take_suffix(value, suffix)
        while (row := self._word_at(at := self._next(value.end))) and row["scale"]:
            self._scale(value, row)
            value.end = self._words.pop(at)
        self._take_unit(value, at)
        return value

    def _take_suffix(self, value: Value, suffix: str) -> None:
        """Read the letters of "16GB", "$5m", "3rd" or "5G"."""
        if suffix == "k" or value.unit is not PLAIN_NUMBER or suffix not in _units():
            suffix = _SCALE_SUFFIXES.get(suffix, suffix)
        if suffix in table("numbers.csv"):
            self._scale(value, table("numbers.csv")[suffix])
        elif suffix in _units():
            value.unit = _units()[suffix]
        elif suffix not in _ORDINAL_SUFFIXES and value.unit is PLAIN_NUMBER:
            value.unit = Unit(suffix, suffix, 1)

    def _word_at(self, at: int) -> dict[str, str] | None:
        end = self._words.get(at)
        return table("numbers.csv").get(plain(self._text[at:end])) if end else None

    @staticmethod
    def _scale(value: Value, row: dict[str, str]) -> None:
        value.number *= float(row["value"])
        value.step *= float(row["value"])

    def _from_words(self, start: int) -> Value:
        total = group = 0.0
        step, at, end = math.inf, start, self._words[start]
        while (row := self._word_at(at)) and group < _LARGEST:
            number = float(row["value"])
            if row["scale"]:
                group, step = (group or 1) * number, number
                if number >= 1000:
                    total, group = total + group, 0
            elif number < step:
                group, step = group + number, 10 if number >= 20 else 0
            else:
                break
            end = self._words[at]
            at = self._next(end)
            if step >= 100 and self._text.startswith("and ", at):
                at += len("and ")
        value = Value(start, end, PLAIN_NUMBER, total + group, step or 1)
        self._take_unit(value, self._next(end))
        return value

    def _take_currency(self, value: Value) -> None:
        for end in (value.start, value.start - 1):
            start = self._unit_starts.get(end)
            if start is None or self._text[end : value.start].strip():
                continue
            unit = self._unit_at(start, end)
            is_word = self._text[start:end].islower() and end - start > 3
            if unit and unit.dimension == "money" and not is_word:
                value.start, value.unit = start, unit

    def _follows_money_word(self, value: Value) -> bool:
        """Tell "costs 5 pounds" from "weighs 5 pounds" by the last word that names a measure."""
        known, words = lexicon(), WORD.findall(self._text, max(value.start - 60, 0), value.start)
        measures = [known.dimensions.get(known[word]) for word in words]
        return [measure for measure in measures if measure][-1:] == ["money"]

    def _take_unit(self, value: Value, at: int) -> None:
        end = self._unit_ends.get(at)
        unit = self._unit_at(at, end) if end else None
        if not (end and unit) or self._text[end : end + 1].isdigit():
            return
        if plain(self._text[at:end]).startswith("pound") and self._follows_money_word(value):
            unit = _units()["gbp"]
        if value.unit is PLAIN_NUMBER or value.dimension == unit.dimension == "money":
            value.unit, value.end = unit, end
