"""Values: turn the numbers, dates and addresses that the engine found into comparable form."""

import math
import re
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache
from typing import NamedTuple

from msgspec import Struct

from stipule.grounding.reading.lexicon import Spans, plain, table, within

_PARTS = re.compile(r"\d+|[a-z]+")
_AROUND_DIGITS = re.compile(r"([^\d.]*)(.*?)([a-z]*)$")
_GAP = " \u00a0\u202f\u2009*_-\u2010\u2011\u2013"
_CONVERSION_ERROR, _ROUNDING_ERROR = 0.03, 0.1
_RANGE = re.compile(rf"(?! *$)[{re.escape(_GAP)}]*(to|and|or|x)?[{re.escape(_GAP)}]*")
#: How many characters may part an amount from its details: "5 mg taken by mouth twice a day".
_REACH = 32


class Unit(NamedTuple):
    """Units with the same base convert into each other. An address is a base of its own."""

    dimension: str
    base: str
    factor: float = 1
    offset: float = 0


NUMBER, DATE, CLOCK = Unit("number", ""), Unit("date", "date"), Unit("clock", "clock")
INTERVAL = Unit("interval", "s")


class Value(Struct, eq=False):
    """A value, and where it is written."""

    start: int
    end: int
    unit: Unit
    number: float = 0
    #: The place of the last digit: 100 in "1,300". It is 12 for "5:00", and 0 for "per day".
    step: float = 1
    #: Year, month and day, with 0 for what is not given.
    date: tuple[int, int, int] = (0, 0, 0)
    #: "under", "over" or "about"; the kilogram of "5 mg/kg"; the interval of "5 mg daily".
    bound: str = ""
    per: Unit | None = None
    interval: "Value | None" = None
    #: "2.5 million" is rounded without saying so, and "2,500,000" is not.
    is_scaled: bool = False
    #: What it measures. A plain number may be a year.
    dimension: str = ""
    #: What every spelling of it has in common, to stand among the keys of words.
    key: str = ""

    @property
    def amount(self) -> float:
        """The size in the unit's base."""
        return self.number * self.unit.factor + self.unit.offset

    @property
    def is_count(self) -> bool:
        """Whether it is a short whole number and no more."""
        return self.unit is NUMBER and self.end - self.start == len(f"{self.number:.0f}") < 4

    def equals(self, stated: "Value") -> bool:
        """Whether this is the amount that the evidence states, in any spelling."""
        ours, theirs, allowed = self.unit, stated.unit, 1e-12 * abs(self.number)
        if ours is DATE or theirs is DATE:
            return {a == b for a, b in zip(self.date, stated.date, strict=True) if a * b} == {True}
        if ours is CLOCK and (theirs is CLOCK or theirs is NUMBER):
            hours = 12 if 12 in (self.step, stated.step) or theirs is NUMBER else 24
            return math.isclose(self.number % hours, stated.number % hours)
        if ours is NUMBER or theirs is NUMBER or ours.base != theirs.base:
            pounds = {_units()["pounds"], _units()["gbp"]} if self.number == stated.number else None
            if ours.base and theirs.base:
                return {ours, theirs} == pounds
            number = stated.number if self.step and stated.step else math.nan
        else:
            number = (stated.amount - ours.offset) / ours.factor
            if ours.factor != theirs.factor and ours.dimension != "money":
                allowed += min(min(self.step, 1) / 2, _CONVERSION_ERROR * abs(number))
        if self.bound == "about" or self.is_scaled:
            allowed = max(allowed, min(self.step * 0.999, _ROUNDING_ERROR * abs(number)))
        return abs(self.number - number) <= allowed

    def admits(self, stated: "Value") -> bool:
        """Whether this rounds an exact value to a bound, as "under $900" does $849."""
        is_exact = self.unit.base == stated.unit.base and stated.bound in ("", "about")
        is_near = abs(self.amount - stated.amount) < self.step * self.unit.factor
        side = "under" if stated.amount < self.amount else "over"
        return is_exact and is_near and self.bound == side


@cache
def _units() -> dict[str, Unit]:
    return {
        plain(name): Unit(r["dimension"], r["base"], float(r["factor"]), float(r["offset"] or 0))
        for name, r in table("units").items()
    }


def find_values(text: str, spans: Spans) -> list[Value]:
    """Parse the values among a text's spans, in order and without overlaps."""
    found = [_address(text[start:end], start) for start, end, _ in spans["address"]]
    for kind, read in (("date", _date), ("clock", _clock), ("interval", _interval)):
        found += [Value(start, end, *read(text[start:end])) for start, end, _ in spans[kind]]
    found += _amounts(text, spans)
    before, after = dict[int, str](), dict[int, str]()
    # Up to three spaces or emphasis marks may part a value from its bound.
    for cue in ("about", "under", "over"):
        for _, end, _ in spans[cue]:
            before |= dict.fromkeys(range(end, end + 4), cue)
        for start, _, _ in spans.get(f"or_{cue}", ()):
            after |= dict.fromkeys(range(start - 3, start + 1), cue)
    values: list[Value] = []
    for value in sorted(found, key=lambda value: value.start):
        last = values[-1] if values else Value(0, 0, INTERVAL)
        if value.start < last.end:
            continue
        value.bound = before.get(value.start) or after.get(value.end, "")
        is_joined = _is_joined(text, last.end, value.start)
        if value.unit is INTERVAL and last.unit is not INTERVAL:
            last.interval = value if is_joined and not _describes(value, spans) else last.interval
        elif is_joined and _describes(last, spans):
            value.interval, last.step = last, 0
        elif is_joined and _RANGE.fullmatch(text, last.end, value.start):
            _share_unit(last, value, text)
        values.append(value)
    for value in values:
        value.dimension = "date" if value.date[0] else value.unit.dimension
        if value.step >= 1e5:
            value.is_scaled = "00000" not in re.sub(r"\W", "", text[value.start : value.end])
        value.key = f"{value.amount:.6g}{value.unit.base}"
    return values


def _is_joined(text: str, end: int, start: int) -> bool:
    return start - end < _REACH and set(text[end:start].removesuffix(", ")).isdisjoint(",.;()\n")


def _describes(value: Value, spans: Spans) -> bool:
    """Whether an interval goes with the amount after it: "a monthly fee of $12"."""
    return bool(value.end and within(spans["leading_interval"], value.start, value.end))


def _share_unit(low: Value, high: Value, text: str) -> None:
    """Give both ends of "10-20 mg" or "$10 to 20" the unit."""
    if low.number > high.number or not text[high.start].isalnum():
        return
    if low.unit is NUMBER and high.unit not in (DATE, CLOCK, NUMBER):
        low.unit, low.per, low.date = high.unit, high.per, high.date
    elif high.unit is NUMBER and not high.date[0] and low.unit.dimension == "money":
        high.unit = low.unit


def _amounts(text: str, spans: Spans) -> list[Value]:
    """Join each number to the scale, the further number words and the units that follow it."""
    values, last = list[Value](), Value(0, 0, NUMBER)
    for start, end, _ in spans["amount"]:
        word = plain(text[start:end])
        row, unit = table("numbers").get(word), _units().get(word)
        number = float(row["value"]) if row else 0
        # As in "two hundred and six", where the last word left room for this one.
        is_open = last.step > max(number, 1) and text[last.start].isalpha()
        gap = text[last.end : start].strip(_GAP) if values and start - last.end < 6 else "."
        if row and row["scale"] and not gap:
            group = last.number % (1000 if number < 1000 else 1000 * number)
            last.number += group * (number - 1)
            last.step, last.end = min(last.step, group) * number, end
        elif row and is_open and (not gap or (gap == "and" and last.step > 10)):
            last.number, last.step, last.end = last.number + number, 10 if number > 19 else 1, end
        elif row:
            values.append(last := Value(start, end, NUMBER, number, 10 if number > 19 else 1))
        elif not unit and not word.startswith(("/", "per", "for", "°")):
            values.append(last := Value(start, end, *_number(word)))
        elif unit and not gap and last.unit.dimension in ("number", unit.dimension):
            last.unit, last.end, last.date = unit, end, (0, 0, 0)
        elif not unit and values and _is_joined(text, last.end, start):
            below = filter(None, map(_units().get, word.replace("/", " ").split()))
            last.per, last.end = last.per or next(below, None), last.end if gap else end
    return values


@lru_cache(maxsize=10_000)
def _number(written: str) -> tuple[Unit, float, float, tuple[int, int, int]]:
    """Read digits, with their sign, currency and suffix: -5, $1,299.00, 1.299,00, 16GB, $5m."""
    prefix, digits, suffix = _AROUND_DIGITS.split(written.replace(" ", ""))[1:4]
    unit = _units().get(prefix.strip("-\u2212(")) or _units().get(suffix) or NUMBER
    scale = table("suffixes").get(suffix) if unit != _units().get(suffix) else None
    head, comma, tail = digits.rpartition(",")
    if comma and "." not in tail and (len(tail) != 3 or "." in head) and "," not in head:
        digits = f"{head.replace('.', '')}.{tail}"
    whole, _, fraction = digits.replace(",", "").partition(".")
    with suppress(ValueError, ZeroDivisionError):
        if len(digits) < 20:
            factor = float(scale["value"]) if scale else 1
            number = float(Fraction(digits.replace(",", ""))) * factor
            step = 10.0 ** (-len(fraction) or len(whole) - len(whole.rstrip("0"))) * factor
            is_year = len(written) == 4 and unit is NUMBER and 1500 < number < 2200
            sign = -1 if "-" in prefix or "\u2212" in prefix else 1
            return unit, sign * number, step, (int(number) * is_year, 0, 0)
    return Unit("code", written), 0, 0, (0, 0, 0)


def _address(written: str, start: int) -> Value:
    written = written.rstrip(".,;:!?'*_\r\u201d\u2019")
    host, _, path = written.split("://", 1)[-1].partition("/")
    address = f"{host.lower().removeprefix('www.')}/{path}".rstrip("/")
    return Value(start, start + len(written), Unit("address", address), 0, 0)


def _date(written: str) -> tuple[Unit, float, float, tuple[int, int, int]]:
    parts, months = _PARTS.findall(plain(written)), table("months")
    year = next((int(part) for part in parts if part.isdigit() and len(part) == 4), 0)
    short = [*(int(part) for part in parts if part.isdigit() and len(part) < 4), 0, 0]
    month, day = next((int(months[p]["month"]) for p in parts if p in months), 0), short[0]
    if not month:
        day, month = short[:2] if "." in written or short[0] > 12 else short[1::-1]
    return DATE, year + month / 13 + day / 416, 1, (year, month, day)


@lru_cache(maxsize=1000)
def _clock(written: str) -> tuple[Unit, float, float]:
    written = plain(written)
    numbers = [int(part) for part in _PARTS.findall(written) if part.isdigit()]
    hour, minute = [*(numbers or [0 if written == "midnight" else 12]), 0][:2]
    if numbers and written.endswith("m"):
        return CLOCK, hour % 12 + 12 * ("p" in written) + minute / 60, 1
    return CLOCK, hour + minute / 60, 12 if numbers and 0 < hour < 13 else 1


def _interval(written: str) -> tuple[Unit, float, float]:
    """Read "twice a day", "q4w" or "BID" as the seconds from one time to the next."""
    seconds, count = 1.0, 1.0
    for part in _PARTS.findall(plain(written).replace(".", "")):
        if part.isdigit() or part in table("numbers"):
            count = float(part if part.isdigit() else table("numbers")[part]["value"]) or 1
        elif row := table("intervals").get(part):
            seconds *= float(row["factor"]) * (1 / count if row["counts_times"] else count)
            count = 1
    return INTERVAL, seconds, not plain(written).startswith(("per", "/", "a"))
